"""Family `disjunction`: the label is 1 if some included literal is true. The empty disjunction is always 0."""

from ctxverify.families.literals import LiteralSetFamily


class DisjunctionFamily(LiteralSetFamily):
    name = "disjunction"
    task_description = "disjunction of literals"
    decisive_value = True

    def get_min_true_count(self, literal_count: int) -> int:
        return 1


FAMILY = DisjunctionFamily()
