"""The strategies for numbers, vectors, tables and contexts, against the definitions."""

import subprocess
import sys
from collections import Counter
from fractions import Fraction
from itertools import product

import oracles
import pytest
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st

import ctxverify as cv
from ctxverify import strategies
from ctxverify.families.registry import FAMILY_NAMES

NO_SHRINKING = settings(max_examples=2000, derandomize=True, database=None, phases=[Phase.generate])


def compute_label(context, index, task):
    if context.family == "local":
        return oracles.compute_local_label(context.supports[index], context.tables[index], task)
    row = [Fraction(str(entry)) for entry in context.x[index]]
    if context.family == "affine":
        return int(oracles.compute_dot_product(row, task) >= 0)
    if context.family in ("bp", "ld"):
        return oracles.compute_task_label(context.family, row, task)
    literals = [entry == 1 for entry in row] + [entry != 1 for entry in row]
    included = [literal for literal, is_included in zip(literals, task, strict=True) if is_included]
    return int(all(included) if context.family == "conjunction" else any(included))


def is_fitting_task(context, task):
    return all(compute_label(context, index, task) == label for index, label in enumerate(context.y))


def is_realizable(context, n):
    if context.family == "affine":
        return oracles.is_program_feasible("affine", n, [list(row) for row in context.x], context.y.tolist())
    values = (-1, 1) if context.family in ("bp", "ld") else (0, 1)
    length = 2 * n if context.family in ("conjunction", "disjunction") else n
    return any(is_fitting_task(context, task) for task in product(values, repeat=length))


@given(data=st.data())
def test_rationals_stay_in_interval_and_reject_only_empty_ones(data):
    lower, upper = (data.draw(st.fractions(-2, 2, max_denominator=9)) for _ in range(2))
    exclude_min, exclude_max, limit = data.draw(st.tuples(st.booleans(), st.booleans(), st.integers(1, 9)))
    expected = {Fraction(p, q) for q in range(1, limit + 1) for p in range(-18, 19) if lower <= Fraction(p, q) <= upper}
    expected -= {lower} if exclude_min else set()
    expected -= {upper} if exclude_max else set()
    options = {"exclude_min": exclude_min, "exclude_max": exclude_max, "max_denominator": limit}
    if expected:
        assert data.draw(strategies.rationals(min_value=lower, max_value=upper, **options)) in expected
    else:
        with pytest.raises(cv.InputError, match="no fraction"):
            strategies.rationals(min_value=lower, max_value=upper, **options)


@pytest.mark.parametrize(("lower", "is_open"), [(Fraction(355, 113), True), (Fraction(0), False)])
def test_rationals_vary_in_narrow_interval(lower, is_open):
    upper, values = lower + Fraction(1, 10**30), set()

    @given(value=strategies.rationals(min_value=lower, max_value=upper, exclude_min=is_open, exclude_max=is_open))
    def record_value(value):
        assert lower < value < upper if is_open else lower <= value <= upper
        values.add(value)

    record_value()
    assert len(values) >= 20


@given(data=st.data(), n=st.sampled_from([0, 1, 5, 20_000]))
def test_vectors_have_requested_length_and_support(data, n):
    sigma = data.draw(strategies.sign_vectors(n=n))
    assert len(sigma) == n and set(sigma) <= {-1, 1}
    r = data.draw(st.integers(0, n))
    x = data.draw(strategies.ternary_vectors(n=n, r=r))
    assert len(x) == n and set(x) <= {-1, 0, 1} and sum(map(abs, x)) == r


@pytest.mark.parametrize("count", [0, 1, 2**15, 2**16])
def test_largest_truth_tables_include_extreme_functions(count):
    histograms = strategies.truth_tables(n_bits=16).map(Counter)
    histogram = find(histograms, lambda histogram: histogram["1"] == count, settings=NO_SHRINKING)
    assert histogram.total() == 2**16 == count + histogram["0"]


@pytest.mark.parametrize("family", FAMILY_NAMES)
@settings(max_examples=25)
@given(data=st.data())
def test_episode_is_labelled_by_its_task(family, data):
    n, m, r = data.draw(
        st.sampled_from([(0, 2, None), (3, 0, None), (4, 9, None), (5, 9, 2), (20, 70, None), (20, 70, 3)])
    )
    episode = data.draw(strategies.episodes(family=family, n=n, m=m, r=r))
    assert (episode.context.family, episode.context.m, episode.query.m) == (family, m, 1)
    assert is_fitting_task(episode.context, episode.task)
    assert is_fitting_task(episode.query, episode.task)


@pytest.mark.parametrize("family", FAMILY_NAMES)
@settings(max_examples=25)
@given(data=st.data(), n=st.integers(0, 3), realizable=st.booleans())
def test_realizability_matches_brute_force(family, data, n, realizable):
    assert is_realizable(data.draw(strategies.contexts(family=family, n=n, realizable=realizable)), n) == realizable


def test_unrealizable_contexts_are_not_all_contradictory_duplicates():
    contexts = strategies.contexts(family="bp", n=4, realizable=False)
    context = find(contexts, lambda context: len(set(map(tuple, context.x))) == context.m > 3, settings=NO_SHRINKING)
    assert not is_realizable(context, 4)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("sign_vectors", {"n": -1}, "n must be"),
        ("ternary_vectors", {"n": 2, "r": 3}, "r=3 is larger than n=2"),
        ("truth_tables", {"n_bits": 17}, "n_bits must be"),
        ("rationals", {"min_value": "x"}, "min_value"),
        ("contexts", {"family": "tree"}, "family must be"),
        ("contexts", {"realizable": "no"}, "realizable="),
        ("contexts", {"m": 1, "realizable": False}, "m >= 2"),
        ("episodes", {"family": "local", "r": 17}, "limit"),
    ],
)
def test_invalid_arguments_are_rejected(name, options, message):
    with pytest.raises(cv.InputError, match=message):
        find(getattr(strategies, name)(**options), lambda _: True)


def test_context_strategies_do_not_import_sympy():
    program = "import sys; from ctxverify import strategies; strategies.contexts(); assert 'sympy' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)
