"""The definitions of proofs/proofs.tex that tests/oracles.py lacks. Nothing here imports ctxverify."""

from itertools import combinations, product
from math import comb

import oracles
from flint import fmpq, fmpq_mat

FAMILIES = ("bp", "ld")


def count_nonzeros(x):
    """r"""
    return sum(entry != 0 for entry in x)


def count_agreements(sigma, x):
    """t"""
    return sum(a == b for a, b in zip(sigma, x, strict=True))


def compute_labels(family, sigma, inputs):
    """h_σ at each input."""
    return [oracles.compute_task_label(family, x, sigma) for x in inputs]


def satisfies_constraint(score, label, negative_bound=-1):
    """One constraint of the program."""
    return score >= 0 if label else score <= negative_bound


def sum_binomials(d, m):
    """S_d(m)"""
    return sum(comb(m, j) for j in range(d + 1))


def list_subsets(positions):
    return [members for size in range(len(positions) + 1) for members in combinations(sorted(positions), size)]


def compute_chi(members, bits):
    """χ_T, for bits indexed by position."""
    return (-1) ** sum(bits[position] for position in members)


def compute_inner_product(v, features):
    """⟨v,Ψ⟩, for vectors that map sets to numbers and leave out zeros."""
    return sum(v.get(members, 0) * value for members, value in features.items())


def compute_fitted_values(v, inputs):
    """The z_i."""
    return [compute_inner_product(v, oracles.compute_psi(*x)) for x in inputs]


def compute_loss(z, y):
    return sum(abs(value - label) for value, label in zip(z, y, strict=True))


def count_errors(z, theta, y):
    """M(θ)"""
    return sum((value >= theta) != label for value, label in zip(z, y, strict=True))


def count_task_errors(w, inputs, y):
    return sum(oracles.compute_local_label(*x, w) != label for x, label in zip(inputs, y, strict=True))


def find_impossible_labelling(rows, offsets):
    """A labelling that 1[⟨v,row⟩ + offset ≥ 0] gives for no real v, or None if the rows are shattered.

    A relation among the rows is a Farkas vector for one labelling, as under "Slack". z3 confirms the result.
    """
    columns = fmpq_mat([[fmpq(*entry.as_integer_ratio()) for entry in column] for column in zip(*rows, strict=True)])
    relations, count = columns.numer_denom()[0].nullspace()
    candidates = product((0, 1), repeat=len(rows))
    if count:
        relation = [int(relations[i, 0]) for i in range(len(rows))]
        constant = oracles.compute_dot_product(relation, offsets)
        sign = -1 if constant < 0 or (constant == 0 and max(relation) <= 0) else 1
        candidates = [[int(sign * a <= 0) for a in relation]]
    v = oracles.create_variables(len(rows[0]))
    scores = [oracles.build_linear_form(row, v) + offset for row, offset in zip(rows, offsets, strict=True)]
    for y in candidates:
        if not oracles.is_satisfiable([s >= 0 if label else s < 0 for s, label in zip(scores, y, strict=True)]):
            return list(y)
    return None
