"""Learner `l1` of thm:regression(b): least absolute deviations, then the best threshold."""

import numpy as np
from flint import fmpq

from ctxverify.certificates.learning import L1OptimalCertificate
from ctxverify.contexts.base import Context
from ctxverify.contexts.local import expand_for_learner
from ctxverify.learners.fit import Fit
from ctxverify.learners.registry import Learner
from ctxverify.linalg.product import multiply_vector
from ctxverify.linalg.rationals import rational_to_json, to_fraction
from ctxverify.linalg.vector import Array, Vector, downcast_to_int64
from ctxverify.lp.least_absolute_deviations import solve_least_absolute_deviations
from ctxverify.predictors.local import LocalPredictor


def find_best_threshold(scores: Vector, y: Array) -> fmpq:
    """Return the threshold with the fewest errors among 0, 1 and the scores between them.

    Ties go to the one nearest 1/2, and then to the lower.
    """
    denominator = scores.denominator
    values = downcast_to_int64(np.append(scores.numerators, denominator))
    numerators = values[:-1]
    candidates = np.unique(np.append(values[(values >= 0) & (values <= denominator)], 0))
    positives, negatives = np.sort(numerators[y == 1]), np.sort(numerators[y == 0])
    error_counts = np.searchsorted(positives, candidates) + len(negatives) - np.searchsorted(negatives, candidates)
    best = candidates[error_counts == error_counts.min()].tolist()
    return fmpq(min(best, key=lambda numerator: abs(2 * numerator - denominator)), denominator)


def learn_l1(context: Context) -> Fit:
    context = expand_for_learner(context, "l1")
    features = context.features
    scaled_weights, dual = solve_least_absolute_deviations(features.matrix, context.y)
    threshold = find_best_threshold(multiply_vector(features.matrix, scaled_weights), context.y)
    predictor = LocalPredictor.from_vector(features.sets, scaled_weights * features.scale, threshold)
    errors = predictor.evaluate(context).find_errors(context.y)
    loss = dual.dot(Vector.from_array(context.y))
    certificate = L1OptimalCertificate(context, predictor, tuple(errors), rational_to_json(loss), dual)
    return Fit("optimal", certificate, predictor, errors, loss=to_fraction(loss))


LEARNER = Learner("l1", learn_l1, uses_local_form=True, is_agnostic=True)
