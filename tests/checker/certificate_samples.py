"""Small certificates of every claim and family, from seeded random problems.

Those of ctxverify/1 were written by ctxverify 0.1.0, and the others come from brute force.
"""

import json
import random
from collections import defaultdict
from fractions import Fraction
from functools import cache
from pathlib import Path

from certificate_builders import make_certificate, make_context, make_local_context, make_network, make_predictor
from claim_oracle import append_query, find_errors, list_fitting_tasks, run_network, select_examples
from hypothesis import settings

SAVED_DIRECTORY = Path(__file__).with_name("saved")
VERSION_1_SAMPLES = Path(__file__).with_name("version_1_samples.jsonl")
FAMILIES = ["bp", "ld", "affine", "local"]
CONTEXT_CLAIMS = ["consistent", "inconsistent", "unrealizable", "inseparable", "forced", "contradictory"]
ALGEBRA_CLAIMS = ["solution", "no-solution", "lp-optimal", "lp-infeasible", "lp-unbounded"]
VERSION_1_KINDS = [f"{claim} {family}" for claim in CONTEXT_CLAIMS for family in FAMILIES]
VERSION_1_KINDS += ["l1-optimal local", *ALGEBRA_CLAIMS]

BOOLEAN_FAMILIES = ["bp", "ld", "local", "conjunction", "disjunction"]
TASK_CLAIMS = ["task-fits", "no-task-fits", "task-count", "task-forced", "task-open"]
VERSION_2_KINDS = [f"{claim} {family}" for claim in TASK_CLAIMS for family in BOOLEAN_FAMILIES]
VERSION_2_KINDS += [f"{claim} affine" for claim in TASK_CLAIMS if claim != "task-count"]
VERSION_2_KINDS += ["consistent multiclass", "inconsistent multiclass", "inconsistent conjunction"]
KINDS = VERSION_1_KINDS + VERSION_2_KINDS


def load_saved(claim):
    return json.loads((SAVED_DIRECTORY / f"{claim}.json").read_text())


def get_samples(kind):
    """Return two certificates in the quick Hypothesis profile, and six in the thorough one."""
    count = 2 if settings().max_examples < 1000 else 6
    if kind in VERSION_2_KINDS:
        return [json.loads(_generate_version_2_text(kind, index)) for index in range(count)]
    return [json.loads(text) for text in _load_version_1_texts()[kind][:count]]


@cache
def _load_version_1_texts():
    texts_by_kind = defaultdict(list)
    for text in VERSION_1_SAMPLES.read_text().splitlines():
        certificate = json.loads(text)
        texts_by_kind[f"{certificate['claim']} {certificate['context'].get('family', '')}".strip()].append(text)
    return texts_by_kind


def draw_numbers(rng, count):
    return [rng.choice([0, 0, 1, -1, 2, -3, Fraction(1, 2), Fraction(-2, 3)]) for _ in range(count)]


def draw_json_numbers(rng, count):
    return [value if isinstance(value, int) else str(value) for value in draw_numbers(rng, count)]


def draw_context(rng, family, n, m):
    y = rng.choices([0, 1], k=m)
    if family == "local":
        supports = [rng.sample(range(n), rng.randint(0, min(n, 3))) for _ in y]
        return make_local_context(supports, ["".join(rng.choices("01", k=1 << len(s))) for s in supports], y, n)
    if family in ("affine", "multiclass"):
        return make_context(family, [draw_json_numbers(rng, n) for _ in y], y, n)
    alphabet = [-1, 0, 1] if family in ("bp", "ld") else rng.choice([[0, 1], [-1, 1]])
    return make_context(family, [rng.choices(alphabet, k=n) for _ in y], y, n)


def draw_network(rng, n, layer_types):
    layers, width = [], n
    for layer_type in layer_types:
        layer = {"type": layer_type}
        if layer_type == "affine":
            layer["weights"] = [draw_json_numbers(rng, width) for _ in range(rng.randint(1, 3))]
            width = len(layer["weights"])
            layer["bias"] = draw_json_numbers(rng, width)
        elif layer_type == "featurewise":
            layer |= {"scale": draw_json_numbers(rng, width), "shift": draw_json_numbers(rng, width)}
        elif layer_type == "leaky-relu":
            layer["slope"] = draw_json_numbers(rng, 1)[0]
        layers.append(layer)
    labels = rng.sample([0, 1, 7, "1", "cat"], max(width, 2))
    network = make_network(n, layers, labels[:width], rng.choice(["first", "last"]))
    if width == 1:
        rule = {"threshold": draw_json_numbers(rng, 1)[0], "strict": rng.random() < 0.5}
        network["output"] = {"type": "threshold", "classes": labels, **rule}
    return network


