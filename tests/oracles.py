"""Expected values from the definitions, brute force and z3. Nothing here imports ctxverify."""

from fractions import Fraction
from itertools import combinations, product

import z3


def to_z3_real(value):
    return z3.RealVal(str(Fraction(value)))


def build_linear_form(row, variables):
    return z3.Sum([to_z3_real(0)] + [to_z3_real(a) * v for a, v in zip(row, variables, strict=True)])


def is_satisfiable(constraints):
    solver = z3.SimpleSolver()
    solver.add(constraints)
    answer = solver.check()
    assert answer != z3.unknown
    return answer == z3.sat


def create_variables(n):
    return [z3.Real(f"v{j}") for j in range(n)]


def compute_dot_product(row, weights):
    return sum(Fraction(a) * Fraction(w) for a, w in zip(row, weights, strict=True))


def compute_offset(family, row):
    return sum(map(bool, row)) - 2 if family == "ld" else 0


def compute_score(family, row, weights, bias=0):
    return compute_dot_product(row, weights) + compute_offset(family, row) + Fraction(bias)


def compute_task_label(family, row, sigma):
    agreeing = sum(a == s for a, s in zip(row, sigma, strict=True))
    return int(agreeing >= 1 if family == "ld" else compute_dot_product(row, sigma) >= 0)


def is_program_feasible(family, n, x, y, *, box=False, strict=False):
    """The program of learner lp. With `strict` a negative example need only score below 0."""
    v, bias = create_variables(n), z3.Real("bias") if family == "affine" else to_z3_real(0)
    scores = [build_linear_form(row, v) + compute_offset(family, row) + bias for row in x]
    rows = [s >= 0 if label else s < 0 if strict else s <= -1 for s, label in zip(scores, y, strict=True)]
    return is_satisfiable(rows + [z3.And(w >= -1, w <= 1) for w in v if box])


def build_lp_constraints(v, A_ub, b_ub, A_eq, b_eq, bounds):
    rows = [build_linear_form(row, v) <= to_z3_real(b) for row, b in zip(A_ub, b_ub, strict=True)]
    rows += [build_linear_form(row, v) == to_z3_real(b) for row, b in zip(A_eq, b_eq, strict=True)]
    rows += [w >= to_z3_real(low) for w, (low, _) in zip(v, bounds, strict=True) if low is not None]
    return rows + [w <= to_z3_real(high) for w, (_, high) in zip(v, bounds, strict=True) if high is not None]


def find_optimum(objective, constraints):
    """infeasible, unbounded, or the least value."""
    if not is_satisfiable(constraints):
        return "infeasible"
    solver = z3.Optimize()
    solver.add(constraints)
    handle = solver.minimize(objective)
    assert solver.check() == z3.sat
    infinite, value, _ = handle.lower_values()
    return "unbounded" if Fraction(str(infinite)) else Fraction(value.as_string())


def find_lp_optimum(c, *rest):
    v = create_variables(len(c))
    return find_optimum(build_linear_form(c, v), build_lp_constraints(v, *rest))


def compute_local_label(support, table, w):
    return int(table[sum(w[bit] << j for j, bit in enumerate(support))])


def compute_psi(support, table):
    """The nonzero coefficients, each by its defining sum."""
    result = {}
    for size in range(len(support) + 1):
        for members in combinations(sorted(support), size):
            signs = [(-1) ** sum(k >> support.index(bit) & 1 for bit in members) for k in range(len(table))]
            result[members] = Fraction(sum(int(f) * sign for f, sign in zip(table, signs, strict=True)), len(table))
    return {members: value for members, value in result.items() if value}


def compute_local_scores(supports, tables):
    """z3 expressions for ⟨v, Ψ(x_i)⟩."""
    rows = [compute_psi(support, table) for support, table in zip(supports, tables, strict=True)]
    return [build_linear_form(row.values(), [z3.Real(f"T{members}") for members in row]) for row in rows]


def are_equations_solvable(supports, tables, y):
    return is_satisfiable([z == label for z, label in zip(compute_local_scores(supports, tables), y, strict=True)])


def find_least_l1_loss(supports, tables, y):
    gaps = create_variables(len(y))
    rows = zip(gaps, compute_local_scores(supports, tables), y, strict=True)
    return find_optimum(
        build_linear_form([1] * len(y), gaps), [z3.And(gap >= z - label, gap >= label - z) for gap, z, label in rows]
    )


def count_fewest_errors(n_bits, supports, tables, y):
    examples = list(zip(supports, tables, y, strict=True))
    return min(
        sum(compute_local_label(s, t, w) != label for s, t, label in examples) for w in product((0, 1), repeat=n_bits)
    )
