"""The size of a hypothesis class, as the bounds measure it.

Families and learners are imported on use, so that a bound from a VC dimension alone does not load numpy.
"""

from dataclasses import dataclass

from ctxverify.bounds.arguments import parse_dimension
from ctxverify.errors import InputError
from ctxverify.families.registry import HALFSPACE_FAMILY_NAMES, get_family, get_halfspace_family
from ctxverify.learners.registry import get_learner
from ctxverify.linalg.rationals import parse_integer


@dataclass(frozen=True)
class HypothesisClass:
    """A set of predictors.

    Attributes
    ----------
    description
        How the assumptions of a bound name the class.
    vc_dimension
        The least known upper bound on its VC dimension.
    paper_dimension
        The upper bound that proofs/proofs.tex states.
    task_bits
        The class contains the at most 2^`task_bits` tasks of a family. None if the tasks are infinitely many.
    """

    description: str
    vc_dimension: int
    paper_dimension: int
    task_bits: int | None = None


def build_generic_class(vc_dimension: int) -> HypothesisClass:
    d = parse_dimension(vc_dimension)
    return HypothesisClass(f"any class of VC dimension at most {d:,}", d, d)


def build_halfspace_class(family: str, n: int, has_free_threshold: bool = False) -> HypothesisClass:
    """With no bias and the threshold 0, the VC dimension is at most n: see "Slack" in proofs/proofs.tex."""
    from ctxverify.families.literals import LiteralSetFamily

    definition, n = get_halfspace_family(family), parse_dimension(n, "n")
    bits_per_column = 2 if isinstance(definition, LiteralSetFamily) else 1
    task_bits = bits_per_column * n if definition.has_hidden_bits else None
    if definition.has_bias:
        return HypothesisClass(f"affine halfspaces on {n:,} features", n + 1, n + 1, task_bits)
    threshold = "any threshold" if has_free_threshold else "threshold 0"
    description = f"{definition.name} predictors with {n:,} weights and {threshold}"
    return HypothesisClass(description, n + has_free_threshold, n + 1, task_bits)


def build_local_class(n_bits: int, kappa: int) -> HypothesisClass:
    """A threshold on D = S_κ(N) features has VC dimension D + 1."""
    n_bits, kappa = parse_dimension(n_bits, "n"), parse_integer(kappa, "kappa")
    subset_count = feature_count = 1
    for size in range(min(kappa, n_bits)):
        subset_count = subset_count * (n_bits - size) // (size + 1)
        feature_count = parse_dimension(feature_count + subset_count, "the number of features")
    description = f"local predictors on {n_bits:,} bits, for inputs of at most κ = {kappa:,} bits"
    return HypothesisClass(description, feature_count + 1, feature_count + 1, n_bits)


def get_hypothesis_class(learner: str | None, family: str, n: int, kappa: int | None) -> HypothesisClass:
    """Return the class from which `learner`, by default the family's, selects its predictor."""
    definition = get_family(family)
    algorithm = get_learner(learner or definition.default_learner)
    if definition.name in HALFSPACE_FAMILY_NAMES and not algorithm.uses_local_form:
        return build_halfspace_class(definition.name, n)
    if definition.local_kind is None or not (algorithm.uses_local_form or algorithm.is_proper):
        raise InputError(f"learner {algorithm.name} does not apply to the {definition.name} family")
    if kappa is None:
        raise InputError("local predictors need --kappa (kappa= in Python), the most bits or nonzeros in an input")
    return build_local_class(n, kappa)
