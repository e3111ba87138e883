"""Long numbers are exact, and memory use is linear in the size of the certificate."""

import gc
import sys
import tracemalloc
from fractions import Fraction

import pytest

import ctxverify as cv
from ctxverify import checker


def make_solution(A, b, x):
    return {"format": "ctxverify/1", "claim": "solution", "context": {"n": len(x), "A": A, "b": b}, "x": x}


@pytest.fixture
def min_digit_limit():
    previous_limit = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(640)
    yield 640
    sys.set_int_max_str_digits(previous_limit)


@pytest.mark.parametrize("length", [599, 600, 641, 4301, 9999])
def test_long_strings_have_their_exact_value(length, min_digit_limit):
    value = 10**length // 7
    text = ("142857" * length)[:length]
    assert checker.check(make_solution([[f"-{text}"]], [-value], [1])).valid
    assert checker.check(make_solution([[value]], [1], [f"1/{text}"])).valid
    assert not checker.check(make_solution([[text]], [value + 1], [1])).valid
    assert sys.get_int_max_str_digits() == min_digit_limit


@pytest.mark.parametrize("objective", [10**5000, -(10**5000), Fraction(1, 10**5000)], ids=["high", "low", "small"])
def test_long_objective_is_saved_checked_and_abbreviated(objective, tmp_path):
    result = cv.linprog([objective], bounds=(1, 1))
    result.certificate.save(tmp_path / "long.json")
    assert result.fun == objective
    assert cv.check(tmp_path / "long.json") == (True, "x is feasible and optimal, with objective as stated")


def test_huge_dimension_allocates_nothing():
    last = 10**18 - 2
    context = {"family": "bp", "n": last + 1, "x": [{str(last): 1}, {str(last): 1}], "y": [0, 1]}
    bits = {"family": "local", "n_bits": last + 1, "supports": [[last], [last]], "tables": ["01", "01"], "y": [0, 1]}
    system = {"n": last + 1, "A": [{str(last): 1}, {str(last): 1}], "b": [0, 1]}
    claim = {"format": "ctxverify/1", "claim": "unrealizable"}
    assert checker.check(claim | {"context": context, "multipliers": [1, 1]}).valid
    assert checker.check(claim | {"context": bits, "multipliers": [-1, 1]}).valid
    assert checker.check(claim | {"claim": "no-solution", "context": system, "multipliers": [-1, 1]}).valid


def make_distinct_denominators(n):
    return make_solution([{str(j): 10**9 + j} for j in range(n)], [1] * n, [f"1/{10**9 + j}" for j in range(n)])


def make_one_long_denominator(n):
    return make_solution([{"0": "7" * 10 * n}], [1], ["1/" + "7" * 10 * n] + [1] * n)


def make_wide_table(n):
    bits = n.bit_length()
    table = format(7 ** (1 << bits) % 2 ** (1 << bits), f"0{1 << bits}b")
    context = {"family": "local", "n_bits": bits, "supports": [list(range(bits))] * 2, "tables": [table] * 2}
    return {
        "format": "ctxverify/1",
        "claim": "unrealizable",
        "context": context | {"y": [0, 1]},
        "multipliers": [-1, 1],
    }


@pytest.mark.parametrize("make", [make_distinct_denominators, make_one_long_denominator, make_wide_table])
def test_peak_memory_is_linear(make):
    def measure_peak_memory(n):
        certificate = make(n)
        gc.collect()  # this empties Python's free lists, which would hide small allocations
        tracemalloc.start()
        try:
            assert checker.check(certificate).valid
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert measure_peak_memory(2000) < 8 * measure_peak_memory(500)


def test_vector_with_long_common_denominator_is_exact():
    certificate = make_distinct_denominators(200)
    certificate["x"][150] = f"1/{10**9 + 151}"
    assert checker.check(certificate) == (False, "x violates row 150")


def test_a_long_support_with_a_short_table_is_refused():
    certificate = make_wide_table(2)
    certificate["context"] |= {"n_bits": 10**4, "supports": [list(range(10**4))] * 2}
    assert checker.check(certificate) == (False, 'context.tables[0]: expected a string of length 2**10000, got "0001"')
