"""What ctxverify computes, as plain Python values to set beside the definitions."""

from fractions import Fraction

import ctxverify as cv


def get_program_rows(family, inputs, y):
    """The constraints that `lp` solves, as pairs (a, b) that mean ⟨a,v⟩ ≥ b."""
    matrix, rhs = cv.HalfspaceContext(inputs, y, family).build_inequalities()
    return list(zip(matrix.to_sparse().to_array().tolist(), rhs.tolist(), strict=True))


def get_scores_and_predictions(family, v, inputs):
    predictor = cv.HalfspacePredictor(v, family)
    return list(zip(predictor.scores(inputs), predictor.predict(inputs).tolist(), strict=True))


def build_local_context(n_bits, inputs, y=None):
    supports, tables = map(list, zip(*inputs, strict=True))
    return cv.LocalContext(n_bits, supports, tables, y or [0] * len(inputs))


def get_psi_rows(n_bits, inputs):
    """Ψ of each input as the learners get it, with its stored entries only."""
    features = build_local_context(n_bits, inputs).features
    rows = features.matrix.to_row_mappings()
    return [{features.sets[j]: Fraction(int(entry), features.scale) for j, entry in row.items()} for row in rows]
