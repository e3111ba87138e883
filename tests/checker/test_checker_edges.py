"""Boundary cases of ctxverify/1: one for each condition that random mutation seldom isolates."""

from fractions import Fraction
from functools import partial
from itertools import combinations, product

import certificate_builders
import pytest
from certificate_builders import make_context, make_local_context, make_predictor
from certificate_samples import load_saved
from claim_oracle import compute_scores, find_errors, is_claim_true
from mutations import replace_at_path

from ctxverify import checker

make_certificate = partial(certificate_builders.make_certificate, version=1)


def make_program(c, bounds, ub=(), eq=()):
    """Each row ends in its right side."""
    sides = {"A_ub": [row[:-1] for row in ub], "b_ub": [row[-1] for row in ub]}
    return {"c": c, "bounds": bounds, "A_eq": [row[:-1] for row in eq], "b_eq": [row[-1] for row in eq]} | sides


def make_l1_optimal(y, weight, threshold, errors, loss, dual):
    """Every example is the constant function 1, and so scores `weight`."""
    context, predictor = (
        make_local_context([[]] * len(y), ["1"] * len(y), y),
        make_predictor("local", [[[], weight]], threshold),
    )
    return make_certificate("l1-optimal", context, predictor=predictor, errors=errors, loss=loss, dual=dual)


def make_forced(family, x, y, query, label, weights, multipliers, **options):
    proof = {"witness": make_predictor(family, weights, **options), "multipliers": multipliers}
    n = len(query)
    return make_certificate(
        "forced", make_context(family, x, y, n), query=make_context(family, [query], [label], n), **proof
    )


def make_inseparable(family, x, y, multipliers, **options):
    context = make_context(family, x, y)
    return make_certificate(
        "inseparable", context, predictor=make_predictor(family, [0], **options), multipliers=multipliers
    )


FREE = [None, None]
NO_CONTRADICTION = "give no contradiction"


def make_inconsistent(errors):
    """The predictor misclassifies example 1 alone."""
    context = make_context("bp", [[1], [1], [1]], [1, 0, 1])
    return make_certificate("inconsistent", context, predictor=make_predictor("bp", [1]), errors=errors)


def make_contradictory(cases):
    """The query repeats the one example, so only its label 0 can be refuted."""
    context = make_context("bp", [[1]], [1])
    return make_certificate("contradictory", context, query=context, cases=cases)


