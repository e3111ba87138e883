"""linprog on a directory of programs with known answers, beside SoPlex. Target: a total within 3x.

Set PROGRAMS to the directory. Each .json or .json.gz file in it holds a program, or maps names to programs. A program
has the arguments of linprog, `status`, and `objective` or `objective_32_digits`.
"""

import gzip
import json
import os
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import ctxverify as cv
from benchmarks import peers
from benchmarks.measure import measure_time, print_header, print_row, require_valid_certificate
from ctxverify.linalg.rationals import to_fraction, to_rational
from ctxverify.lp.linprog import Problem

ARGUMENTS = ("c", "A_ub", "b_ub", "A_eq", "b_eq", "bounds")


def read_programs(directory: Path) -> Iterator[tuple[str, str, dict[str, Any]]]:
    for path in sorted(directory.rglob("*.json*")):
        content = json.loads(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())
        if "status" in content:
            yield path.parent.name, path.name.partition(".")[0], content
        else:
            yield from ((path.name, name, case) for name, case in content.items())


def is_correct(result: cv.LinprogResult, case: dict[str, Any]) -> bool:
    if result.status != case["status"] or result.fun is None:
        return result.status == case["status"]
    expected = to_fraction(to_rational(case.get("objective") or case["objective_32_digits"]))
    return abs(result.fun - expected) <= (0 if case.get("objective") else abs(expected) * Fraction(1, 10**28))


def main() -> None:
    if not (directory := os.environ.get("PROGRAMS")):
        print("Not run: PROGRAMS is not set.")
        return
    print_header("Program", "Status", "linprog", "Checker", "SoPlex")
    groups = defaultdict(list)
    for group, name, case in read_programs(Path(directory)):
        arguments = [case.get(argument) for argument in ARGUMENTS]
        ours, result = measure_time(lambda: cv.linprog(*arguments), 0.2)  # noqa: B023
        checking, _ = measure_time(lambda: require_valid_certificate(result), 0.2)  # noqa: B023
        if not is_correct(result, case):
            raise RuntimeError(f"{name}: wrong answer")
        peer = peers.time_fastest_solver([Problem.from_arguments(*arguments).to_program()], result.status, ["SoPlex"])
        print_row(name, result.status, ours, checking, peer or "no answer")
        groups[group].append((ours, checking, peer or 0.0))
    print()
    print_header(
        "All right and checked", "Programs", "linprog", "Slowest", "Checker", "SoPlex", "Ratio where it answers"
    )
    for group, times in groups.items():
        ours, checking, peer = map(sum, zip(*times, strict=True))
        compared = sum(seconds for seconds, _, answered in times if answered)
        print_row(group, len(times), ours, max(times)[0], checking, peer, compared / peer if peer else "")
