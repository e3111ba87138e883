"""Mutation testing of checker.py: python tools/mutate_checker.py RESULTS.jsonl [SECONDS]

Each mutant makes one small change, and is killed if a test that executes the changed statement then fails. The source
file is never modified. The run stops after SECONDS of wall time, and the next run resumes from RESULTS.jsonl; delete
the lines of survivors to try them again. Requires os.fork.

mutmut does not serve here: it skips decorated functions and module-level code, which hold the Walsh-Hadamard
transform, the definitions of the families and the table of claims.
"""

import __future__

import ast
import copy
import gc
import json
import math
import os
import resource
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate, zip_longest
from pathlib import Path
from types import CodeType
from typing import NamedTuple

import pytest

from ctxverify import checker

TEST_FILES = sorted(map(str, (Path(__file__).parents[1] / "tests" / "checker").glob("test_checker_*.py")))
# The first four read or run the source file, which is not mutated. The last two are slow and redundant here.
EXCLUDED_TESTS = ["source_has", "sumprod", "runs_alone", "imports_no", "arbitrary_json", "peak_memory"]
PYTEST_OPTIONS = ["-qs", "--tb=no", "--assert=plain", "-p", "no:cacheprovider"]
MAX_MEMORY_BYTES = 4 << 30
# Each pass gives every mutant that has survived so far this many seconds of tests, the likeliest to kill it first.
TEST_SECONDS_BY_PASS = [0.5, math.inf]

OPERATOR_REPLACEMENTS: dict[type, list[type]] = {
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq, ast.LtE, ast.GtE],
    ast.NotEq: [ast.Eq, ast.Lt, ast.Gt],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Add],
    ast.FloorDiv: [ast.Mult],
    ast.LShift: [ast.Mult],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.BitXor: [ast.BitOr],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
}
NAME_REPLACEMENTS = {
    "all": "any",
    "any": "all",
    "max": "min",
    "min": "max",
    "add": "sub",
    "sub": "add",
    "mul": "add",
    "ge": "lt",
    "lt": "ge",
    "sorted": "list",
    "abs": "int",
    "fullmatch": "match",
    "lcm": "gcd",
    "numerator": "denominator",
    "denominator": "numerator",
    "lower": "upper",
    "upper": "lower",
    "UNIT_BOX": "NO_BOUNDS",
    "NO_BOUNDS": "UNIT_BOX",
}
RELATION_REPLACEMENTS = {">=": "==", "<=": "==", "==": ">="}


def slice_iterable(items: ast.expr, bounds: str) -> ast.expr:
    return ast.parse(f"list({ast.unparse(items)})[{bounds}]", mode="eval").body


def generate_replacements(node: ast.AST) -> Iterator[ast.AST]:
    """Yield each node that a mutant has instead of `node`."""
    match node:
        case ast.Expr(ast.Call()) | ast.Raise() | ast.AugAssign():
            yield ast.Pass()
        case ast.Constant(bool() as value):
            yield ast.Constant(not value)
        case ast.Constant(int() as value):
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.Constant(str() as value) if value in RELATION_REPLACEMENTS:
            yield ast.Constant(RELATION_REPLACEMENTS[value])
        case ast.Constant(str() as value) if "[0-9]" in value:
            yield from (ast.Constant(value.replace(*pair)) for pair in [("[1-9]", "[0-9]"), ("[0-9]", r"\d")])
        case ast.Name(name, ast.Load()) if name in NAME_REPLACEMENTS:
            yield ast.Name(NAME_REPLACEMENTS[name], ast.Load())
        case ast.Attribute(owner, name, ast.Load()) if name in NAME_REPLACEMENTS:
            yield ast.Attribute(owner, NAME_REPLACEMENTS[name], ast.Load())
        case ast.UnaryOp(_, operand):
            yield operand
        case ast.IfExp(_, body, otherwise):
            yield from (body, otherwise)
        case ast.If(_, body, otherwise):
            yield from (ast.If(ast.Constant(value), body, otherwise) for value in (True, False))
        case ast.For(target, items, body, otherwise):
            yield ast.For(target, items, [*body, ast.Break()], otherwise)
            yield ast.For(target, slice_iterable(items, "1:"), body, otherwise)
        case ast.comprehension(target, items, conditions):
            yield ast.comprehension(target, slice_iterable(items, ":-1"), conditions, 0)
            if conditions:
                yield ast.comprehension(target, items, [], 0)
        case ast.BinOp(left, operator, right):
            yield from (ast.BinOp(left, other(), right) for other in OPERATOR_REPLACEMENTS.get(type(operator), []))
            yield from (left, right)
        case ast.BoolOp(operator, values):
            yield ast.BoolOp(OPERATOR_REPLACEMENTS[type(operator)][0](), values)
            for index in range(len(values)):
                rest = values[:index] + values[index + 1 :]
                yield ast.BoolOp(operator, rest) if len(rest) > 1 else rest[0]
        case ast.Compare(left, operators, rights):
            for index, comparison in enumerate(operators):
                for other in OPERATOR_REPLACEMENTS[type(comparison)]:
                    yield ast.Compare(left, [*operators[:index], other(), *operators[index + 1 :]], rights)


