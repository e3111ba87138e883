"""Family `local`: the task is N hidden bits w, and an input is a Boolean function of at most κ of them."""

import numpy as np

from ctxverify.boolean.truth_tables import MAX_KAPPA, MAX_TABLE_ENTRIES, TruthTables
from ctxverify.errors import InputError
from ctxverify.families.base import Design, Family, Sample, SamplingPlan, check_sample_size
from ctxverify.families.random_inputs import sample_subsets
from ctxverify.linalg.vector import Array, Vector
from ctxverify.lp.equations import solve_equations
from ctxverify.lp.problem import FeasibilityResult

KINDS = ("tables", "clauses", "parities", "majorities")
_DEFAULT_KAPPA = 3


class LocalFamily(Family):
    name = "local"
    task_description = "hidden w"
    task_values = (0, 1)
    default_learner = "lin"
    local_kind = "tables"
    kinds = KINDS

    def solve_relaxation(self, design: Design, labels: Array) -> FeasibilityResult:
        """Solve ⟨v,Ψ(x_i)⟩ = y_i, which v = Φ(w) satisfies (thm:linear)."""
        return solve_equations(design.matrix.to_sparse(), Vector.from_array(labels) * design.scale)

    def get_default_r(self, n: int) -> int:
        return min(_DEFAULT_KAPPA, n)

    def validate_plan(self, plan: SamplingPlan) -> None:
        self.validate_kind(plan.kind)
        if plan.r > MAX_KAPPA:
            raise InputError(f"r = {plan.r} is past the limit of κ = {MAX_KAPPA}")
        check_sample_size(plan.example_count << plan.r, MAX_TABLE_ENTRIES)

    def sample(self, rng: np.random.Generator, plan: SamplingPlan) -> Sample:
        hidden_bits = rng.integers(0, 2, plan.n)
        values = _sample_functions(rng, plan).astype(np.uint8)
        supports = sample_subsets(rng, plan.n, plan.example_count, plan.r)
        tables = TruthTables(np.full(plan.example_count, plan.r), supports.ravel(), values.ravel())
        return Sample(hidden_bits, tables, tables.evaluate(hidden_bits))


def _sample_functions(rng: np.random.Generator, plan: SamplingPlan) -> Array:
    """Return one truth table in each row: a uniform one, or a function of r literals with uniform signs."""
    table_size = 1 << plan.r
    if plan.kind in (None, "tables"):
        return rng.integers(0, 2, (plan.example_count, table_size), dtype=np.uint8)
    negations = rng.integers(0, table_size, (plan.example_count, 1), dtype=np.uint16)
    true_literal_counts = np.bitwise_count(np.arange(table_size, dtype=np.uint16) ^ negations)
    if plan.kind == "clauses":
        return true_literal_counts > 0
    if plan.kind == "parities":
        return true_literal_counts % 2
    return 2 * true_literal_counts >= plan.r


FAMILY = LocalFamily()
