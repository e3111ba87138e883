"""What the steps quantify over: every case up to a size, and random cases beyond it."""

from fractions import Fraction
from itertools import permutations, product

import oracles
from hypothesis import settings
from hypothesis import strategies as st
from notation import FAMILIES
from strategies import vectors

from ctxverify import strategies


def select_by_profile(quick, thorough):
    return thorough if settings().max_examples > settings.get_profile("quick").max_examples else quick


#: Exhaustive tests go up to this n, and to this N with supports of up to 3 bits.
MAX_N, MAX_BITS = select_by_profile(4, 5), select_by_profile(3, 4)
#: Random ones go further.
RANDOM_N, RANDOM_BITS, RANDOM_KAPPA = select_by_profile(30, 200), select_by_profile(9, 14), select_by_profile(5, 6)
SAMPLE_BITS, SAMPLE_SIZE = select_by_profile(4, 6), select_by_profile(10, 20)
#: For the tests that run a learner, z3 or a bisection on each example.
slow_cases = settings(max_examples=select_by_profile(20, 1000))
#: A few cases reach the documented limit of κ, and a length n whose sums overflow int16.
MAX_KAPPA, LARGE_N = 16, 40_000
large_cases = settings(max_examples=select_by_profile(4, 40))
RANDOM_HALFSPACES = f"σ and x with n ≤ {RANDOM_N}"
RANDOM_LOCAL = f"inputs with N ≤ {RANDOM_BITS} and κ ≤ {RANDOM_KAPPA}"
RANDOM_SAMPLES = f"contexts with N ≤ {SAMPLE_BITS} and κ ≤ 3"


def list_tasks(n):
    return list(product((1, -1), repeat=n))


def list_inputs(n):
    return list(product((0, 1, -1), repeat=n))


def list_bit_strings(n_bits):
    return list(product((0, 1), repeat=n_bits))


def list_local_inputs(n_bits, kappa):
    """Pairs of a support, in every order, and a table."""
    supports = [support for size in range(kappa + 1) for support in permutations(range(n_bits), size)]
    return [(support, "".join(table)) for support in supports for table in product("01", repeat=2 ** len(support))]


def list_local_classes():
    """Pairs (N, κ)."""
    return [(n_bits, kappa) for n_bits in range(1, MAX_BITS + 1) for kappa in range(1, min(n_bits, 3) + 1)]


families = st.sampled_from(FAMILIES)
bits = st.integers(0, 1)
probabilities = strategies.rationals(min_value="0.001", max_value="0.999", max_denominator=1000)
unit_fractions = st.integers(2, 10**6).map(lambda denominator: Fraction(1, denominator))
#: These two reach the documented limits of the bounds.
tiny_probabilities = st.integers(1, 100).map(lambda exponent: Fraction(1, 10**exponent))
dimensions = st.integers(1, 10**6) | st.integers(0, 140).map(lambda exponent: 10**exponent)


@st.composite
def tasks_with_inputs(draw):
    """(σ, inputs), with a clause that σ leaves unsatisfied among them: random clauses rarely are."""
    n = draw(st.integers(1, RANDOM_N))
    sigma = draw(strategies.sign_vectors(n=n))
    inputs = draw(st.lists(strategies.ternary_vectors(n=n), min_size=1, max_size=5))
    return sigma, [*inputs, tuple(-sign * abs(entry) for sign, entry in zip(sigma, inputs[0], strict=True))]


@st.composite
def local_inputs(draw, n_bits, kappa):
    size = kappa - draw(st.integers(0, kappa))
    support = draw(st.permutations(range(n_bits)))[:size]
    return tuple(support), draw(strategies.truth_tables(n_bits=size))


@st.composite
def local_classes(draw, max_bits, max_kappa):
    n_bits = draw(st.integers(1, max_bits))
    return n_bits, draw(st.integers(1, min(n_bits, max_kappa)))


@st.composite
def local_tasks_with_inputs(draw):
    """(κ, w, inputs)"""
    n_bits, kappa = draw(local_classes(RANDOM_BITS, RANDOM_KAPPA))
    return kappa, draw(vectors(n_bits, bits)), draw(st.lists(local_inputs(n_bits, kappa), min_size=1, max_size=3))


@st.composite
def local_samples(draw, *, noisy):
    """(N, inputs, y). A noisy one has any labels at all, and may repeat an input."""
    n_bits, kappa = draw(local_classes(SAMPLE_BITS, 3))
    count = draw(st.integers(1, SAMPLE_SIZE))
    inputs = draw(vectors(count, local_inputs(n_bits, kappa)))
    if noisy:
        inputs += inputs[: draw(st.integers(0, 2))]
        return n_bits, inputs, draw(vectors(len(inputs), bits))
    w = draw(vectors(n_bits, bits))
    return n_bits, inputs, [oracles.compute_local_label(*x, w) for x in inputs]