class Mutant(NamedTuple):
    description: str
    lines: range  # Those of the innermost statement that contains the change.
    node: ast.AST


def is_mutable(field: str, node: object) -> bool:
    """Return False for annotations, type aliases, message templates, cache sizes and the `strict` argument of zip."""
    match node:
        case ast.JoinedStr() | ast.keyword("strict" | "maxsize"):
            return False
        case ast.Assign([ast.Name(name)]) if name[0].isupper() and not name.isupper():
            return False
    return isinstance(node, ast.AST) and field not in ("annotation", "returns")


def format_node(node: ast.AST) -> str:
    return " ".join(ast.unparse(ast.fix_missing_locations(node)).split())[:100]


def generate_mutants(node: ast.AST, lines: range = range(0)) -> Iterator[Mutant]:
    """Yield the copies of `node` that have one change. They share all unchanged subtrees with it."""
    if isinstance(node, ast.stmt):
        lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
    for replacement in generate_replacements(node):
        yield Mutant(f"{format_node(node)}  ->  {format_node(replacement)}", lines, replacement)
    for field, value in ast.iter_fields(node):
        children = value if isinstance(value, list) else [value]
        for index, child in enumerate(children):
            for mutant in generate_mutants(child, lines) if is_mutable(field, child) else ():
                parent = copy.copy(node)
                new_children = [*children[:index], mutant.node, *children[index + 1 :]]
                setattr(parent, field, new_children if children is value else mutant.node)
                yield mutant._replace(node=parent)


def compile_statement(statement: ast.stmt) -> CodeType:
    return compile(ast.unparse(statement), "<mutant>", "exec", __future__.annotations.compiler_flag)


def find_first_failure(items: list[pytest.Item]) -> int | None:
    for index, (item, next_item) in enumerate(zip_longest(items, items[1:])):
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=next_item)
        if item.session.testsfailed:
            return index
    return None


