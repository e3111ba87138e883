"""Threads leave flint's precision and the BLAS thread count as they found them."""

import sys
from concurrent.futures import ThreadPoolExecutor

import flint
import numpy  # noqa: F401  (loads BLAS)
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import ctxverify as cv
from ctxverify._util.ball_precision import use_ball_precision
from ctxverify.numeric.threads import limit_blas_threads


def test_ball_precision_nests_and_is_restored_after_exception():
    initial_precision = flint.ctx.prec
    with use_ball_precision(100):
        with pytest.raises(ZeroDivisionError), use_ball_precision(300):
            assert flint.ctx.prec == 300
            raise ZeroDivisionError
        assert flint.ctx.prec == 100
    assert flint.ctx.prec == initial_precision


def test_concurrent_bounds_equal_sequential_bounds():
    def compute_sample_size(exponent):
        return cv.sample_size(10, f"1e-{exponent}", "0.05")

    exponents = [1, 40, 2, 60, 3, 20] * 2
    expected = list(map(compute_sample_size, exponents))
    initial_precision, switch_interval = flint.ctx.prec, sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(compute_sample_size, exponents)) == expected
    finally:
        sys.setswitchinterval(switch_interval)
    assert flint.ctx.prec == initial_precision


def test_overlapping_blas_limits_restore_thread_count():
    def get_thread_counts():
        return [library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"]

    with threadpool_limits(2, user_api="blas"):
        expected = get_thread_counts()
        first, second = limit_blas_threads(10_000), limit_blas_threads(10_000)
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        second.__exit__(None, None, None)
        assert get_thread_counts() == expected
