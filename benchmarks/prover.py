"""`cv.prove` beside sympy, z3 and cvc5. The targets: 90% of the true claims, every false one, and no wrong verdict.

PROVER_CLAIMS is the path of another claims file, and PEER_SECONDS is the peers' limit a claim (default 1; ours is 10).
"""

import json
import multiprocessing
import os
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import sympy

import ctxverify as cv

from .measure import print_header, print_row
from .prover_peers import decide_with_cvc5, decide_with_sympy, decide_with_z3

OWN_SECONDS = 10
PEER_SECONDS = float(os.environ.get("PEER_SECONDS", 1))
# Model-written claims from textbooks and papers, with model-assigned labels.
BUNDLED_CLAIMS = Path(__file__).with_name("prover_claims.json")
PEERS = {"sympy": decide_with_sympy, "z3": decide_with_z3, "cvc5": decide_with_cvc5}


@dataclass(frozen=True)
class Claim:
    formula: Any
    assumptions: list[Any]
    holds: bool


@dataclass(frozen=True)
class Verdict:
    holds: bool | None  # None if undecided
    seconds: float


def read_claims(path: Path) -> list[Claim]:
    """Read a trusted file: sympify evaluates its strings."""
    claims = []
    for entry in json.loads(path.read_text("utf-8")):
        symbols = {name: sympy.Symbol(name, **{kind: True}) for name, kind in entry["variables"].items()}
        formula, *assumptions = (sympy.sympify(text, symbols) for text in (entry["claim"], *entry["assumptions"]))
        claims.append(Claim(formula, assumptions, entry["holds"]))
    return claims


def run_prover(claim: Claim) -> Verdict:
    start = perf_counter()
    status = cv.prove(claim.formula, claim.assumptions, OWN_SECONDS).status
    return Verdict({"proved": True, "refuted": False}.get(status), perf_counter() - start)


def run_peer(decide: Callable[[Any, list[Any]], bool | None], claims: list[Claim]) -> list[Verdict]:
    """Run a peer in a worker process, which is replaced after a timeout. Its start-up is not timed."""
    verdicts: list[Verdict] = []
    while len(verdicts) < len(claims):
        with multiprocessing.get_context("fork").Pool(1) as pool:
            pool.apply(decide, (sympy.Symbol("x", real=True) > 0, []))
            for claim in claims[len(verdicts) :]:
                start = perf_counter()
                try:
                    holds = pool.apply_async(decide, (claim.formula, claim.assumptions)).get(PEER_SECONDS)
                except multiprocessing.TimeoutError:
                    verdicts.append(Verdict(None, PEER_SECONDS))
                    break
                verdicts.append(Verdict(holds, perf_counter() - start))
    return verdicts


def print_scores(name: str, claims: list[Claim], verdicts: list[Verdict]) -> None:
    pairs = [(claim.holds, verdict.holds) for claim, verdict in zip(claims, verdicts, strict=True)]
    wrong_count = pairs.count((True, False)) + pairs.count((False, True))
    seconds = [verdict.seconds for verdict in verdicts]
    print_row(name, pairs.count((True, True)), pairs.count((False, False)), wrong_count, median(seconds), max(seconds))


def compare_provers(path: Path) -> None:
    claims = read_claims(path)
    true_count = sum(claim.holds for claim in claims)
    print(f"{path.name}, with {OWN_SECONDS} s a claim for ctxverify and {PEER_SECONDS:g} s for each peer\n")
    print_header(
        "prover", f"proved, of {true_count}", f"refuted, of {len(claims) - true_count}", "wrong", "median s", "max s"
    )
    print_scores("ctxverify", claims, list(map(run_prover, claims)))
    results = {name: run_peer(decide, claims) for name, decide in PEERS.items() if find_spec(name)}
    for name, verdicts in results.items():
        print_scores(name, claims, verdicts)
    best = [min(column, key=lambda v: (v.holds is None, v.seconds)) for column in zip(*results.values(), strict=True)]
    print_scores(f"any of {', '.join(results)}", claims, best)
    print()


def main() -> None:
    if path := os.environ.get("PROVER_CLAIMS"):
        compare_provers(Path(path))
    compare_provers(BUNDLED_CLAIMS)
