"""Family `conjunction`: the label is 1 if every included literal is true. The empty conjunction is always 1."""

from ctxverify.families.literals import LiteralSetFamily


class ConjunctionFamily(LiteralSetFamily):
    name = "conjunction"
    task_description = "conjunction of literals"
    decisive_value = False

    def get_min_true_count(self, literal_count: int) -> int:
        return literal_count


FAMILY = ConjunctionFamily()
