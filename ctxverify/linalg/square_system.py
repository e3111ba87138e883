"""Square integer systems: iterative refinement where it works, and exact elimination otherwise."""

from functools import cached_property

from ctxverify.linalg.elimination import Elimination
from ctxverify.linalg.iterative_refinement import MIN_REFINEMENT_SIZE, RefinementSolver
from ctxverify.linalg.matrix import Matrix
from ctxverify.linalg.vector import Vector


class SingularMatrixError(Exception):
    """The system has no unique solution. `SquareSystem.elimination` has its independent rows and columns."""


class SquareSystem:
    """A solution that is returned satisfies the system. Only `elimination` proves that there is no other."""

    def __init__(self, matrix: Matrix) -> None:
        self.matrix = matrix.to_compact_layout()
        self._uses_refinement = matrix.shape[0] >= MIN_REFINEMENT_SIZE

    @cached_property
    def elimination(self) -> Elimination:
        return Elimination(self.matrix)

    @cached_property
    def _refinement(self) -> RefinementSolver:
        return RefinementSolver(self.matrix)

    def solve(self, rhs: Vector) -> Vector:
        return self._solve(rhs, transposed=False)

    def solve_transposed(self, rhs: Vector) -> Vector:
        return self._solve(rhs, transposed=True)

    def _solve(self, rhs: Vector, transposed: bool) -> Vector:
        if not rhs.numerators.any():
            return rhs
        if self._uses_refinement and (solution := self._refinement.solve(rhs, transposed=transposed)) is not None:
            return solution
        self._uses_refinement = False
        if self.elimination.rank < len(rhs):
            raise SingularMatrixError
        return self.elimination.solve_transposed(rhs) if transposed else self.elimination.solve(rhs)
