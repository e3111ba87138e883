"""Seeded random claims, and a check of each verdict by mpmath that shares no code with the prover.

python tests/prover/random_claims.py verdicts|rules COUNT [FIRST_SEED] runs a long differential test.
"""

import operator
import sys
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from math import comb, factorial
from random import Random
from unittest.mock import patch

import mpmath
import sympy
from sympy import Rational

from ctxverify.prover.api import prove
from ctxverify.prover.budget import limit_work
from ctxverify.prover.context import Context, Session
from ctxverify.prover.goals import Goal
from ctxverify.prover.problem import Problem, Statement
from ctxverify.prover.results import format_expression
from ctxverify.prover.search import Search

x, y = sympy.symbols("x y")
n, k, j = sympy.symbols("n k j", integer=True)

DIGITS = 120
# Differences below this relative size count as ties, on which the check gives no opinion about an irrational value.
TIE_TOLERANCE = mpmath.mpf(10) ** -90
COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
CONSTANTS = [Rational(text) for text in ("1", "2", "-1", "1/2", "3", "-2", "1/3", "3/2", "-1/2", "4")]
REAL_VALUES = [Fraction(text) for text in ("0", "1", "-1", "2", "1/2", "-1/2", "-2", "3", "1/3", "3/2", "4", "1/4")]


class UndefinedError(Exception):
    pass


class InconclusiveError(Exception):
    """The value is too large, or too close to a discontinuity, for the reference evaluator."""


def convert_to_mpf(value):
    return mpmath.mpf(value.numerator) / value.denominator if isinstance(value, Fraction) else value


def apply_arithmetic(function, left, right):
    if isinstance(left, Fraction) and isinstance(right, Fraction):
        return function(left, right)
    return function(convert_to_mpf(left), convert_to_mpf(right))


def get_sign(left, right=Fraction(0)):
    difference = apply_arithmetic(operator.sub, left, right)
    scale = 1 + abs(convert_to_mpf(left)) + abs(convert_to_mpf(right))
    if not isinstance(difference, Fraction) and abs(difference) < TIE_TOLERANCE * scale:
        raise InconclusiveError
    return (difference > 0) - (difference < 0)


def require_integer(value):
    if not isinstance(value, Fraction) or abs(value) > 3000:
        raise InconclusiveError
    if value.denominator != 1:
        raise UndefinedError
    return int(value)


def evaluate_power(base, exponent):
    if get_sign(base) == 0:
        if get_sign(exponent) < 0:
            raise UndefinedError
        return Fraction(exponent == 0)
    if abs(convert_to_mpf(exponent)) > 3000:
        raise InconclusiveError
    if base < 0 or (isinstance(exponent, Fraction) and exponent.denominator == 1):
        return base ** require_integer(exponent)
    return Fraction(1) if base == 1 and isinstance(base, Fraction) else convert_to_mpf(base) ** convert_to_mpf(exponent)


def evaluate_term(term, point):
    """Return a Fraction, or an mpf for a value that may be irrational."""
    value = evaluate_node(term, point)
    if abs(value) > 10**25:  # cancellation between larger values could exceed TIE_TOLERANCE
        raise InconclusiveError
    return value


def evaluate_node(term, point):
    if term.is_Rational:
        return Fraction(term.p, term.q)
    if isinstance(term, sympy.Indexed):
        return point[term.base[require_integer(evaluate_term(term.indices[0], point))]]
    if term.is_Symbol:
        return point[term]
    if term is sympy.E or term is sympy.pi:
        return +(mpmath.e if term is sympy.E else mpmath.pi)
    if isinstance(term, sympy.Piecewise):
        for value, condition in term.args:
            if evaluate_formula(condition, point):
                return evaluate_term(value, point)
        raise UndefinedError
    if isinstance(term, sympy.Sum | sympy.Product):
        index, *limits = term.limits[-1]
        body = term.func(term.function, *term.limits[:-1]) if len(term.limits) > 1 else term.function
        lower, upper = (require_integer(evaluate_term(limit, point)) for limit in limits)
        if upper < lower - 1:
            raise UndefinedError
        operands = [evaluate_term(body, point | {index: Fraction(i)}) for i in range(lower, upper + 1)]
    else:
        operands = [evaluate_term(operand, point) for operand in term.args]
    if isinstance(term, sympy.Add | sympy.Mul | sympy.Sum | sympy.Product):
        is_sum = isinstance(term, sympy.Add | sympy.Sum)
        result = Fraction(0 if is_sum else 1)
        for operand in operands:
            result = apply_arithmetic(operator.add if is_sum else operator.mul, result, operand)
        return result
    return evaluate_function(type(term).__name__, *operands)


