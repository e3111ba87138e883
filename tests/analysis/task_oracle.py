"""Small random episodes of every Boolean family, labelled by all their tasks straight from the definitions."""

import random
from itertools import product
from typing import NamedTuple

import ctxverify as cv

BOOLEAN_FAMILIES = ("bp", "ld", "local", "conjunction", "disjunction")


class LabelledEpisode(NamedTuple):
    context: object
    labels_by_task: dict

    def list_fitting_tasks(self, prefix_length):
        prefix = self.context.y[:prefix_length].tolist()
        return [task for task, labels in self.labels_by_task.items() if labels[:prefix_length] == prefix]

    def list_feasible_labels(self, position):
        return sorted({self.labels_by_task[task][position] for task in self.list_fitting_tasks(position)})


def compute_label(family, example, task):
    if family == "bp":
        return sum(sign * entry for sign, entry in zip(task, example, strict=True)) >= 0
    if family == "ld":
        return any(sign == entry for sign, entry in zip(task, example, strict=True))
    if family == "local":
        support, table = example
        return table[sum(task[bit] << position for position, bit in enumerate(support))] == "1"
    literal_values = [entry == 1 for entry in example] + [entry != 1 for entry in example]
    included = [value for value, is_included in zip(literal_values, task, strict=True) if is_included]
    return all(included) if family == "conjunction" else any(included)


def iterate_episodes(family):
    """Every n from 0, with empty, clean and noisy labels. Supports have any size, so there are ties and zero inputs."""
    has_literals = family in ("conjunction", "disjunction")
    for seed, (n, m, flip_rate) in enumerate(product((0, 1, 2, 3, 4 if has_literals else 7), (0, 1, 9), (0, 0.25))):
        rng = random.Random(seed)
        tasks = list(product((-1, 1) if family in ("bp", "ld") else (0, 1), repeat=2 * n if has_literals else n))
        if family == "local":
            supports = [rng.sample(range(n), rng.randint(0, min(n, 4))) for _ in range(m)]
            examples = [(support, "".join(rng.choices("01", k=1 << len(support)))) for support in supports]
        else:
            values = (rng.choice((0, -1)), 1) if has_literals else (-1, 0, 1)
            examples = [rng.choices(values, k=n) for _ in range(m)]
        labels_by_task = {task: [int(compute_label(family, example, task)) for example in examples] for task in tasks}
        # Most sets of literals are constant, so each distinct labelling gets the same chance.
        clean_labels = rng.choice(sorted(set(map(tuple, labels_by_task.values()))))
        y = [label ^ (rng.random() < flip_rate) for label in clean_labels]
        if family == "local":
            context = cv.LocalContext(n, supports, [table for _, table in examples], y)
        else:
            context = cv.HalfspaceContext(examples, y, family, n=n)
        yield LabelledEpisode(context, labels_by_task)
