"""Seeded random claims about sums of sequences, checked by the evaluator of random_claims.py.

python -m prover.random_sequence_claims COUNT [FIRST_SEED], from tests/, runs a long differential test.
"""

import sys
from collections import Counter
from fractions import Fraction
from random import Random
from unittest.mock import patch

import sympy
from prover.random_claims import classify_point
from sympy import Abs, Eq, Or, Sum

from ctxverify.prover.api import prove
from ctxverify.prover.budget import limit_work
from ctxverify.prover.context import Context, Session
from ctxverify.prover.goals import Goal
from ctxverify.prover.problem import Problem, Statement
from ctxverify.prover.search import Search

n, k, i, j = sympy.symbols("n k i j", integer=True, nonnegative=True)
a, b = sympy.IndexedBase("a"), sympy.IndexedBase("b")
MAX_SIZE = 4
VALUES = [Fraction(text) for text in ("-2", "-1", "-1/2", "0", "0", "1/3", "1/2", "1", "1", "3")]
DOMAINS = [
    lambda u: u >= -2,
    lambda u: u >= 0,
    lambda u: u > 0,
    lambda u: sympy.And(u >= 0, u <= 1),
    lambda u: Or(Eq(u, -1), Eq(u, 1)),
]


def draw_total(random):
    u, v = a[j], b[j]
    bodies = [u, v, u, u * v, u**2, v**2, Abs(u), a[j + 1], a[j + 1] - u, u * Sum(b[i], (i, 1, k)), sympy.Max(u, v)]
    limits = (j, random.choice([0, 1, 1, 1]), random.choice([n, n, n, n + 1, k]))
    total = Sum(random.choice(bodies), limits)
    return random.choice([total] * 6 + [total**2, n * total, -total, Abs(total), sympy.Product(1 + u, limits)])


def draw_relation(random):
    left = draw_total(random)
    right = random.choice([draw_total(random)] * 4 + [n, -n, 0, 1, a[n], a[n + 1] - a[1]]) + random.choice([0, 0, 0, 1])
    return random.choice([sympy.Le] * 4 + [sympy.Ge] * 3 + [sympy.Lt, Eq])(left, right, evaluate=False)


def check_sequence_seed(seed, work_units=15_000):
    """Check the verdict. For a claim that is false at a sample point, also run the rules without pruning."""
    random = Random(seed)
    claim = draw_relation(random)
    assumptions = random.choice([[], [], [k <= n], [n >= 1], [draw_relation(random)]])
    domains = {base: random.choice(DOMAINS) for base in (a, b)}
    for_all = {j: [domain(base[j]) for base, domain in domains.items()]}
    allowed = {base: [v for v in VALUES if domain(sympy.Rational(v))] for base, domain in domains.items()}
    outcomes = set()
    for _ in range(30):
        point = {size: Fraction(random.randint(0, MAX_SIZE)) for size in (n, k)}
        point |= {base[index]: random.choice(allowed[base]) for base in (a, b) for index in range(MAX_SIZE + 3)}
        outcomes.add(classify_point(claim, assumptions, point))
    with limit_work(work_units):
        result = prove(claim, assumptions, time_limit=None, for_all=for_all)
    description = f"seed={seed}: {claim} given {assumptions} and {for_all}: {result}"
    assert result.status != "proved" or "false" not in outcomes, description
    if result.status == "refuted":
        entries = {key: value for key, value in result.counterexample.items() if isinstance(key, sympy.Indexed)}
        assert all(domains[key.base](sympy.Rational(value)) for key, value in entries.items()), description
        assert classify_point(claim, assumptions, point | result.counterexample) == "false", description
    if "false" in outcomes:
        with Session() as session, patch.object(Context, "iterate_samples", return_value=[]):
            problem = Problem(Statement.parse(claim, assumptions, for_all))
            assert not Search(session, Goal.create(problem.hypotheses, problem.claim)).run(work_units), description
    return result.status


if __name__ == "__main__":
    count, first_seed = int(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 0
    print(dict(Counter(map(check_sequence_seed, range(first_seed, first_seed + count)))))