REJECTED = [
    (replace_at_path(load_saved("forced"), ("query",), make_context("bp", [[-1]], [1], 1)), "dimension"),
    (make_inconsistent([0]), "not those claimed"),
    (make_inconsistent([2]), "not those claimed"),
    (make_inconsistent([True]), "errors: expected a list of distinct integers"),
    (make_contradictory([[1, 1], [0, 0]]), "cases[1]"),
    (make_contradictory([[0, 0], [0, 0]]), "cases[0]"),
    (make_forced("bp", [], [], [1], 0, ["-1/2"], [1]), "witness violates row 0"),
    (make_forced("bp", [], [], [1, 0], 1, [1, 2], [1]), "witness[1] is out of bounds"),
    (make_inseparable("affine", [[1]], [1], [0], bias=1), NO_CONTRADICTION),
    (make_certificate("lp-infeasible", make_program([0, 0], [[None, 1], [1, None]]), multipliers={}), NO_CONTRADICTION),
    (make_certificate("solution", {"n": 2, "A": [[1]], "b": [0]}, x=[0, 0]), "A[0]: expected a list of length 2"),
    (make_certificate("solution", {"n": 1, "A": [[1]], "b": ["1/0"]}, x=[0]), "b[0]: expected an integer"),
    (make_certificate("solution", {"n": 1, "A": [[1]], "b": ["٠"]}, x=[0]), "b[0]: expected an integer"),
    (make_certificate("solution", {"n": 1, "A": [{"00": 1}], "b": [0]}, x=[0]), "A[0]: expected a list"),
    (make_certificate("solution", {"extra": 0, "n": 0, "A": [], "b": []}, x=[]), '"extra" is not allowed'),
    (make_certificate("solution", ["n", "A", "b"], x=[]), "context: expected an object, got a list of length 3"),
    (make_certificate("solution", {"n": 10**18, "A": [], "b": []}, x=[]), "expected a dimension"),
    (
        make_certificate("unrealizable", make_context("bp", [[0]], [False]), multipliers=[1]),
        "y[0]: expected an integer",
    ),
    (make_certificate("unrealizable", make_local_context([{}], ["0"], [1]), multipliers=[1]), "got an object"),
    (make_inseparable("bp", [[1], [-1]], [1, 1], [1, 1], strict=1), "strict: expected true or false, got 1"),
    (make_certificate("unrealizable", make_context("bp", [], []), multipliers={}), NO_CONTRADICTION),
    (make_certificate("unrealizable", make_context("bp", [[1], [-1]], [1, 1]), multipliers=[1, 1]), NO_CONTRADICTION),
    (make_certificate("unrealizable", make_context("ld", [[1]], [0]), multipliers=[1]), "uncancelled"),
    (make_certificate("unrealizable", make_context("affine", [[0]], [0]), multipliers=[1]), "uncancelled"),
    (
        make_certificate("unrealizable", make_context("bp", [[1], [-1]], [0, 1]), multipliers=[1, "-1/2"]),
        "inequality 1 is negative",
    ),
    (
        make_certificate("unrealizable", make_context("bp", [[0], [2]], [0, 1]), multipliers=[1, 0]),
        "x[1][0]: expected all entries in [-1, 0, 1], got 2",
    ),
    (
        make_certificate("unrealizable", make_context("ld", [[0], ["1/2"]], [1, 1]), multipliers=[1, 0]),
        "x[1][0]: expected all entries in [-1, 0, 1], got 1/2",
    ),
    (
        make_certificate("unrealizable", make_context("bp", [[0], [0]], [0, 2]), multipliers=[1, 0]),
        "y[1]: expected 0 or 1, got 2",
    ),
    (make_certificate("unrealizable", make_context("bp", [{}], [0], n=-1), multipliers=[1]), "dimension"),
    (
        make_certificate("unrealizable", make_context("bp", [{"1": 0}], [0]), multipliers=[1]),
        "x[0]: expected a list of length",
    ),
    (
        make_certificate("unrealizable", make_context("bp", [{"1٠": 0}], [0], n=11), multipliers=[1]),
        "x[0]: expected a list of length",
    ),
    (make_certificate("unrealizable", make_local_context([[0, 0]], ["0000"], [1]), multipliers=[1]), "supports[0]"),
    (make_certificate("unrealizable", make_local_context([[1]], ["00"], [1]), multipliers=[1]), "supports[0]"),
    (
        make_certificate(
            "inconsistent", make_context("bp", [[1]], [1]), predictor=make_predictor("bp", [1]), errors=[]
        ),
        "makes no error",
    ),
    (
        make_certificate("consistent", make_context("bp", [[1]], [1]), predictor=make_predictor("ld", [1])),
        "predictor.family",
    ),
    (
        make_certificate("consistent", make_context("affine", [[1]], [1]), predictor=make_predictor("bp", [1])),
        "predictor.family",
    ),
    (
        make_certificate(
            "consistent", make_local_context([], [], []), predictor=make_predictor("local", []) | {"family": "affine"}
        ),
        "predictor.family",
    ),
    (
        make_certificate(
            "consistent",
            make_local_context([], [], [], 2),
            predictor=make_predictor("local", [[[0, 1], 1], [[1, 0], 1]]),
        ),
        "is repeated",
    ),
    (
        make_certificate("consistent", make_local_context([], [], []), predictor=make_predictor("local", [[[1], 1]])),
        "weights[0]: expected distinct bits in [0, 1)",
    ),
    (make_inseparable("bp", [[1], [-1]], [1, 1], [1, 1]), NO_CONTRADICTION),
    (make_inseparable("bp", [[1], [-1], [1]], [0, 0, 1], [1, 1, 0], strict=True), NO_CONTRADICTION),
    (make_inseparable("bp", [[1], [-1]], [0, 0], [1, 1], threshold="1/9"), NO_CONTRADICTION),
    (make_inseparable("bp", [[1], [1]], [1, 1], [1, -1], strict=True), "negative"),
    (make_l1_optimal([], 0, 0, [], 5, []), "stated loss"),
    (make_l1_optimal([1, 0], 1, 1, [1], 1, [1, "-1/2"]), "uncancelled"),
    (make_l1_optimal([1, 0], 2, 1, [1], 3, [3, -3]), "dual in [-1, 1]"),
    (make_l1_optimal([1, 0, 0], "1/2", 1, [0], "3/2", ["3/2", "-3/4", "-3/4"]), "dual in [-1, 1]"),
    (make_l1_optimal([1, 1, 0], "1/2", 0, [2], "3/2", ["3/4", "3/4", "-3/2"]), "dual in [-1, 1]"),
    (make_l1_optimal([1, 1, 0], 0, 0, [2], 2, [1, 0, -1]), "does not prove the loss 2 minimal"),
    (make_l1_optimal([1, 1, 0], 0, 0, [2], 1, [1, 0, -1]), "stated loss"),
    (make_l1_optimal([1, 1, 0], 1, 2, [0, 1], 1, [1, 0, -1]), "more errors than its loss"),
    (
        make_certificate(
            "l1-optimal", make_context("bp", [], []), predictor=make_predictor("bp", [1]), errors=[], loss=0, dual=[]
        ),
        "local",
    ),
    (make_forced("bp", [[1]], [0], [-1], 1, [-2], [1, 1]), "witness[0] is out of bounds"),
    (make_forced("bp", [[-1]], [0], [1], 1, ["3/2"], [1, 1]), "witness[0] is out of bounds"),
    (make_forced("bp", [[1]], [0], [-1], 1, ["-1/2"], [1, 1]), "witness violates row 0"),
    (make_forced("bp", [[1]], [0], [-1], 1, [-1], [1, 1], threshold=2), "witness misclassifies 1 of the query"),
    (make_forced("bp", [], [], [1], 1, [1], [1]), NO_CONTRADICTION),
    (make_forced("affine", [], [], ["1/4"], 1, [0], [1]), "uncancelled"),
    (replace_at_path(load_saved("forced"), ("witness", "family"), "affine"), "witness.family"),
    (
        replace_at_path(load_saved("forced"), ("query",), make_context("bp", [], [], 2)),
        "query.y: expected a list of length 1",
    ),
    (replace_at_path(load_saved("forced"), ("query",), make_context("bp", [{"0": -1}], [1], 3)), "dimension"),
    (replace_at_path(load_saved("forced"), ("query", "n"), 1), "query.x[0]"),
    (replace_at_path(load_saved("forced"), ("context", "x"), []), "context.x: expected a list of length"),
    (replace_at_path(load_saved("forced"), ("query", "family"), "ld"), "family"),
    (make_certificate("no-solution", {"n": -1, "A": [{}], "b": [1]}, multipliers=[1]), "context.n"),
    (make_certificate("lp-infeasible", make_program([0], [[1, 1]]), multipliers={}), NO_CONTRADICTION),
    (
        make_certificate("lp-optimal", make_program([0], [[1, 0]]), x=[0], objective=0, multipliers={}),
        "x[0] is out of bounds",
    ),
    (
        make_certificate("lp-optimal", make_program([1], [[0, 1]]), x=[1], objective=1, multipliers={}),
        "not shown to be optimal",
    ),
    (
        make_certificate("lp-optimal", make_program([1], [[0, 1]]), x=[1], objective=0, multipliers={}),
        "stated objective",
    ),
    (make_certificate("lp-unbounded", make_program([0], [FREE]), x=[0], ray=[1]), "does not fall"),
    (make_certificate("lp-unbounded", make_program([-1], [[0, 9]]), x=[0], ray=[1]), "ray[0] is out of bounds"),
    (
        make_certificate("lp-unbounded", make_program([-1], [FREE], ub=[[1, 9]]), x=[0], ray=["1/2"]),
        "ray violates row 0",
    ),
    (make_certificate("lp-unbounded", make_program([1], [FREE], eq=[[-1, 0]]), x=[0], ray=[-1]), "ray violates row 0"),
]

