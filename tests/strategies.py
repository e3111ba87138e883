"""Small problems as plain Python values, labelled by the oracles and not by ctxverify."""

from fractions import Fraction

import oracles
from hypothesis import strategies as st

from ctxverify import strategies

small_integers = st.integers(-3, 3)
rationals = small_integers | strategies.rationals(min_value=-5, max_value=5, max_denominator=7)
extreme_numbers = rationals | st.sampled_from(
    [0.1, -0.3, 1e-17, 2.0**70, 5e-324, 10**30 + 1, Fraction(-1, 10**40), -(2**63)]
)


def vectors(n, entries=rationals):
    return st.lists(entries, min_size=n, max_size=n)


@st.composite
def halfspace_contexts(draw, families=("bp", "ld", "affine"), max_n=4, max_m=10):
    """(family, n, x, y): clean, noisy or random labels, with repeated, opposite and zero rows."""
    family, n = draw(st.sampled_from(families)), draw(st.integers(0, max_n))
    rows = vectors(n, extreme_numbers) if family == "affine" else strategies.ternary_vectors(n=n).map(list)
    x = draw(st.lists(rows, max_size=max_m))
    if x:
        duplicate_rows = draw(st.lists(st.tuples(st.sampled_from(x), st.sampled_from([1, -1])), max_size=2))
        x += [[sign * a for a in row] for row, sign in duplicate_rows]
    sigma = draw(strategies.sign_vectors(n=n))
    flips = draw(vectors(len(x), st.sampled_from(draw(st.sampled_from([[0], [0, 0, 0, 0, 1], [0, 1]])))))
    return (
        family,
        n,
        x,
        [oracles.compute_task_label(family, row, sigma) ^ flip for row, flip in zip(x, flips, strict=True)],
    )


@st.composite
def local_contexts(draw, max_bits=3, max_m=8):
    """(n_bits, supports, tables, y), with supports of any size in any order."""
    n_bits = draw(st.integers(0, max_bits))
    orders = draw(st.lists(st.tuples(st.permutations(range(n_bits)), st.integers(0, n_bits)), max_size=max_m))
    supports = [list(order[:size]) for order, size in orders]
    tables = [draw(strategies.truth_tables(n_bits=len(support))) for support in supports]
    if supports and draw(st.booleans()):
        supports, tables = supports + supports[:1], tables + tables[:1]
    w = draw(vectors(n_bits, st.integers(0, 1)))
    flips = draw(vectors(len(tables), st.integers(0, draw(st.integers(0, 1)))))
    y = [oracles.compute_local_label(s, t, w) ^ flip for s, t, flip in zip(supports, tables, flips, strict=True)]
    return n_bits, supports, tables, y


@st.composite
def linear_programs(draw, entries=rationals):
    """The arguments of linprog."""
    n, ub, eq = draw(st.integers(0, 4)), draw(st.integers(0, 5)), draw(st.integers(0, 2))
    endpoints = st.none() | small_integers
    bounds = draw(vectors(n, st.sampled_from([(0, None), (None, None), (-2, 3)]) | st.tuples(endpoints, endpoints)))
    rows = vectors(n, entries)
    return (
        draw(rows),
        draw(vectors(ub, rows)),
        draw(vectors(ub, entries)),
        draw(vectors(eq, rows)),
        draw(vectors(eq, entries)),
        bounds,
    )
