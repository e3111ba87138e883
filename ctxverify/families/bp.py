"""Family `bp`, the binary perceptron: the label is 1 if ⟨σ,x⟩ ≥ 0."""

from ctxverify.families.ternary import TernaryFamily


class BinaryPerceptronFamily(TernaryFamily):
    name = "bp"
    task_description = "bp task σ"
    local_kind = "majorities"
    negative_margin = 1

    def get_offset(self, r: int) -> int:
        return 0


FAMILY = BinaryPerceptronFamily()
