"""The exact solvers SoPlex and QSopt_ex, timed as whole processes on an MPS file."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks.measure import AtLeast
from ctxverify.lp.problem import LinearProgram

TIMEOUT_SECONDS = 20.0
_EXACT_MODE = {"int:readmode": 1, "int:solvemode": 2, "int:syncmode": 1, "int:checkmode": 2}
_EXACT_MODE |= {"real:feastol": 0, "real:opttol": 0}
_COMMANDS = {"SoPlex": os.environ.get("SOPLEX", "soplex"), "QSopt_ex": "esolver"}
_ANSWERS = {
    "SoPlex": r"problem is solved \[(optimal|infeasible|unbounded)\]",
    "QSopt_ex": r"status = (OPTIMAL|INFEASIBLE|UNBOUNDED)",
}


def time_fastest_solver(
    forms: Sequence[LinearProgram],
    status: str,
    solvers: Sequence[str] = tuple(_COMMANDS),
    timeout: float = TIMEOUT_SECONDS,
) -> float | None:
    """Return the least time in which any of the solvers reaches `status` on any of the forms, or None."""
    installed = [solver for solver in solvers if shutil.which(_COMMANDS[solver])]
    times: list[float] = []
    with TemporaryDirectory() as directory:
        settings, problem, answer = (Path(directory, name) for name in ("exact.set", "problem.mps", "answer.txt"))
        settings.write_text("".join(f"{name} = {value}\n" for name, value in _EXACT_MODE.items()))
        for form in forms if installed else ():
            problem.write_text("\n".join(_format_mps(form)) + "\n")
            for solver in installed:
                options = [f"--loadset={settings}"] if solver == "SoPlex" else ["-O", str(answer)]
                answer.write_text("")
                start, best = perf_counter(), min(times, default=timeout)
                try:  # a run that is slower than the best so far cannot matter
                    process = subprocess.run([_COMMANDS[solver], *options, problem], capture_output=True, timeout=best)
                except subprocess.TimeoutExpired:
                    times.append(AtLeast(best))
                    continue
                seconds = perf_counter() - start
                match = re.search(_ANSWERS[solver], process.stdout.decode() + answer.read_text())
                if match and match[1].lower() == status:
                    times.append(seconds)
                else:
                    print(f"({solver} answered {match and match[1]}, not {status}; that run does not count)")
    return min(times, default=None)


def _format_mps(program: LinearProgram) -> Iterator[str]:
    m, n = program.matrix.shape
    lower, upper = (
        [value if finite else None for value, finite in zip(side.values.to_rationals(), side.finite, strict=True)]
        for side in (program.lower, program.upper)
    )
    yield from ("NAME problem", "ROWS", " N cost")
    for i in range(m):
        yield f" {'L' if lower[n + i] is None else 'G' if upper[n + i] is None else 'E'} r{i}"
    yield "COLUMNS"
    columns = program.matrix.transposed.to_sparse().to_row_mappings()
    for j, (cost, column) in enumerate(zip(program.cost.to_rationals(), columns, strict=True)):
        yield f"    x{j} cost {cost}"
        yield from (f"    x{j} r{i} {value}" for i, value in column.items())
    yield "RHS"
    yield from (f"    rhs r{i} {upper[n + i] if lower[n + i] is None else lower[n + i]}" for i in range(m))
    yield "BOUNDS"
    for j in range(n):
        yield f" MI bound x{j}" if lower[j] is None else f" LO bound x{j} {lower[j]}"
        yield f" PL bound x{j}" if upper[j] is None else f" UP bound x{j} {upper[j]}"
    yield "ENDATA"
