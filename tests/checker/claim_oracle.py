"""Whether the claim of a certificate is true, by definitions, brute force and z3. The proof is not consulted."""

import json
from fractions import Fraction
from functools import cache
from itertools import product

import oracles
import z3


def expand_row(row, width):
    return [Fraction(row.get(str(j), 0)) for j in range(width)] if isinstance(row, dict) else list(map(Fraction, row))


def memoize_by_json(function):
    """Most mutations leave the z3 query unchanged."""
    by_text = cache(lambda text: function(*json.loads(text)))
    return lambda *arguments: by_text(json.dumps(arguments))


def get_example_keys(context):
    return ["supports", "tables", "y"] if context["family"] == "local" else ["x", "y"]


def select_examples(context, rows):
    return context | {name: [context[name][i] for i in rows] for name in get_example_keys(context)}


def append_query(context, query, label):
    assert len(query["y"]) == 1
    return context | {name: context[name] + (query | {"y": [label]})[name] for name in get_example_keys(context)}


def compute_scores(context, predictor):
    if context["family"] == "local":
        v = {frozenset(bits): Fraction(weight) for bits, weight in predictor["weights"]}
        rows = [oracles.compute_psi(*pair) for pair in zip(context["supports"], context["tables"], strict=True)]
        return [sum(v.get(frozenset(members), 0) * value for members, value in row.items()) for row in rows]
    rows = [expand_row(row, context["n"]) for row in context["x"]]
    return [oracles.compute_score(predictor["family"], row, predictor["weights"], predictor["bias"]) for row in rows]


def is_above_threshold(score, rule):
    threshold = Fraction(rule["threshold"])
    return score > threshold or (score == threshold and not rule["strict"])


def run_network(network, row):
    """A forward pass on Fractions."""
    values = expand_row(row, network["n"])
    for layer in network["layers"]:
        match layer["type"]:
            case "affine":
                pairs = zip(layer["weights"], layer["bias"], strict=True)
                values = [
                    oracles.compute_dot_product(expand_row(weights, len(values)), values) + Fraction(bias)
                    for weights, bias in pairs
                ]
            case "featurewise":
                triples = zip(layer["scale"], values, layer["shift"], strict=True)
                values = [Fraction(scale) * value + Fraction(shift) for scale, value, shift in triples]
            case "relu":
                values = [max(value, 0) for value in values]
            case "leaky-relu":
                values = [max(value, 0) + Fraction(layer["slope"]) * min(value, 0) for value in values]
    output = network["output"]
    if output["type"] == "threshold":
        (score,) = values
        return output["classes"][is_above_threshold(score, output)]
    tie_sign = 1 if output["ties"] == "last" else -1
    return output["classes"][max(range(len(values)), key=lambda index: (values[index], tie_sign * index))]


def find_errors(context, predictor):
    if predictor["family"] == "network":
        predictions = [run_network(predictor, row) for row in context["x"]]
    else:
        predictions = [is_above_threshold(score, predictor) for score in compute_scores(context, predictor)]
    return [i for i, (label, y) in enumerate(zip(predictions, context["y"], strict=True)) if label != y]


def predict_task_labels(context, task):
    family = context["family"]
    if family == "local":
        return [
            oracles.compute_local_label(*pair, task)
            for pair in zip(context["supports"], context["tables"], strict=True)
        ]
    rows = [expand_row(row, context["n"]) for row in context["x"]]
    if family in ("bp", "ld"):
        return [oracles.compute_task_label(family, row, task) for row in rows]
    combine = {"conjunction": all, "disjunction": any}[family]
    literal_values = [[value == 1 for value in row] + [value != 1 for value in row] for row in rows]
    return [int(combine(value for value, bit in zip(row, task, strict=True) if bit)) for row in literal_values]


def list_all_tasks(context):
    match context["family"]:
        case "bp" | "ld":
            return list(map(list, product((-1, 1), repeat=context["n"])))
        case "local":
            return list(map(list, product((0, 1), repeat=context["n_bits"])))
        case "conjunction" | "disjunction":
            return list(map(list, product((0, 1), repeat=2 * context["n"])))


@memoize_by_json
def list_fitting_tasks(context):
    return [task for task in list_all_tasks(context) if predict_task_labels(context, task) == context["y"]]


def is_fitting_task(context, task):
    if context["family"] == "affine":
        return task["family"] == "affine" and not find_errors(context, task)
    return task in list_fitting_tasks(context)


def is_realizable(context):
    return (
        is_relaxation_feasible(context, False) if context["family"] == "affine" else bool(list_fitting_tasks(context))
    )


@memoize_by_json
def is_relaxation_feasible(context, box):
    if context["family"] == "local":
        return oracles.are_equations_solvable(context["supports"], context["tables"], context["y"])
    family, n = context["family"], context["n"]
    x = [expand_row(row, n) for row in context["x"]]
    return oracles.is_program_feasible(family, n, x, context["y"], box=box and family != "affine")


