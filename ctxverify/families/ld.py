"""Family `ld`: x is a disjunction of r literals, and the label is 1 if the assignment σ satisfies it.

If t literals are true then ⟨σ,x⟩ = 2t - r, so the label is 1 exactly if ⟨σ,x⟩ + r - 2 ≥ 0 (prop:halfspace).
"""

from ctxverify.families.ternary import TernaryFamily
from ctxverify.linalg.matrix import Matrix
from ctxverify.linalg.vector import Array

_DEFAULT_CLAUSE_LENGTH = 3


class LiteralDisjunctionFamily(TernaryFamily):
    name = "ld"
    task_description = "ld task σ"
    local_kind = "clauses"
    negative_margin = 2

    def get_offset[Count: (int, Array)](self, r: Count) -> Count:
        return r - 2

    def compute_offsets(self, matrix: Matrix) -> Array:
        return self.get_offset(matrix.count_row_nonzeros())

    def get_default_r(self, n: int) -> int:
        return min(_DEFAULT_CLAUSE_LENGTH, n)


FAMILY = LiteralDisjunctionFamily()
