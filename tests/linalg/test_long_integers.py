"""The BLAS paths for long integers, against Python's integers and FLINT."""

import random
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpz_mat, nmod_mat

from ctxverify.linalg import product
from ctxverify.linalg.inputs import as_matrix, as_vector
from ctxverify.linalg.iterative_refinement import RefinementSolver
from ctxverify.linalg.limbs import join_limbs, split_into_limbs
from ctxverify.linalg.modular import find_rank_profile, iterate_primes


def sample_integers(shape, bits, seed=0):
    rng = random.Random(seed)
    return np.array([rng.getrandbits(bits + 1) - 2**bits for _ in range(np.prod(shape))], dtype=object).reshape(shape)


@pytest.mark.parametrize("limb_bytes", [1, 2, 3, 6])
@pytest.mark.parametrize("limb_count", [1, 5, 40])
def test_join_limbs_accepts_any_int64_and_inverts_split(limb_bytes, limb_count):
    limbs = sample_integers((6, limb_count), 63)
    limbs[0], limbs[1] = -(2**63), 2**63 - 1
    expected = [sum(limb << 8 * limb_bytes * index for index, limb in enumerate(row)) for row in limbs]
    joined = join_limbs(limbs.astype(np.int64), limb_bytes)
    assert joined.tolist() == expected
    assert join_limbs(split_into_limbs(joined, limb_bytes).astype(np.int64), limb_bytes).tolist() == expected


@pytest.mark.parametrize(("density", "vector_bits"), [(1, 3000), (1, 70), (0.05, 3000)])
def test_product_of_long_integers_in_blocks(density, vector_bits, monkeypatch):
    monkeypatch.setattr(product, "_BLOCK_BITS", 50_000)
    entries = sample_integers((150, 20), 90) * (np.random.default_rng(0).random((150, 20)) < density)
    vector = sample_integers((20,), vector_bits)
    assert product.multiply_integer_vector(as_matrix(entries, "A"), vector).tolist() == (entries @ vector).tolist()


@pytest.mark.parametrize("exponents", [(0, 1), (-100, 100), (-1074, -1000), (900, 1020), (-1000, 1000)])
def test_product_of_float_matrix_is_exact(exponents):
    rng = np.random.default_rng(0)
    entries = np.ldexp(rng.uniform(-1, 1, (70, 30)), rng.integers(*exponents, (70, 30)))
    weights = [Fraction(numerator, 3) for numerator in sample_integers((30,), 80)]
    expected = [sum(Fraction(entry) * weight for entry, weight in zip(row, weights, strict=True)) for row in entries]
    assert list(product.multiply_vector(as_matrix(entries, "A"), as_vector(weights, "w")).to_fractions()) == expected


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("entry_bits", [3, 31, 70, 200])
def test_refinement_solves_badly_scaled_system(entry_bits, transposed):
    rng = np.random.default_rng(entry_bits)
    entries = sample_integers((30, 30), entry_bits) << rng.integers(0, 90, 30).astype(object)
    entries <<= rng.integers(0, 90, (30, 1)).astype(object)
    rhs = sample_integers((30,), 300, seed=1)
    solution = RefinementSolver(as_matrix(entries, "A")).solve(as_vector(rhs, "b"), transposed=transposed)
    expected = fmpz_mat((entries.T if transposed else entries).tolist()).solve(fmpz_mat(rhs[:, None].tolist()))
    assert solution.to_rationals() == expected.entries()


def test_refinement_gives_up_on_singular_system():
    entries = sample_integers((20, 20), 10)
    entries[-1] = 3 * entries[0] - 7 * entries[1]
    assert RefinementSolver(as_matrix(entries, "A")).solve(as_vector(range(20), "b")) is None


@pytest.mark.parametrize(("m", "n", "rank"), [(300, 290, 270), (40, 300, 40), (300, 40, 33), (20, 20, 0)])
def test_rank_profile_selects_nonsingular_square_of_full_rank(m, n, rank):
    rng, prime = np.random.default_rng(m), next(iterate_primes())
    entries = rng.integers(-999, 999, (m, rank)) @ rng.integers(-999, 999, (rank, n))
    entries[3], entries[:, 5] = entries[2] if rank < m else entries[3], 0
    profile = find_rank_profile(entries, prime)
    assert len(profile.rows) == len(profile.columns) == rank
    assert nmod_mat(fmpz_mat(entries[np.ix_(*profile)].tolist()), prime).rank() == rank