@memoize_by_json
def is_separable(context, rule):
    if context["family"] == "local":
        scores = oracles.compute_local_scores(context["supports"], context["tables"])
    else:
        family, v = rule["family"], oracles.create_variables(context["n"])
        bias = z3.Real("bias") if family == "affine" else oracles.to_z3_real(rule["bias"])
        rows = [expand_row(row, len(v)) for row in context["x"]]
        scores = [oracles.build_linear_form(row, v) + oracles.compute_offset(family, row) + bias for row in rows]
    threshold = oracles.to_z3_real(rule["threshold"])
    predictions = [z > threshold if rule["strict"] else z >= threshold for z in scores]
    return oracles.is_satisfiable([one if y else z3.Not(one) for one, y in zip(predictions, context["y"], strict=True)])


@memoize_by_json
def compute_optimum(context):
    n = len(context["c"])
    A_ub, A_eq = ([expand_row(row, n) for row in context[name]] for name in ("A_ub", "A_eq"))
    return oracles.find_lp_optimum(context["c"], A_ub, context["b_ub"], A_eq, context["b_eq"], context["bounds"])


compute_min_l1_loss = memoize_by_json(oracles.find_least_l1_loss)


def compute_residuals(matrix, x, rhs):
    return [
        oracles.compute_dot_product(expand_row(row, len(x)), x) - Fraction(b)
        for row, b in zip(matrix, rhs, strict=True)
    ]


def is_feasible_point(context, x):
    bounded_values = zip(map(Fraction, x), context["bounds"], strict=True)
    return (
        all(gap <= 0 for gap in compute_residuals(context["A_ub"], x, context["b_ub"]))
        and not any(compute_residuals(context["A_eq"], x, context["b_eq"]))
        and all(
            (low is None or Fraction(low) <= k) and (high is None or k <= Fraction(high))
            for k, (low, high) in bounded_values
        )
    )


def is_claim_true(certificate):
    """Requires a well-formed certificate with no packed values; on others it may raise."""
    context, predictor, x = certificate["context"], certificate.get("predictor"), certificate.get("x")
    match certificate["claim"]:
        case "consistent":
            return not find_errors(context, predictor)
        case "inconsistent":
            return find_errors(context, predictor) == certificate["errors"] != []
        case "unrealizable":
            used_indices = [i for i, u in enumerate(expand_row(certificate["multipliers"], len(context["y"]))) if u]
            return not is_relaxation_feasible(select_examples(context, used_indices), False)
        case "inseparable":
            return not is_separable(context, predictor | {"weights": None})
        case "l1-optimal":
            examples, loss = [context[name] for name in get_example_keys(context)], Fraction(certificate["loss"])
            return (
                sum(abs(z - y) for z, y in zip(compute_scores(context, predictor), context["y"], strict=True)) == loss
                and compute_min_l1_loss(*examples) == loss
                and find_errors(context, predictor) == certificate["errors"]
                and len(certificate["errors"]) <= loss <= oracles.count_fewest_errors(context["n_bits"], *examples)
            )
        case "forced":
            (label,) = certificate["query"]["y"]
            stated, other = (append_query(context, certificate["query"], y) for y in (label, 1 - label))
            return (
                is_relaxation_feasible(stated, True)
                and not is_relaxation_feasible(other, True)
                and not find_errors(stated, certificate["witness"])
            )
        case "contradictory":
            return not any(is_relaxation_feasible(append_query(context, certificate["query"], y), True) for y in (0, 1))
        case "solution":
            return len(x) == context["n"] and not any(compute_residuals(context["A"], x, context["b"]))
        case "no-solution":
            system = {"A_ub": [], "b_ub": [], "A_eq": context["A"], "b_eq": context["b"]}
            return (
                compute_optimum(system | {"c": [0] * context["n"], "bounds": [[None, None]] * context["n"]})
                == "infeasible"
            )
        case "lp-optimal":
            objective = Fraction(certificate["objective"])
            return is_feasible_point(context, x) and oracles.compute_dot_product(
                context["c"], x
            ) == objective == compute_optimum(context)
        case "lp-infeasible":
            return compute_optimum(context) == "infeasible"
        case "lp-unbounded":
            ray = certificate["ray"]
            distant_point = [Fraction(a) + 10**100 * Fraction(d) for a, d in zip(x, ray, strict=True)]
            is_descent_ray = (
                is_feasible_point(context, x)
                and is_feasible_point(context, distant_point)
                and oracles.compute_dot_product(context["c"], ray) < 0
            )
            return is_descent_ray and compute_optimum(context) == "unbounded"
        case "task-fits":
            return is_fitting_task(context, certificate["task"])
        case "no-task-fits":
            return not is_realizable(context)
        case "task-count":
            return Fraction(certificate["count"]) == len(list_fitting_tasks(context))
        case "task-forced":
            (label,) = certificate["query"]["y"]
            stated, other = (append_query(context, certificate["query"], y) for y in (label, 1 - label))
            return is_fitting_task(stated, certificate["task"]) and not is_realizable(other)
        case "task-open":
            cases = [append_query(context, certificate["query"], label) for label in (0, 1)]
            return all(is_fitting_task(case, task) for case, task in zip(cases, certificate["tasks"], strict=True))
    raise ValueError(f"unknown claim {certificate['claim']!r}")
