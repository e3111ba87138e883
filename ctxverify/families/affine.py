"""Family `affine`: any rational inputs, labelled by any halfspace with a bias."""

import numpy as np

from ctxverify.errors import InputError
from ctxverify.families.base import Sample, SamplingPlan
from ctxverify.families.halfspace import HalfspaceFamily
from ctxverify.linalg.matrix import Dense


class AffineFamily(HalfspaceFamily):
    name = "affine"
    task_description = "hyperplane"
    task_values = None
    has_bias = True
    has_real_inputs = True

    def validate_plan(self, plan: SamplingPlan) -> None:
        if plan.r != plan.n:
            raise InputError(f"r={plan.r} does not apply to the affine family, whose inputs are dense")
        super().validate_plan(plan)

    def sample(self, rng: np.random.Generator, plan: SamplingPlan) -> Sample:
        weights = rng.standard_normal(plan.n)
        inputs = Dense(rng.standard_normal((plan.example_count, plan.n)))
        return Sample(weights, inputs, self.compute_labels(weights, inputs))


FAMILY = AffineFamily()