LOCAL_EXAMPLE = make_local_context([[0]], ["01"], [1])

ACCEPTED = [
    make_certificate(
        "forced", LOCAL_EXAMPLE, query=LOCAL_EXAMPLE, witness=make_predictor("local", [[[], 2]], 1), multipliers=[1, -1]
    ),
    make_certificate("consistent", make_context("ld", [[0, -1]], [0], 2), predictor=make_predictor("ld", [0, 0])),
    make_certificate("solution", {"n": 1, "A": [[1]], "b": [5]}, x=[5]),
    make_certificate("consistent", make_context("ld", [[1]], [0]), predictor=make_predictor("ld", ["1/2"])),
    make_inseparable("affine", [[1], [1]], [1, 0], [1, 1], bias=1),
    make_certificate("consistent", make_context("bp", [], [], n=0), predictor=make_predictor("bp", [])),
    make_certificate("consistent", make_local_context([], [], [], 0), predictor=make_predictor("local", [])),
    make_certificate("consistent", make_context("ld", [[1]], [1]), predictor=make_predictor("affine", [0])),
    make_certificate("unrealizable", make_context("ld", [{}], [1]), multipliers=["1/1000"]),
    make_certificate(
        "contradictory", make_context("ld", [[0]], [1]), query=make_context("ld", [[1]], [0]), cases=[["1/9", 0]] * 2
    ),
    make_inseparable("bp", [[1], [-1]], [1, 1], [1, 1], strict=True),
    make_inseparable("bp", [[1], [-1]], [1, 1], [1, 1], threshold="1/9"),
    make_inseparable("bp", [[1], [-1]], [1, 1], [1, 1], bias="-1/9"),
    make_inseparable("ld", [[1], [-1]], [1, 1], [1, 1]),
    make_l1_optimal([1, 1, 0], 1, 1, [2], 1, [1, 0, -1]),
    # Only the box [-1, 1] rules out the other label.
    make_forced("bp", [[1, 0]], [0], [-1, 1], 1, [-1, 0], ["1/9", "1/9"]),
    make_forced("bp", [[1, 0]], [0], [-1, -1], 1, [-1, 0], ["1/9", "1/9"]),
    make_forced("ld", [[1, 0]], [1], [1, 1], 1, [1, 0], [1, 1]),
    make_forced("bp", [[1]], [0], [-1], 1, [-1], [1, 1], bias=5, threshold=5),
    make_certificate(
        "consistent", make_context("bp", [[1]], [1]), predictor=make_predictor("bp", [1], "2/3", strict=True)
    ),
    make_certificate("consistent", make_context("bp", [[1]], [1]), predictor=make_predictor("bp", [1], "2/3")),
    make_certificate("lp-infeasible", make_program([0, 0], [[1, 0], FREE]), multipliers={}),
    make_certificate("solution", {"n": 0, "A": [[]], "b": [0]}, x=[]),
    make_certificate("no-solution", {"n": 0, "A": [[]], "b": [-1]}, multipliers=["-1/9"]),
    make_certificate("lp-infeasible", make_program([0, 0], [FREE, [1, 0]]), multipliers={}),
    make_certificate("lp-infeasible", make_program([0], [[0, 1]], eq=[[1, 2]]), multipliers=["1/9"]),
    make_certificate("lp-optimal", make_program([1, -1], [[2, 2], [0, 3]]), x=[2, 3], objective=-1, multipliers={}),
    make_certificate("lp-unbounded", make_program([-1], [[5, None]], ub=[[-1, -5]]), x=[5], ray=["1/9"]),
]


