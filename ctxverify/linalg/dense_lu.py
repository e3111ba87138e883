"""Dense systems of any shape and rank: a rank profile modulo a prime, and exact solves with its square submatrix."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from flint import fmpq, fmpz_mat

from ctxverify._util.deadline import check_deadline
from ctxverify.linalg.iterative_refinement import MIN_REFINEMENT_SIZE, RefinementSolver
from ctxverify.linalg.matrix import Matrix
from ctxverify.linalg.modular import RankProfile, find_rank_profile, iterate_primes
from ctxverify.linalg.vector import Array, Vector, to_object_array

_FLINT_SOLVE_MAX_COST = 3 * 10**6  # size^3 times the bits of an entry; iterative refinement is quicker above this


class DenseLU:
    """Solves with `matrix`, which is the submatrix `rows` × `columns` of a larger one.

    The attributes `rows` and `columns` keep those of a largest nonsingular square submatrix.
    """

    def __init__(self, matrix: Matrix, rows: Sequence[int], columns: Sequence[int], prove_rank: bool) -> None:
        integer_rows, row_scales = matrix.scale_to_integer_rows()
        profile = _find_largest_square(integer_rows.to_array(), prove_rank)
        self.rows, self.columns = [rows[i] for i in profile.rows], [columns[j] for j in profile.columns]
        self._square = integer_rows.take(np.array(profile.rows, int)).take_columns(np.array(profile.columns, int))
        self._row_scales = row_scales[profile.rows].astype(object)

    @cached_property
    def _refinement(self) -> RefinementSolver:
        return RefinementSolver(self._square.to_compact_layout())

    def solve_into(self, x: list[fmpq], rhs: list[fmpq]) -> None:
        """Set x at `columns` so that the equations of `rows` hold."""
        if self.rows:
            scaled_rhs = Vector.from_rationals(rhs[row] for row in self.rows) * self._row_scales
            solution = self._solve_square(scaled_rhs, transposed=False)
            for column, value in zip(self.columns, solution.to_rationals(), strict=True):
                x[column] = value

    def solve_transposed_into(self, y: list[fmpq], target: list[fmpq]) -> None:
        """Set y at `rows` so that their combination equals `target` on `columns`."""
        if self.rows:
            rhs = Vector.from_rationals(target[column] for column in self.columns)
            solution = self._solve_square(rhs, transposed=True) * self._row_scales
            for row, value in zip(self.rows, solution.to_rationals(), strict=True):
                y[row] = value

    def _solve_square(self, rhs: Vector, transposed: bool) -> Vector:
        if not rhs.numerators.any():
            return rhs
        entry_bits = int(self._square.max_abs_entry).bit_length() if len(rhs) >= MIN_REFINEMENT_SIZE else 0
        if len(rhs) ** 3 * entry_bits > _FLINT_SOLVE_MAX_COST:
            solution = self._refinement.solve(rhs, transposed=transposed)
            if solution is not None:
                return solution
        check_deadline("eliminating")
        array = self._square.to_array()
        square = fmpz_mat((array.T if transposed else array).tolist())
        numerators, denominator = square.solve(fmpz_mat(rhs.numerators[:, None].tolist())).numer_denom()
        return Vector(to_object_array(map(int, numerators.entries())), int(denominator) * rhs.denominator)


def _find_largest_square(integers: Array, prove_rank: bool) -> RankProfile:
    """Return a rank profile. A prime that divides every largest minor hides some rank, so a proof may need another."""
    profiles = (find_rank_profile(integers, prime) for prime in iterate_primes())
    profile = next(profiles)
    if prove_rank and len(profile.rows) < min(integers.shape):
        rank = fmpz_mat(integers.tolist()).rank()
        while len(profile.rows) < rank:
            profile = next(profiles)
    return profile