@cache
def _generate_version_2_text(kind, index):
    claim, family = kind.split()
    rng = random.Random(f"{kind} {index}")
    for _ in range(10_000):
        if claim in ("consistent", "inconsistent"):
            certificate = _draw_predictor_certificate(rng, family, claim)
        elif family == "affine":
            certificate = _draw_affine_task_certificate(rng, claim, index)
        else:
            certificate = _draw_boolean_task_certificate(rng, family, claim, index)
        if certificate:
            return json.dumps(certificate)
    raise RuntimeError(f"no random problem gave a certificate of kind={kind!r}")


def _draw_predictor_certificate(rng, family, claim):
    context = draw_context(rng, family, 2, 3) | {"columns": ["a", "b"]}
    predictor = make_predictor("affine", draw_json_numbers(rng, 2))
    if family == "multiclass":
        predictor = draw_network(rng, 2, ["featurewise", "affine", rng.choice(["relu", "leaky-relu"]), "affine"])
        context["y"] = [run_network(predictor, row) for row in context["x"]]
    if claim == "consistent":
        return len(set(context["y"])) > 1 and make_certificate(claim, context, predictor=predictor)
    context["y"][1] = 0
    errors = find_errors(context, predictor)
    return errors and make_certificate(claim, context, predictor=predictor, errors=errors)


def _draw_affine_task_certificate(rng, claim, index):
    """Restate a certificate of ctxverify/1. The affine family has no relaxation gap."""
    old_claim = {"task-fits": "forced", "no-task-fits": "unrealizable", "task-forced": "forced"}.get(claim)
    if old_claim is None:
        context, query = draw_context(rng, "affine", 2, 2), draw_context(rng, "affine", 2, 1)
        tasks = [make_predictor("affine", draw_json_numbers(rng, 2)) for _ in range(2)]
        is_open = not any(find_errors(append_query(context, query, label), tasks[label]) for label in (0, 1))
        return is_open and make_certificate(claim, context, query=query, tasks=tasks)
    old = get_samples(f"{old_claim} affine")[index]
    if claim == "task-fits":
        return make_certificate(claim, old["context"], task=old["witness"])
    fields = {"query": old["query"], "task": old["witness"]} if claim == "task-forced" else {}
    refutation = {"method": "multipliers", "multipliers": old["multipliers"]}
    return make_certificate(claim, old["context"], **fields, refutation=refutation)


def _draw_boolean_task_certificate(rng, family, claim, index):
    entries_per_dimension = 2 if family in ("conjunction", "disjunction") else 1
    n = 2 if entries_per_dimension == 2 else 3
    m = rng.randint(2, 3)
    examples = draw_context(rng, family, n, m + 1)
    context, query = select_examples(examples, range(m)), select_examples(examples, [m])
    tasks = list_fitting_tasks(context)
    tasks_by_label = [list_fitting_tasks(append_query(context, query, label)) for label in (0, 1)]
    match claim:
        case "task-fits" if tasks:
            return make_certificate(claim, context, task=rng.choice(tasks))
        case "task-count" if tasks:
            return make_certificate(claim, context, count=len(tasks))
        case "task-open" if all(tasks_by_label):
            return make_certificate(claim, context, query=query, tasks=list(map(rng.choice, tasks_by_label)))
        case "no-task-fits" if not tasks:
            return make_certificate(claim, context, refutation=_make_refutation(index, n * entries_per_dimension, m))
        case "task-forced" if tasks and not tasks_by_label[1 - query["y"][0]]:
            refutation = _make_refutation(index, n * entries_per_dimension, m + 1)
            return make_certificate(claim, context, query=query, task=rng.choice(tasks), refutation=refutation)
    return None


def _make_refutation(index, variable_count, example_count):
    """Return a refutation that is valid for any unsatisfiable examples, by each method in turn."""
    if index % 2:
        return {"method": "enumeration", "examples": list(reversed(range(example_count)))}

    def list_clauses(prefix):
        """The tree of all assignments to all variables but the last, in post-order."""
        variable = len(prefix) + 1
        if variable == variable_count:
            return [prefix]
        return [*list_clauses([*prefix, variable]), *list_clauses([*prefix, -variable])[:-1], prefix]

    return {"method": "rup", "clauses": list_clauses([])}