class Campaign:
    """A pytest plugin that collects the tests once, and runs some of them in a fork for each mutant."""

    def __init__(self, results_path: Path, timeout: float) -> None:
        self.results_path = results_path
        self.deadline = time.monotonic() + timeout
        self.tree = ast.parse(Path(checker.__file__).read_text())
        self.compiled_statements = {statement: compile_statement(statement) for statement in self.tree.body}
        self.tests_by_line: dict[int, set[pytest.Item]] = defaultdict(set)
        self.test_seconds: dict[pytest.Item, float] = {}
        self.kill_counts: Counter[pytest.Item] = Counter()

    def record_coverage(self, items: list[pytest.Item]) -> None:
        """Run every test once without mutation, and record its CPU time and the lines of checker.py that it runs."""
        monitoring, lines = sys.monitoring, set[int]()

        def record_line(code: CodeType, line: int) -> object:
            if code.co_filename == checker.__file__:
                lines.add(line)
            return monitoring.DISABLE

        monitoring.use_tool_id(monitoring.COVERAGE_ID, "mutate_checker")
        monitoring.register_callback(monitoring.COVERAGE_ID, monitoring.events.LINE, record_line)
        monitoring.set_events(monitoring.COVERAGE_ID, monitoring.events.LINE)
        for item in items:
            checker.compute_walsh_hadamard.cache_clear()
            lines.clear()
            monitoring.restart_events()
            start = time.process_time()
            if find_first_failure([item]) is not None:
                pytest.exit(f"{item.nodeid} fails without any mutation")
            self.test_seconds[item] = time.process_time() - start
            for line in lines:
                self.tests_by_line[line].add(item)
        monitoring.set_events(monitoring.COVERAGE_ID, 0)

    def select_tests(self, mutant: Mutant) -> list[pytest.Item]:
        """Return the tests that run the changed statement (all, for a constant), by recent kills per second."""
        items = set().union(*(self.tests_by_line[line] for line in mutant.lines)) or set(self.test_seconds)
        return sorted(items, key=lambda item: self.test_seconds[item] / (1 + 1000 * self.kill_counts[item]))

    def is_killed(self, mutant: Mutant, items: list[pytest.Item]) -> bool:
        """Run `items` in a fork, which inherits the cached samples and oracle results. A crash or timeout kills."""
        cpu_limit = math.ceil(1 + 3 * sum(map(self.test_seconds.__getitem__, items)))
        read_descriptor, write_descriptor = os.pipe()
        if (child_pid := os.fork()) == 0:
            try:
                resource.setrlimit(resource.RLIMIT_CPU, (cpu_limit, cpu_limit))
                resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
                for stream in (1, 2):
                    os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
                for statement in mutant.node.body:
                    exec(self.compiled_statements.get(statement) or compile_statement(statement), vars(checker))
                if (failure_index := find_first_failure(items)) is None:
                    os._exit(0)
                os.write(write_descriptor, str(failure_index).encode())
            finally:
                os._exit(1)
        os.close(write_descriptor)
        with open(read_descriptor) as pipe:
            if failure := pipe.read():
                self.kill_counts = Counter({item: 0.95 * count for item, count in self.kill_counts.items()})
                self.kill_counts[items[int(failure)]] += 1
        return os.waitpid(child_pid, 0)[1] != 0

    def run_pass(self, mutants: dict[str, Mutant], statuses: dict[str, str], max_test_seconds: float) -> None:
        """Set each status to "killed", to "survived" if all its tests ran, or else to "pending"."""
        skipped = {"killed", "survived"} | ({"pending"} if max_test_seconds < math.inf else set())
        for name, mutant in mutants.items():
            if statuses.get(name) in skipped or time.monotonic() > self.deadline:
                continue
            items = self.select_tests(mutant)
            elapsed_seconds = accumulate(map(self.test_seconds.__getitem__, items), initial=0)
            selected = [item for item, start in zip(items, elapsed_seconds, strict=False) if start < max_test_seconds]
            status_if_alive = "survived" if selected == items else "pending"
            statuses[name] = "killed" if self.is_killed(mutant, selected) else status_if_alive
            with self.results_path.open("a") as results:
                print(json.dumps({"mutant": name, "status": statuses[name]}), file=results)

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self.record_coverage([item for item in session.items if not any(part in item.name for part in EXCLUDED_TESTS)])
        mutants = {
            f"{index}. line {mutant.lines.start}: {mutant.description}": mutant
            for index, mutant in enumerate(generate_mutants(self.tree))
        }
        gc.freeze()  # Otherwise the first collection in each fork copies the whole heap.
        if self.is_killed(Mutant("no change", range(0), self.tree), sorted(self.test_seconds, key=str)[::20]):
            pytest.exit("the tests fail in a fork without any mutation")
        self.results_path.touch()
        records = map(json.loads, self.results_path.read_text().splitlines())
        statuses = {record["mutant"]: record["status"] for record in records}
        for max_test_seconds in TEST_SECONDS_BY_PASS:
            self.run_pass(mutants, statuses, max_test_seconds)
        print(
            "", *(f"{statuses[name]}: {name}" for name in mutants if statuses.get(name, "killed") != "killed"), sep="\n"
        )
        print(dict(Counter(statuses.get(name, "not tried") for name in mutants)))
        return True


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    campaign = Campaign(Path(sys.argv[1]), float(sys.argv[2]) if sys.argv[2:] else math.inf)
    sys.exit(pytest.main([*TEST_FILES, *PYTEST_OPTIONS], plugins=[campaign]))
