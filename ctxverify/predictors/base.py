"""The interface of a predictor: exact labels, ties and scores. It need not be linear."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from ctxverify._util.immutable import Immutable
from ctxverify.contexts.base import Context
from ctxverify.contexts.decimal_ambiguity import run_with_ambiguity_check
from ctxverify.contexts.names import ColumnNames
from ctxverify.linalg.vector import Array

type Score = Fraction | tuple[Fraction, ...]


class Scores(Protocol):
    """One exact score for each example, or for an argmax one for each example and class."""

    def to_fractions(self) -> tuple[Score, ...]: ...

    def to_json(self) -> list[Any]: ...


class Evaluation(ABC):
    """A predictor applied to the inputs of one context."""

    @abstractmethod
    def predict_labels(self) -> Array:
        """Return the exact label of each example."""

    @abstractmethod
    def find_ties(self) -> list[int]:
        """Return the examples whose label the tie rule decides."""

    @abstractmethod
    def compute_scores(self, rows: Array | None = None) -> Scores:
        """Return the exact scores of these examples, by default of all."""

    @abstractmethod
    def compute_margins(self, y: Array) -> tuple[Fraction | None, ...]:
        """Return by how much each example's label in `y` outscores the best other one, or None if either is absent."""

    @abstractmethod
    def is_robust_to_rounding(self) -> bool:
        """Return True only if no label changes when each input and parameter moves by a float64 rounding error."""

    def find_errors(self, y: Array) -> list[int]:
        return np.flatnonzero(self.predict_labels() != y).tolist()


class Queries(NamedTuple):
    """Inputs to be labelled, as a context with arbitrary labels, and whether the user gave a single input."""

    context: Context
    is_single: bool


class Predictor(Immutable, ABC):
    """An immutable rule that labels inputs in exact arithmetic.

    `learn`, `repair`, `certify` and `read_predictor` give one. Make one with `HalfspacePredictor`, `LocalPredictor` or
    `NetworkPredictor`.

    Attributes
    ----------
    family : str
        The family whose features and offsets it uses, or "network".
    precision : str or None
        The floating-point format that its weights were given in, or None if they were exact.
    columns : tuple of str or None
        The names of its input columns. Data with column names is matched to them by name.

    Examples
    --------
    >>> import ctxverify as cv
    >>> isinstance(cv.HalfspacePredictor([1, -1], family="bp"), cv.Predictor)
    True
    """

    family: str
    precision: str | None
    columns: ColumnNames | None = None
    # Set by a file reader that parsed decimals as doubles. It returns the predictor with them parsed exactly.
    decimal_reader: Callable[[None], Self] | None = None

    def predict(self, *inputs: Any) -> Any:
        """Return exact labels.

        Parameters
        ----------
        *inputs
            A context, one input x, or rows of them. For a local predictor: a context, supports and tables, or one
            support and its table.

        Returns
        -------
        int, str or numpy.ndarray
            One label for a single input, and otherwise an array.

        Raises
        ------
        InputError
            If the inputs do not suit the predictor, or a label depends on how a file's decimals are read.

        Examples
        --------
        >>> import ctxverify as cv
        >>> cv.HalfspacePredictor([1, -1], family="bp").predict([0, 1])
        0
        """
        context, is_single = self._convert_to_queries(inputs)
        labels = self.evaluate_unambiguously(context).predict_labels()
        labels = labels if labels.dtype == object else labels.astype(np.int64)
        return labels.item(0) if is_single else labels

    def scores(self, *inputs: Any) -> Any:
        """Return the exact scores that `predict` compares with the threshold.

        Parameters
        ----------
        *inputs
            As in `predict`.

        Returns
        -------
        Fraction or tuple of Fraction
            A Fraction for a single input, and otherwise a tuple. A network with several outputs gives a tuple of
            them in place of each Fraction.

        Raises
        ------
        InputError
            If the inputs do not suit the predictor.

        Examples
        --------
        >>> import ctxverify as cv
        >>> cv.HalfspacePredictor([1, "-1/3"], family="bp").scores([1, 1])
        Fraction(2, 3)
        """
        context, is_single = self._convert_to_queries(inputs)
        scores = self.evaluate(context).compute_scores().to_fractions()
        return scores[0] if is_single else scores

    def evaluate_unambiguously(self, context: Context) -> Evaluation:
        """Return `evaluate(context)`, or raise InputError if a label depends on how decimals are read."""
        return run_with_ambiguity_check(
            type(self).evaluate,
            lambda evaluation: evaluation.predict_labels().tolist(),
            self,
            context,
            is_robust=lambda evaluation: evaluation.is_robust_to_rounding(),
        )

    @abstractmethod
    def evaluate(self, context: Context) -> Evaluation:
        """Apply the predictor to the inputs of `context`, matching columns by name."""

    @abstractmethod
    def align_to(self, context: Context) -> Self:
        """Return this predictor with its weights in the order of the context's columns, if both have names."""

    @abstractmethod
    def coerce_context(self, context: Context) -> Context:
        """Return the context in the form that this predictor applies to, or raise InputError if there is none."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """Return the predictor as a certificate holds it."""

    @abstractmethod
    def _parse_queries(self, *inputs: Any) -> Queries:
        """Parse the arguments of `predict`, if they are not a context."""

    def _convert_to_queries(self, inputs: tuple[Any, ...]) -> Queries:
        if inputs and isinstance(inputs[0], Context):
            return Queries(inputs[0], is_single=False)
        return self._parse_queries(*inputs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Predictor) and self.to_json() == other.to_json()
