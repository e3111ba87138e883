"""thm:linear. h_w(x) = ⟨Φ(w),Ψ(x)⟩; Ψ(x) is sparse, dyadic and quick to list; D ≤ (eN/κ)^κ."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from math import comb

import numpy as np
import oracles
import pytest
import sympy
from balls import is_at_most, to_ball
from domains import (
    MAX_BITS,
    MAX_KAPPA,
    RANDOM_LOCAL,
    large_cases,
    list_bit_strings,
    list_inputs,
    list_local_classes,
    list_local_inputs,
    local_classes,
    local_tasks_with_inputs,
    select_by_profile,
)
from hypothesis import example, given
from hypothesis import strategies as st
from notation import FAMILIES, compute_chi, compute_inner_product, compute_labels, sum_binomials
from symbolic import (
    N,
    assert_proved,
    build_count,
    build_indicator,
    build_membership,
    build_sum,
    i,
    j,
    k,
    kappa,
    m,
    n,
)
from sympy import (
    And,
    Eq,
    Function,
    Implies,
    IndexedBase,
    Min,
    Ne,
    Product,
    Sum,
    Symbol,
    binomial,
    symbols,
)
from under_test import build_local_context, get_psi_rows

import ctxverify as cv
from ctxverify import strategies
from ctxverify.boolean.fourier import compute_walsh_hadamard

evidence, true_claim, false_variant = pytest.mark.evidence, pytest.mark.true_claim, pytest.mark.false_variant

MAX_HIDDEN_BITS = 2**31
EVERY_INPUT = f"every table on every ordered support of up to 3 bits, N ≤ {MAX_BITS}"
AND, PARITY = ((0, 1), "0001"), ((0, 1), "0110")
# The sets T are numbered so that the s subsets of R come first.
PSI, SUBSET_COUNT, DIMENSION = IndexedBase("Psi"), *symbols("s D", integer=True, nonnegative=True)
VANISHES_OUTSIDE_SUPPORT = Implies(i >= SUBSET_COUNT, Eq(PSI[i], 0))


@evidence("all", "the characters are orthogonal, by induction on n = |R|")
def test_thm_linear_1_1__orthogonality():
    gamma, beta = IndexedBase("gamma", integer=True), IndexedBase("beta", integer=True)
    are_bits = {j: [build_membership(gamma[j], 0, 1), build_membership(beta[j], 0, 1)]}
    # K(n) is the sum of χ_T(γ) χ_T(β) over the subsets T of n bits. The recurrence splits them by bit n, where
    # 1 - 2b is (-1)^b.
    kernel = Function("K")
    recurrence = {n: [Eq(kernel(n + 1), kernel(n) + kernel(n) * (1 - 2 * gamma[n]) * (1 - 2 * beta[n]))]}
    is_same_point = Product(build_indicator(Eq(gamma[j], beta[j])), (j, 0, n - 1))
    claim = Eq(kernel(n), 2**n * is_same_point)
    assert_proved(claim, [Eq(kernel(0), 1)], for_all=are_bits | recurrence, induction_on=n)


@true_claim(scale_exponent=lambda size, kappa: size)
@false_variant("the sums are scaled by 2^-κ, not 2^-|R|", scale_exponent=lambda size, kappa: kappa)
class TestExpansion:
    """1.1. At each β, the sum of Ψ_T(x) χ_T(β) over T ⊆ R equals f(β)."""

    def check_claim(self, scale_exponent, n_bits, kappa, inputs):
        for (support, table), psi in zip(inputs, get_psi_rows(n_bits, inputs), strict=True):
            assert psi == oracles.compute_psi(support, table)
            rescaled = Fraction(2 ** len(support), 2 ** scale_exponent(len(support), kappa))
            for values in list_bit_strings(len(support)):
                beta = dict(zip(support, values, strict=True))
                expansion = rescaled * sum(value * compute_chi(members, beta) for members, value in psi.items())
                assert expansion == oracles.compute_local_label(support, table, beta)

    @evidence("all", "from orthogonality, by induction on the number of points and an exchange of the sums")
    def test_thm_linear_1_1__expansion(self, scale_exponent):
        # The m points are numbered, with γ as i and β as b. χ[j, i] is the character of subset j at point i.
        f, chi, b = IndexedBase("f"), IndexedBase("chi"), Symbol("b", integer=True, nonnegative=True)
        kernel = build_sum(chi[j, i] * chi[j, b], j, SUBSET_COUNT)
        by_points = build_sum(f[i] * kernel, i, m)
        by_subsets = build_sum(build_sum(f[i] * chi[j, i], i, m) * chi[j, b], j, SUBSET_COUNT)
        exchange = Eq(by_subsets, by_points)
        selection = Eq(by_points / 2**n, f[b] * build_indicator(b < m))
        assert_proved(Eq(by_subsets / 2 ** scale_exponent(n, n + k), f[b]), [b < m, exchange, selection])
        assert_proved(exchange)
        orthogonality = {i: [Eq(kernel, 2**n * build_indicator(Eq(i, b)))]}
        assert_proved(selection, for_all=orthogonality, induction_on=m)

    @evidence("exhaustive", EVERY_INPUT)
    def test_thm_linear_1_1__small_supports(self, scale_exponent):
        for n_bits, support_size in list_local_classes():
            self.check_claim(scale_exponent, n_bits, support_size, list_local_inputs(n_bits, support_size))

    @evidence("property", RANDOM_LOCAL)
    @given(case=local_tasks_with_inputs())
    @example(case=(1, [0], [((), "1")]))
    def test_thm_linear_1_1__any_support(self, scale_exponent, case):
        kappa, w, inputs = case
        self.check_claim(scale_exponent, len(w), kappa, inputs)


@true_claim(has_coordinate=lambda size, kappa: size <= kappa)
@false_variant("the sets smaller than κ are enough", has_coordinate=lambda size, kappa: size < kappa)
class TestLinearity:
    """1.2. The inner product ⟨Φ(w),Ψ(x)⟩ is the label h_w(x)."""

    def compute_phi(self, has_coordinate, kappa, w):
        phi = cv.phi(w, kappa)
        assert all(sign == compute_chi(members, w) for members, sign in phi.items())
        return {members: sign for members, sign in phi.items() if has_coordinate(len(members), kappa)}

    @evidence(
        "all",
        "from step 1.1: χ_T(w) depends on w|R alone, by induction on N; the other terms vanish, by induction on D",
    )
    def test_thm_linear_1_2__inner_product(self, has_coordinate):
        is_in_set, is_in_support, w, beta = map(IndexedBase, ("T", "R", "w", "beta"))
        is_restriction = [
            Implies(Ne(is_in_set[j], 0), Ne(is_in_support[j], 0)),
            Implies(Ne(is_in_support[j], 0), Eq(w[j], beta[j])),
        ]
        exponents = (build_sum(is_in_set[j] * bits[j], j, n) for bits in (w, beta))
        assert_proved(Eq(*exponents), for_all={j: is_restriction}, induction_on=n)

        phi, chi, size = map(IndexedBase, ("Phi", "chi", "size"))
        subset_facts = And(size[i] <= kappa, Eq(phi[i], build_indicator(has_coordinate(size[i], kappa)) * chi[i]))
        assert_proved(
            Eq(build_sum(phi[i] * PSI[i], i, DIMENSION), build_sum(chi[i] * PSI[i], i, SUBSET_COUNT)),
            for_all={i: [Implies(i < SUBSET_COUNT, subset_facts), VANISHES_OUTSIDE_SUPPORT]},
            induction_on=DIMENSION,
            start=SUBSET_COUNT,
        )

    @evidence("exhaustive", f"every w, and {EVERY_INPUT}")
    def test_thm_linear_1_2__small_classes(self, has_coordinate):
        for n_bits, support_size in list_local_classes():
            inputs = list_local_inputs(n_bits, support_size)
            context = build_local_context(n_bits, inputs)
            for w in list_bit_strings(n_bits):
                products = cv.LocalPredictor(self.compute_phi(has_coordinate, support_size, w)).scores(context)
                for x, value in zip(inputs, products, strict=True):
                    assert value == oracles.compute_local_label(*x, w)

    @evidence("exhaustive", f"every σ and x of bp and ld, taken as local, with n ≤ {MAX_BITS}")
    def test_thm_linear_1_2__halfspace_inputs(self, has_coordinate):
        for family, column_count in product(FAMILIES, range(1, MAX_BITS + 1)):
            context = cv.to_local(cv.HalfspaceContext(list_inputs(column_count), [0] * 3**column_count, family))
            for w in list_bit_strings(column_count):
                products = cv.LocalPredictor(self.compute_phi(has_coordinate, column_count, w)).scores(context)
                assert list(products) == compute_labels(family, [(-1) ** bit for bit in w], list_inputs(column_count))

    @evidence("property", RANDOM_LOCAL)
    @given(case=local_tasks_with_inputs())
    @example(case=(2, [0, 0], [PARITY]))
    def test_thm_linear_1_2__any_class(self, has_coordinate, case):
        kappa, w, inputs = case
        phi = self.compute_phi(has_coordinate, kappa, w)
        for x in inputs:
            assert compute_inner_product(phi, cv.psi(*x)) == oracles.compute_local_label(*x, w)


@st.composite
def large_inputs(draw):
    """A support of 7 to 16 bits, in any order, among the most hidden bits that a context can have; and a table."""
    size = draw(st.integers(7, MAX_KAPPA))
    support = draw(st.lists(st.integers(0, MAX_HIDDEN_BITS - 1), min_size=size, max_size=size, unique=True))
    return tuple(support), draw(strategies.truth_tables(n_bits=size))


@pytest.mark.step("thm:linear/1.1", "thm:linear/1.3")
@evidence("property", f"inputs with κ ≤ {MAX_KAPPA} and N = 2^31: the expansion at one w, and Parseval's identity")
@large_cases
@given(x=large_inputs(), point=st.integers(0, 2**MAX_KAPPA - 1))
@example(x=(tuple(range(8)), "1" * 2**8), point=0)
@example(x=(tuple(range(MAX_KAPPA)), "0" + "1" * (2**MAX_KAPPA - 1)), point=0)
def test_thm_linear_1_2__largest_supports(x, point):
    support, table = x
    w = {bit: point >> index & 1 for index, bit in enumerate(support)}
    features = build_local_context(MAX_HIDDEN_BITS, [x]).features
    [row] = features.matrix.to_row_mappings()
    numerators = {features.sets[column]: int(entry) for column, entry in row.items()}
    assert features.scale == len(table)
    assert numerators.get((), 0) == table.count("1")
    assert sum(numerator**2 for numerator in numerators.values()) == table.count("1") * len(table)
    expansion = sum(numerator * compute_chi(members, w) for members, numerator in numerators.items())
    assert expansion == oracles.compute_local_label(support, table, w) * len(table)


@dataclass
class TracedLinearForm:
    """A linear form in the entries of a table, which logs each addition and subtraction."""

    coefficients: np.ndarray
    log: list

    def __add__(self, other):
        self.log.append("+")
        return TracedLinearForm(self.coefficients + other.coefficients, self.log)

    def __sub__(self, other):
        self.log.append("-")
        return TracedLinearForm(self.coefficients - other.coefficients, self.log)


class TestSparseAndDyadic:
    """1.3. Ψ(x) has at most 2^|R| nonzero coordinates, all in 2^-κ Z, and |R| 2^|R| operations yield them."""

    claim = true_claim(unit=lambda kappa: Fraction(1, 2**kappa))
    variant = false_variant("every coordinate is in 2^(1-κ) Z", unit=lambda kappa: Fraction(2, 2**kappa))
    MAX_SIZE = select_by_profile(7, 10)

    def check_claim(self, unit, n_bits, kappa, inputs):
        for (support, _), psi in zip(inputs, get_psi_rows(n_bits, inputs), strict=True):
            assert len(psi) <= 2 ** len(support)
            assert all(set(members) <= set(support) for members in psi)
            for value in psi.values():
                assert value % unit(kappa) == 0

    @evidence(
        "all",
        "the nonzeros by induction on D; the subsets and operations by induction on n = |R|; the denominator",
    )
    @true_claim(operation_limit=k * 2**k)
    @false_variant("2^κ operations are enough", operation_limit=2**k)
    def test_thm_linear_1_3__counts(self, operation_limit):
        nonzero_count = build_count(Ne(PSI[i], 0), i, DIMENSION)
        claim = nonzero_count <= Min(DIMENSION, SUBSET_COUNT)
        assert_proved(claim, for_all={i: [VANISHES_OUTSIDE_SUPPORT]}, induction_on=DIMENSION)

        # One more bit doubles the subsets. Its transform is two of half the size, and one operation for each subset.
        subsets, operations = Function("subsets"), Function("operations")
        recurrences = [Eq(subsets(n + 1), 2 * subsets(n)), Eq(operations(n + 1), 2 * operations(n) + subsets(n + 1))]
        closed_forms = assert_proved(
            And(Eq(subsets(n), 2**n), Eq(operations(n), n * 2**n)),
            [Eq(subsets(0), 1), Eq(operations(0), 0)],
            for_all={n: recurrences},
            induction_on=n,
        )
        assert_proved(And(subsets(n) <= 2**k, operations(n) <= operation_limit), [closed_forms, n <= k])

        scaled_coordinate = Symbol("total", integer=True) / 2**n * 2**k  # with κ as k
        assert_proved(Eq(sympy.floor(scaled_coordinate), scaled_coordinate), [n <= k])

    @evidence("exhaustive", EVERY_INPUT)
    @claim
    @variant
    def test_thm_linear_1_3__small_supports(self, unit):
        for n_bits, support_size in list_local_classes():
            self.check_claim(unit, n_bits, support_size, list_local_inputs(n_bits, support_size))

    @evidence("property", RANDOM_LOCAL)
    @claim
    @variant
    @given(case=local_tasks_with_inputs())
    @example(case=(2, [0, 0], [AND]))
    def test_thm_linear_1_3__any_support(self, unit, case):
        kappa, w, inputs = case
        self.check_claim(unit, len(w), kappa, inputs)

    @evidence("exhaustive", f"the transform on a table of unknowns, with its operations counted, for |R| ≤ {MAX_SIZE}")
    @true_claim(operations=lambda size: size * 2**size)
    @false_variant("2^|R| operations are enough", operations=lambda size: 2**size)
    def test_thm_linear_1_3__operations(self, operations):
        for size in range(self.MAX_SIZE + 1):
            log, indices = [], range(2**size)
            [sums] = compute_walsh_hadamard(
                np.array([[TracedLinearForm(unit, log) for unit in np.eye(2**size, dtype=int)]])
            )
            # A set T and a point β are both numbered in binary.
            for members, total in zip(indices, sums, strict=True):
                assert total.coefficients.tolist() == [(-1) ** (members & beta).bit_count() for beta in indices]
            assert len(log) <= operations(size)


@true_claim(e=sympy.E)
@false_variant("D ≤ (N/κ)^κ, without e", e=1)
class TestDimensionBound:
    """1.4. With u = κ/N: u^κ D ≤ Σ_{j ≤ κ} C(N,j) u^j ≤ Σ_{j ≤ N} C(N,j) u^j = (1 + u)^N ≤ e^κ."""

    MAX_N = select_by_profile(20, 80)

    def check_claim(self, e, n_bits, kappa):
        u, dimension = Fraction(kappa, n_bits), sum_binomials(kappa, n_bits)
        terms = [comb(n_bits, j) * u**j for j in range(n_bits + 1)]
        assert is_at_most(dimension, (to_ball(e) / to_ball(u)) ** kappa)
        assert u**kappa * dimension <= sum(terms[: kappa + 1]) <= sum(terms) == (1 + u) ** n_bits
        assert is_at_most((1 + u) ** n_bits, to_ball(e) ** kappa)

    @evidence("all", "each link, and the bound from the links")
    def test_thm_linear_1_4__chain(self, e):
        u, dimension = kappa / N, Sum(binomial(N, j), (j, 0, kappa))
        partial_sum, full_sum = (Sum(binomial(N, j) * u**j, (j, 0, last)) for last in (kappa, N))
        links = [
            (1 + u) ** N <= e**kappa,
            Eq(full_sum, (1 + u) ** N),
            partial_sum <= full_sum,
            u**kappa * dimension <= partial_sum,
        ]
        lemmas = [assert_proved(link, [kappa <= N]) for link in links]
        assert_proved(dimension <= (e * N / kappa) ** kappa, [kappa <= N, *lemmas])

    @evidence("exhaustive", f"each link exactly or by balls, for 1 ≤ κ ≤ N ≤ {MAX_N}")
    def test_thm_linear_1_4__small_classes(self, e):
        for n_bits in range(1, self.MAX_N + 1):
            for support_size in range(1, n_bits + 1):
                self.check_claim(e, n_bits, support_size)

    @evidence("property", "the same, for N ≤ 200")
    @given(sizes=local_classes(200, 200))
    @example(sizes=(1, 1))
    def test_thm_linear_1_4__any_class(self, e, sizes):
        self.check_claim(e, *sizes)
