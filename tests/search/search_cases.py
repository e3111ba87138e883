"""Random search problems, and brute-force answers that share no code with the search."""

from itertools import product
from typing import NamedTuple

import numpy as np

from ctxverify.search.functions import TableFunctions, ThresholdFunctions

KINDS = ("majority", "clause", "threshold", "table")


class Case(NamedTuple):
    functions: object
    labels: np.ndarray


def make_case(seed, kind, bit_count, example_count, *, support_size=None, flip_rate=0.0):
    """Functions on `support_size` bits each, or on any number, labelled by a random task."""
    rng = np.random.default_rng(seed)
    max_size = min(bit_count, 7) if kind == "table" else bit_count
    sizes = rng.integers(0, max_size + 1, example_count)
    if support_size is not None:
        sizes[:] = support_size
    indptr = np.concatenate([[0], np.cumsum(sizes)])
    bits = np.array([bit for size in sizes for bit in rng.permutation(bit_count)[:size]], dtype=np.int64)
    if kind == "table":
        functions = TableFunctions(bit_count, indptr, bits, rng.integers(0, 2, (1 << sizes).sum(), dtype=np.uint8))
    else:
        thresholds = {"majority": (sizes + 1) // 2, "clause": np.ones_like(sizes)}.get(kind, rng.integers(0, sizes + 2))
        functions = ThresholdFunctions(bit_count, indptr, bits, rng.random(len(bits)) < 0.5, thresholds)
    clean_labels = evaluate_directly(functions, rng.integers(0, 2, (1, bit_count)))[0]
    return Case(functions, (clean_labels ^ (rng.random(example_count) < flip_rate)).astype(np.int8))


def iterate_small_cases(kind):
    """Sizes on both sides of the word and block boundaries, empty problems, and clean and contradictory labels."""
    sizes = product((0, 1, 2, 5, 6, 7, 10, 13), (0, 1, 9, 40), (0, 0.15))
    for seed, (bit_count, example_count, flip_rate) in enumerate(sizes):
        yield make_case(seed, kind, bit_count, example_count, flip_rate=flip_rate)


def evaluate_directly(functions, tasks):
    """The value of each function (columns) on each task (rows)."""
    values = np.zeros((len(tasks), len(functions)), dtype=np.int8)
    table_start = 0
    for row in range(len(functions)):
        entries = slice(functions.indptr[row], functions.indptr[row + 1])
        arguments = tasks[:, functions.bits[entries]]
        if isinstance(functions, TableFunctions):
            values[:, row] = functions.values[table_start + arguments @ 2 ** np.arange(arguments.shape[1])]
            table_start += 2 ** arguments.shape[1]
        else:
            values[:, row] = (arguments == functions.polarities[entries]).sum(axis=1) >= functions.thresholds[row]
    return values


def list_tasks(bit_count):
    return (np.arange(2**bit_count)[:, None] >> np.arange(bit_count) & 1).astype(np.int8)


def count_directly(functions, labels):
    """The number of tasks that fit each prefix."""
    tasks = list_tasks(functions.bit_count)
    counts = [len(tasks)]
    for row, label in enumerate(labels):
        tasks = tasks[evaluate_directly(functions.take(np.array([row])), tasks)[:, 0] == label]
        counts.append(len(tasks))
    return counts


def list_expected_verdicts(functions, labels):
    values = evaluate_directly(functions, list_tasks(functions.bit_count))
    verdicts = []
    for row, label in enumerate(labels):
        feasible = np.unique(values[:, row]).tolist()
        verdicts.append([("contradictory", None), ("forced", sum(feasible)), ("open", None)][len(feasible)])
        values = values[values[:, row] == label]
    return verdicts
