"""The assumptions that a bound lists."""

from ctxverify.bounds.classes import HypothesisClass

FIXED_FEATURES = (
    "The features were not learned, selected or tuned on these examples. The inputs of a network's last layer are "
    "learned features: if the network was trained on these examples, only a hold-out bound is valid."
)
INDEPENDENT = "The examples are independent, and come from the same task and distribution as the queries."
REALIZABLE = "Some predictor of the class gives every label, with no noise. A consistent context does not show this."
FITS_CONTEXT = "The predictor gets every example of the context right."
MINIMAL_ERRORS = "The predictor misses no more of the context than any task does, as is true of l1."
IS_TASK = "The predictor is exactly one of the hidden tasks."
HOLDOUT_ASSUMPTIONS = (
    INDEPENDENT,
    "δ, the number of held-out examples and the use of this bound were fixed before they were seen.",
    "The held-out examples had no part in making or choosing the predictor, and are used once.",
)


def list_class_assumptions(hypothesis_class: HypothesisClass) -> tuple[str, ...]:
    """Return what every bound from the training examples assumes."""
    fixed_class = f"δ, m and the class ({hypothesis_class.description}) were fixed before the examples were seen."
    return INDEPENDENT, fixed_class, FIXED_FEATURES
