"""How a network turns its scores into a class: by argmax, or by a threshold on a single score."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from ctxverify.contexts.multiclass import Label
from ctxverify.linalg.rationals import rational_to_json, round_to_float
from ctxverify.linalg.vector import Array


class Choices(NamedTuple):
    """For each example, the index of the chosen class, and whether the tie rule chose it."""

    indices: Array
    is_tie: Array


@dataclass(frozen=True)
class Decision(ABC):
    """Gives each of `classes` a score and chooses the highest. A tie goes to the first, or with `prefers_last` not."""

    classes: tuple[Label, ...]
    prefers_last: bool

    @abstractmethod
    def compute_class_scores(self, scores: Array) -> Array:
        """Return one column for each class, from the network's exact or float64 outputs."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]: ...

    def choose_exactly(self, scores: Array) -> Choices:
        class_scores = self.compute_class_scores(scores)
        is_highest = class_scores == class_scores.max(axis=1, keepdims=True)
        last_indices = len(self.classes) - 1 - is_highest[:, ::-1].argmax(axis=1)
        return Choices(last_indices if self.prefers_last else is_highest.argmax(axis=1), is_highest.sum(axis=1) > 1)


@dataclass(frozen=True)
class Argmax(Decision):
    """One output for each class."""

    def compute_class_scores(self, scores: Array) -> Array:
        return scores

    def to_json(self) -> dict[str, Any]:
        return {"type": "argmax", "ties": "last" if self.prefers_last else "first", "classes": list(self.classes)}


@dataclass(frozen=True)
class Threshold(Decision):
    """One output, which is the score of the second class. The first class scores `threshold`."""

    threshold: fmpq

    def compute_class_scores(self, scores: Array) -> Array:
        threshold = self.threshold
        value = threshold if scores.dtype == object else round_to_float(int(threshold.p), int(threshold.q))
        return np.hstack([np.full(scores.shape, value), scores])

    def to_json(self) -> dict[str, Any]:
        return {
            "type": "threshold",
            "threshold": rational_to_json(self.threshold),
            "strict": not self.prefers_last,
            "classes": list(self.classes),
        }