def evaluate_function(name, first, *others):
    match name:
        case "Pow":
            return evaluate_power(first, *others)
        case "exp":
            if abs(first) > 100:
                raise InconclusiveError
            return Fraction(1) if isinstance(first, Fraction) and first == 0 else mpmath.exp(convert_to_mpf(first))
        case "log":
            if get_sign(first) <= 0:
                raise UndefinedError
            return Fraction(0) if isinstance(first, Fraction) and first == 1 else mpmath.log(convert_to_mpf(first))
        case "Abs":
            return abs(first)
        case "Min" | "Max":
            return (min if name == "Min" else max)([first, *others], key=convert_to_mpf)
        case "floor" | "ceiling":
            direction = 1 if name == "floor" else -1
            if isinstance(first, Fraction):
                return Fraction(direction * (direction * first // 1))
            get_sign(first, Fraction(int(mpmath.nint(first))))
            return Fraction(direction * int(mpmath.floor(direction * first)))
        case "factorial":
            if require_integer(first) < 0:
                raise UndefinedError
            return Fraction(factorial(int(first)))
        case "binomial":
            top, bottom = require_integer(first), require_integer(*others)
            if top < 0:
                raise InconclusiveError  # defined only if the lower argument is a literal
            return Fraction(comb(top, bottom) if bottom >= 0 else 0)
    raise InconclusiveError


def evaluate_formula(formula, point):
    """Evaluate in Kleene's logic, with UndefinedError as the third value."""
    if formula is sympy.true or formula is sympy.false:
        return bool(formula)
    if formula.is_Relational:
        sign = get_sign(evaluate_term(formula.lhs, point), evaluate_term(formula.rhs, point))
        return COMPARISONS[formula.rel_op](sign, 0)
    if isinstance(formula, sympy.Not):
        return not evaluate_formula(formula.args[0], point)
    if not isinstance(formula, sympy.And | sympy.Or | sympy.Implies):
        raise InconclusiveError
    absorbing, is_undefined = not isinstance(formula, sympy.And), False
    for position, operand in enumerate(formula.args):
        try:
            is_negated = isinstance(formula, sympy.Implies) and position == 0
            if (evaluate_formula(operand, point) != is_negated) == absorbing:
                return absorbing
        except UndefinedError:
            is_undefined = True
    if is_undefined:
        raise UndefinedError
    return not absorbing


def classify_point(claim, assumptions, point):
    """Return "true", "false", "undefined", "outside" (of the assumptions) or "inconclusive"."""
    try:
        with mpmath.workdps(DIGITS):
            if not evaluate_formula(sympy.And(*assumptions), point):
                return "outside"
            return "true" if evaluate_formula(claim, point) else "false"
    except UndefinedError:
        return "undefined"
    except InconclusiveError:
        return "inconclusive"


def draw_term(random, symbols, depth):
    if depth == 0 or random.random() < 0.12:
        return random.choice(symbols) if random.random() < 0.8 else random.choice(CONSTANTS)
    u, v = draw_term(random, symbols, depth - 1), draw_term(random, symbols, random.randrange(depth))
    constant = random.choice(CONSTANTS)
    builders = [
        *[lambda: u + v, lambda: u * v, lambda: u - v, lambda: u + constant, lambda: u * constant] * 2,
        *[lambda: sympy.exp(u), lambda: sympy.log(u), lambda: sympy.log(1 + u), lambda: u**constant] * 2,
        lambda: u / v,
        lambda: u**v,
        lambda: sympy.sqrt(u),
        lambda: sympy.Abs(u, evaluate=False),
        lambda: random.choice([sympy.Min, sympy.Max])(u, v, evaluate=False),
        lambda: random.choice([sympy.floor, sympy.ceiling])(u, evaluate=False),
        lambda: sympy.Piecewise((u, symbols[0] > constant), (v, True)),
        lambda: sympy.Mul(u, sympy.Pow(u, -1, evaluate=False), evaluate=False),
    ]
    return random.choice(builders)()


def draw_discrete_term(random):
    constant, shift = random.choice(CONSTANTS), random.choice([-1, 0, 0, 1])
    body = random.choice(
        [
            j ** random.choice([1, 2, 3, -1, -2, Rational(1, 2)]),
            random.choice([constant, x]) ** j * j ** random.randrange(2),
            sympy.binomial(n, j) * random.choice([1, j, x**j, x**j * (1 - x) ** (n - j), constant**j]),
            x**j / sympy.factorial(j),
            draw_term(random, [j, n], 1),
        ]
    )
    limits = (j, random.choice([0, 1, 1, 2, k]), random.choice([n + shift, n, k]))
    options = [sympy.Sum(body, limits)] * 4 + [sympy.Product(1 + body, limits), sympy.factorial(n + shift)]
    return random.choice([*options, sympy.binomial(n + shift, k), sympy.binomial(2 * n, n), constant**n])


def draw_law_instance(random, symbols):
    """Return (smaller, larger), a classical inequality that is tight somewhere and needs side conditions."""
    u, v = draw_term(random, symbols, random.randrange(2)), draw_term(random, symbols, random.randrange(2))
    log, exp = sympy.log, sympy.exp
    return random.choice(
        [
            lambda: (1 + u, exp(u)),
            lambda: (log(1 + u), u),
            lambda: (u / (1 + u), log(1 + u)),
            lambda: (exp(u), 1 + u + u**2),
            lambda: (u - u**2 / 2, log(1 + u)),
            lambda: (2 * u * v, u**2 + v**2),
            lambda: (1 + u * v, (1 + u) ** v),
            lambda: (u - v, u * log(u / v)),
            lambda: (sympy.sqrt(u + v), sympy.sqrt(u) + sympy.sqrt(v)),
            lambda: (log(u * v), log(u) + log(v)),
            lambda: (sympy.sqrt(u**2), u),
            lambda: (exp(u * v), 1 - u + u * exp(v)),
            lambda: ((1 + u / v) ** v, exp(u)),
            lambda: (-u * log(u), sympy.sqrt(u)),
        ]
    )()


def draw_discrete_instance(random):
    total = sympy.Sum
    return random.choice(
        [
            (total(1 / j, (j, 1, n)), 1 + sympy.log(n)),
            (total(1 / j**2, (j, 1, n)), 2 - 1 / n),
            (total(x**j, (j, 0, n)), 1 / (1 - x)),
            (total(j, (j, k, n)), n * (n + 1) / 2),
            (total(sympy.binomial(n, j) * x**j, (j, 0, k)), (1 + x) ** n),
            (total(sympy.binomial(n, j), (j, 0, n)), 2**n),
            (total(x**j / sympy.factorial(j), (j, 0, n)), sympy.exp(x)),
            (sympy.binomial(n, k), n**k / sympy.factorial(k)),
            (sympy.binomial(n + 1, k), sympy.binomial(n, k) + sympy.binomial(n, k - 1)),
            (2 ** (n - 1), sympy.factorial(n)),
            (n**2, 2**n),
            (1 + n * x, (1 + x) ** n),
        ]
    )


def draw_assumptions(random, symbols):
    assumptions = []
    for symbol in symbols:
        lower = random.choice([0, 0, 0, 1, 1, 2, -1] + ([] if symbol.is_integer else [Rational(1, 2), -Rational(1, 2)]))
        if random.random() < 0.9:
            assumptions.append(random.choice([sympy.Ge, sympy.Gt])(symbol, lower))
        if random.random() < (0.15 if symbol.is_integer else 0.45):
            assumptions.append(random.choice([sympy.Le, sympy.Lt])(symbol, lower + random.choice([1, 2, 3, 10])))
    if len(symbols) > 1 and random.random() < 0.4:
        relation = random.choice([sympy.Le, sympy.Le, sympy.Lt, sympy.Ge, sympy.Eq, sympy.Ne])
        assumptions.append(relation(symbols[0], draw_term(random, symbols[1:], random.randrange(2)), evaluate=False))
    return assumptions


def draw_points(random, symbols, count):
    def draw_value(symbol):
        if symbol.is_integer:
            return Fraction(random.choice([random.randint(-2, 4), random.randint(0, 12), random.randint(0, 40)]))
        offset = Fraction(random.randint(-99, 99), 10 ** random.choice([0, 1, 2, 2, 2, 3, 5, 8]))
        return random.choice(REAL_VALUES) + (offset if random.random() < 0.6 else 0)

    return [{symbol: draw_value(symbol) for symbol in symbols} for _ in range(count)]


def shift_to_near_tie(random, smaller, larger, assumptions, symbols):
    """Add the constant that makes the claim just true, or just false, at the best of some sample points."""
    margins = []
    for point in draw_points(random, symbols, 25):
        if classify_point(sympy.Le(smaller, larger, evaluate=False), assumptions, point) in ("true", "false"):
            with mpmath.workdps(DIGITS):
                margins.append(
                    apply_arithmetic(operator.sub, *(evaluate_term(side, point) for side in (larger, smaller)))
                )
    least = min(margins, key=convert_to_mpf, default=Fraction(0))
    return smaller + Rational(least if isinstance(least, Fraction) else Fraction(float(least)).limit_denominator(10**6))


@dataclass(frozen=True)
class RandomClaim:
    claim: sympy.Basic
    assumptions: list
    symbols: list


def draw_claim(random):
    symbols = random.choice([[x], [x], [x], [x, y], [x, y], [n], [x, n]])
    kind = random.choice(["law"] * 4 + ["random"] * 4 + ["discrete law", "discrete"])
    if kind == "law":
        smaller, larger = draw_law_instance(random, symbols)
    elif kind == "random":
        smaller, larger = draw_term(random, symbols, 2), draw_term(random, symbols, random.randrange(3))
    elif kind == "discrete law":
        smaller, larger = draw_discrete_instance(random)
    else:
        smaller, larger = random.sample([draw_discrete_term(random), draw_term(random, [n], 2)], 2)
    symbols = sorted(smaller.free_symbols | larger.free_symbols, key=str)
    assumptions = draw_assumptions(random, symbols)
    if random.random() < (0.15 if "law" in kind else 0.7):
        smaller = shift_to_near_tie(random, smaller, larger, assumptions, symbols)
    if random.random() < 0.35:
        perturbation = Rational(random.choice([1, -1]), 10 ** random.choice([1, 3, 9, 30]))
        smaller += perturbation * random.choice([1, 1, smaller, *symbols])
    claim = random.choice([sympy.Le] * 7 + [sympy.Lt, sympy.Lt, sympy.Eq, sympy.Ne])(smaller, larger, evaluate=False)
    if assumptions and random.random() < 0.15:
        premise = assumptions.pop()
        claim = random.choice([sympy.Implies(premise, claim), sympy.Or(claim, sympy.Not(premise))])
    return RandomClaim(claim, assumptions, symbols)


def generate_claim(seed):
    random = Random(seed)
    while True:
        try:
            drawn = draw_claim(random)
        except TypeError, ValueError, AttributeError, ZeroDivisionError:  # sympy rejects nan and complex operands
            continue
        if drawn.symbols and not sympy.Tuple(drawn.claim, *drawn.assumptions).has(sympy.zoo, sympy.nan, sympy.I):
            return drawn


def check_seed(seed, work_units=12_000):
    """Decide one claim under a work budget, assert that mpmath agrees, and return the status."""
    drawn = generate_claim(seed)
    with limit_work(work_units):
        result = prove(drawn.claim, drawn.assumptions, time_limit=60)
    description = f"seed={seed}: {format_expression(sympy.Tuple(drawn.claim, *drawn.assumptions))}: {result}"
    if result.status == "proved" or result.reason == "the assumptions are contradictory":
        expected = {"true", "outside", "inconclusive"} if result.status == "proved" else {"outside", "inconclusive"}
        for point in draw_points(Random(seed), drawn.symbols, 80):
            assert classify_point(drawn.claim, drawn.assumptions, point) in expected, f"at {point}, {description}"
    for point, expected in ((result.counterexample, "false"), (result.undefined_at, "undefined")):
        if point is not None and set(drawn.symbols) <= point.keys():
            assert all(point[symbol].denominator == 1 for symbol in drawn.symbols if symbol.is_integer), description
            assert classify_point(drawn.claim, drawn.assumptions, point) in (expected, "inconclusive"), description
    return "undefined" if result.undefined_at is not None else result.status


def check_rules_alone(seed, work_units=30_000):
    """Assert that the rules cannot prove a false claim when sample points no longer prune the search.

    Pruning would otherwise hide an unsound rule on each claim whose counterexamples are easy to find.
    """
    drawn = generate_claim(seed)
    points = draw_points(Random(seed), drawn.symbols, 40)
    outcomes = [classify_point(drawn.claim, drawn.assumptions, point) for point in points]
    if "false" not in outcomes or "true" not in outcomes:
        return "skipped"
    with Session() as session, patch.object(Context, "iterate_samples", return_value=[]):
        problem = Problem(Statement.parse(drawn.claim, drawn.assumptions, None))
        derivation = Search(session, Goal.create(problem.hypotheses, problem.claim)).run(work_units)
    assert derivation is None, f"seed={seed}: false at {points[outcomes.index('false')]}, but\n{derivation}"
    return "not proved"


if __name__ == "__main__":
    check = {"verdicts": check_seed, "rules": check_rules_alone}[sys.argv[1]]
    count, first_seed = int(sys.argv[2]), int(sys.argv[3]) if len(sys.argv) > 3 else 0
    statuses = Counter()
    for seed in range(first_seed, first_seed + count):
        try:
            statuses[check(seed)] += 1
        except Exception as error:
            statuses["failed"] += 1
            print(f"seed={seed}: {type(error).__name__}: {error}", flush=True)
        if statuses.total() % 1000 == 0 or statuses.total() == count:
            print(dict(statuses), flush=True)
    sys.exit(bool(statuses["failed"]))
