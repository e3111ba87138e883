"""The time to read a paper of 1,000 units, in each style of proof. The target is under 2 s."""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from ctxverify.steps.latex import read_document

UNIT_COUNT = 1_000
STEPS_PER_PROOF = 20
REPEAT_COUNT = 5

PREAMBLE = r"""\newcommand{\ip}[2]{\langle #1,#2\rangle} \newcommand{\eps}{\varepsilon}
\DeclareMathOperator{\err}{err}
"""
CLAIM = r"""For every $v\in\mathbb{R}^n$ with $\ip{v}{x_i}\ge 0$, % a comment
the error satisfies $\err(g_v)\le\sum_{j\le k}\binom{m}{j}2^{-\eps m/2}$."""
ARGUMENT = r"""Split the sum at $k/2$, bound each half by its largest term, and use
\begin{align*} \left(1+\frac{k}{m}\right)^m &\le e^k \end{align*} together with """


def format_numbered_step(number: int) -> str:
    return rf"\step{{1}}{{{number}}} {CLAIM} \pf {ARGUMENT} \sref{{1}}{{{max(1, number - 1)}}}."


def format_pf2_step(number: int) -> str:
    return rf"\step{{s{number}}}{{{CLAIM}}} \begin{{proof}} {ARGUMENT} \stepref{{s{max(1, number - 1)}}}. \end{{proof}}"


def format_lemma(index: int, proof: str) -> str:
    return rf"\begin{{lemma}}\label{{lem:{index}}} {CLAIM} \end{{lemma}} \begin{{proof}} {proof} \end{{proof}}"


def generate_papers() -> dict[str, str]:
    """Return the body of a paper for each style of proof."""
    papers = {}
    for style, format_step in {"numbered": format_numbered_step, "pf2": format_pf2_step}.items():
        proof = "\n".join(format_step(number) for number in range(1, STEPS_PER_PROOF + 1))
        papers[style] = "\n".join(format_lemma(index, proof) for index in range(UNIT_COUNT // STEPS_PER_PROOF))
    lemmas = (format_lemma(index, rf"{ARGUMENT} \cref{{lem:{index - 1}}}.") for index in range(UNIT_COUNT))
    return papers | {"prose": "\n".join(lemmas)}


def main() -> None:
    with TemporaryDirectory() as directory:
        path = Path(directory, "paper.tex")
        for style, body in generate_papers().items():
            size = path.write_text(PREAMBLE + body)
            durations = []
            for _ in range(REPEAT_COUNT):
                start = perf_counter()
                unit_count = len(read_document(path).units)
                durations.append(perf_counter() - start)
            print(f"{style}: {unit_count:,} units, {size // 1000} kB, read in {median(durations):.2f} s (target: 2 s)")


if __name__ == "__main__":
    main()