@pytest.mark.parametrize(("certificate", "reason"), REJECTED)
def test_invalid_certificate_is_rejected_with_expected_reason(certificate, reason):
    verdict = checker.check(certificate)
    assert not verdict.valid and reason in verdict.message


@pytest.mark.parametrize("certificate", ACCEPTED)
def test_boundary_certificate_is_accepted_and_true(certificate):
    assert checker.check(certificate).valid and is_claim_true(certificate)


def test_message_gives_query_label():
    certificate = make_forced("bp", [[1], [1]], [0, 0], [-1], 1, [-1], [1, 0, 1])
    assert (
        is_claim_true(certificate) and "labels the query 1. Query: [-1], sha256 " in checker.check(certificate).message
    )


@pytest.mark.parametrize(("value", "shown"), [(10**40 - 1, "9" * 40), (10**40, "as stated")])
def test_message_shows_up_to_40_digits(value, shown):
    certificate = make_certificate(
        "lp-optimal", make_program([value], [[1, 1]]), x=[1], objective=value, multipliers={}
    )
    assert checker.check(certificate) == (True, f"x is feasible and optimal, with objective {shown}")


def test_features_of_unsorted_supports_of_mixed_sizes():
    context = make_local_context([[4, 0, 3, 1], [3]], ["0110100011110010", "10"], [1, 1], 5)
    for bits, weight in product([[], [3], [0, 4], [4, 1, 3], [4, 3, 0], [0, 1, 3, 4]], [1, -1]):
        for threshold in (str(Fraction(k, 16)) for k in range(-8, 10)):
            certificate = make_certificate(
                "consistent", context, predictor=make_predictor("local", [[bits, weight]], threshold)
            )
            assert checker.check(certificate).valid == is_claim_true(certificate)


@pytest.mark.parametrize(
    "supports",
    [
        [[0, 1, 2], [1, 2, 3]],
        [[0, 1, 2], [2, 1, 3]],
        [[0, 1, 2], [1, 3, 2]],
        [[2, 1, 0], [3, 2, 1]],
        [[0, 1, 2], [1, 3]],
    ],
)
def test_local_scores_are_exact_for_sorted_and_unsorted_supports(supports):
    context = make_local_context(supports, ["01000000", "00100000"[: 1 << len(supports[1])]], [1, 1], 4)
    subsets = [list(subset) for size in range(4) for subset in combinations(range(4), size)]
    weights = [[subset, f"{3**index}/7"] for index, subset in enumerate(subsets)]
    for threshold in compute_scores(context, {"weights": weights}):
        for strict in (False, True):
            predictor = make_predictor("local", weights, str(threshold), strict)
            errors = find_errors(context, predictor)
            fields = {"errors": errors} if errors else {}
            claim = "inconsistent" if errors else "consistent"
            assert checker.check(make_certificate(claim, context, predictor=predictor, **fields)).valid
