"""What is known about the next label after each prefix of the examples."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple, Self

type PrefixStatus = Literal["forced", "open", "undecided", "contradictory"]


class LabelVerdict(NamedTuple):
    """The status of a label given the earlier examples, and the label itself if the status is "forced"."""

    status: PrefixStatus
    label: int | None = None


@dataclass
class PrefixFeasibility:
    """Which prefixes some task fits, with the observed label at their end and with the opposite one.

    Attributes
    ----------
    is_flip_feasible : list of bool or None
        Entry i: whether a task fits examples 0..i-1 and gives example i the opposite label. None if that is not known.
    fitted_length : int
        Some task is known to fit this many leading examples.
    refuted_length : int or None
        No task fits this many leading examples. None if no prefix has been refuted.
    """

    is_flip_feasible: list[bool | None]
    fitted_length: int = 0
    refuted_length: int | None = None

    @classmethod
    def from_counts(cls, counts: list[int]) -> Self:
        """Return what follows from the m + 1 numbers of tasks that fit each prefix."""
        is_flip_feasible: list[bool | None] = [before > after for before, after in pairwise(counts)]
        if counts[-1]:
            return cls(is_flip_feasible, len(counts) - 1)
        refuted_length = counts.index(0)
        return cls(is_flip_feasible, refuted_length - 1, refuted_length)

    @property
    def is_realizable(self) -> bool | None:
        """Whether some task fits all examples, or None if that is not known."""
        if self.refuted_length is not None:
            return False
        return True if self.fitted_length == len(self.is_flip_feasible) else None

    @property
    def is_complete(self) -> bool:
        """Whether no verdict is "undecided"."""
        if self.refuted_length is None:
            return self.is_realizable is True and None not in self.is_flip_feasible
        return self.refuted_length == self.fitted_length + 1 and None not in self.is_flip_feasible[: self.fitted_length]

    def list_verdicts(self, labels: list[int]) -> list[LabelVerdict]:
        """Return the verdict on each example, given the observed `labels`."""
        verdicts = []
        forced = LabelVerdict("forced", 0), LabelVerdict("forced", 1)
        open_, undecided, contradictory = LabelVerdict("open"), LabelVerdict("undecided"), LabelVerdict("contradictory")
        for index, (label, is_flip_feasible) in enumerate(zip(labels, self.is_flip_feasible, strict=True)):
            if index < self.fitted_length:
                verdicts.append(undecided if is_flip_feasible is None else open_ if is_flip_feasible else forced[label])
            elif self.refuted_length is not None and index >= self.refuted_length:
                verdicts.append(contradictory)
            elif index == self.fitted_length and index + 1 == self.refuted_length:
                verdicts.append(forced[1 - label])
            else:
                verdicts.append(undecided)
        return verdicts
