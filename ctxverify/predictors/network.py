"""Predictors made of affine maps and ReLUs, followed by an argmax or a threshold."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np

from ctxverify.contexts.base import Context
from ctxverify.contexts.halfspace import HalfspaceContext
from ctxverify.contexts.multiclass import Label, MulticlassContext, flatten_images, parse_class_labels
from ctxverify.contexts.names import match_columns, parse_column_names
from ctxverify.contexts.rows import parse_input_rows
from ctxverify.errors import InputError, quote_value
from ctxverify.linalg.display import format_brief
from ctxverify.linalg.inputs import as_matrix, get_precision, is_array_like
from ctxverify.linalg.matrix import Matrix, Sparse
from ctxverify.linalg.rationals import parse_integer, to_rational
from ctxverify.predictors.base import Predictor, Queries
from ctxverify.predictors.decisions import Argmax, Decision, Threshold
from ctxverify.predictors.enclosures import NetworkArithmetic
from ctxverify.predictors.formats import find_narrowest_precision
from ctxverify.predictors.layers import Affine, Layer, build_affine_layer, get_shape, parse_layer, take_network_inputs
from ctxverify.predictors.network_evaluation import NetworkEvaluation

type MatrixContext = HalfspaceContext | MulticlassContext

_NETWORK_FIELDS = ("family", "n", "layers", "output")
_FIELDS_BY_OUTPUT_TYPE = {"argmax": ("ties", "classes"), "threshold": ("threshold", "strict", "classes")}
_METADATA_ATTRIBUTES = {"arithmetic", "columns", "decimal_reader"}


class NetworkPredictor(Predictor):
    """A feed-forward network, evaluated exactly. `certify` makes one from a multi-class model or an MLP.

    With several outputs it predicts the class with the highest score. With one, it compares that with `threshold`.

    Parameters
    ----------
    layers : sequence of mapping
        In the order of the forward pass. Each is ``{"type": "affine", "weights": W, "bias": b}`` with one row of W for
        each output, ``{"type": "featurewise", "scale": a, "shift": b}``, ``{"type": "relu"}`` or
        ``{"type": "leaky-relu", "slope": s}``. A float means its binary value.
    classes : sequence of int or str, optional
        The label of each output, or for one output the labels below and above the threshold. By default 0, 1, ...
    ties : {"first", "last"}, optional
        Which of the tied classes is predicted. By default the first for an argmax, and the last for a threshold.
    threshold : number, optional
        For one output. The default is 0.
    n : int, optional
        The number of inputs, if no layer shows it.
    columns : sequence of str, optional
        The names of the inputs.
    precision : str, optional
        The floating-point format that the model computes in; by default that of the parameters.

    Attributes
    ----------
    n : int
        The number of inputs.
    classes : tuple of int or str
        The labels that it can predict.

    Raises
    ------
    InputError
        If a layer is malformed, or the sizes of the layers and `classes` do not match.

    Examples
    --------
    >>> hidden = {"type": "affine", "weights": [[1, -1], [-1, 1]], "bias": [0, 0]}
    >>> network = NetworkPredictor([hidden, {"type": "relu"}], classes=["left", "right"])
    >>> network.predict([[3, 1], [1, 3], [2, 2]]).tolist()
    ['left', 'right', 'left']
    >>> network.scores(["1/2", 0])
    (Fraction(1, 2), Fraction(0, 1))
    """

    family = "network"
    n: int
    layers: tuple[Layer, ...]
    decision: Decision
    arithmetic: NetworkArithmetic | None

    def __init__(
        self,
        layers: Sequence[Mapping[str, Any] | Layer],
        classes: Sequence[Label] | None = None,
        *,
        ties: Literal["first", "last"] | None = None,
        threshold: object = None,
        n: int | None = None,
        columns: Sequence[str] | None = None,
        precision: str | None = None,
    ) -> None:
        if not is_array_like(layers):
            raise InputError(f"layers must be a list, got {quote_value(layers)}")
        parsed_layers = _parse_layers(layers, None if n is None else parse_integer(n, "n"))
        shapes = [shape for shape in map(get_shape, parsed_layers) if shape]
        if n is None and not shapes:
            raise InputError("no layer shows the number of inputs; give n")
        n = int(shapes[0][1] if n is None else n)
        precision = precision or find_narrowest_precision(
            get_precision(parameter) for layer in layers if isinstance(layer, Mapping) for parameter in layer.values()
        )
        self._initialize(
            n=n,
            layers=parsed_layers,
            decision=_build_decision(shapes[-1][0] if shapes else n, classes, ties, threshold),
            columns=None if columns is None else parse_column_names(columns, n),
            arithmetic=precision and NetworkArithmetic(precision, has_wide_accumulator=precision == "bfloat16"),
        )

    @property
    def classes(self) -> tuple[Label, ...]:
        return self.decision.classes

    @property
    def precision(self) -> str | None:  # type: ignore[override]
        return self.arithmetic.precision if self.arithmetic else None

    def replace(self, **changes: object) -> Self:
        """Return a copy with another `arithmetic`, `columns` or `decimal_reader`."""
        if unknown := changes.keys() - _METADATA_ATTRIBUTES:
            raise TypeError(f"cannot replace {min(unknown)} of a network")
        return self._copy_with(**changes)

    def rename_classes(self, classes: Sequence[Label]) -> Self:
        """Return the same network with other labels, in the order of `self.classes`."""
        return self._copy_with(decision=dataclasses.replace(self.decision, classes=tuple(classes)))

    def replace_tie_rule(self, is_strict: bool) -> Self:
        """Return a network with one output in which a tie gives the first class if `is_strict`, else the second."""
        if not isinstance(self.decision, Threshold):
            raise InputError("strict= is for a model with one output; with more, argmax gives a tie to the first class")
        return self._copy_with(decision=dataclasses.replace(self.decision, prefers_last=not is_strict))

    def evaluate(self, context: Context) -> NetworkEvaluation:
        aligned = self.align_to(context)
        return aligned.apply_to(aligned.coerce_context(context).matrix)

    def apply_to(self, inputs: Matrix) -> NetworkEvaluation:
        """Return the evaluation on a matrix that has the network's own columns."""
        return NetworkEvaluation(self.layers, self.decision, inputs, self.arithmetic)

    def align_to(self, context: Context) -> Self:
        if (order := match_columns(self.columns, context.columns, "the predictor", "the data")) is None:
            return self
        layers = list(self.layers)
        if not any(isinstance(layer, Affine) for layer in layers):  # the outputs must keep their order
            layers.append(build_affine_layer(Sparse.identity(self.n)))
        return self._copy_with(layers=tuple(take_network_inputs(layers, np.array(order))), columns=context.columns)

    def coerce_context(self, context: Context) -> MatrixContext:
        if not isinstance(context, HalfspaceContext | MulticlassContext):
            raise InputError(f"a network does not apply to a {context.family} context")
        if context.n == self.n:
            return context
        if context.m or context.n:
            raise InputError(f"the predictor has {self.n:,} inputs, but the data has {context.n:,} columns")
        if isinstance(context, MulticlassContext):
            return MulticlassContext([], [], n=self.n)
        return HalfspaceContext([], [], context.family, n=self.n)

    def to_json(self) -> dict[str, Any]:
        layers = [layer.to_json() for layer in self.layers]
        return {"family": self.family, "n": self.n, "layers": layers, "output": self.decision.to_json()}

    def _parse_queries(self, *inputs: Any) -> Queries:
        if len(inputs) != 1:
            raise InputError("give one argument: a context, an input x, or rows of them")
        rows, names, is_single = parse_input_rows(flatten_images(inputs[0]))
        matrix = as_matrix(rows, "x", self.n if names is None or self.columns is None else None)
        return Queries(MulticlassContext(matrix, np.zeros(matrix.shape[0], dtype=np.int8), columns=names), is_single)

    def __repr__(self) -> str:
        widths = [self.n, *(layer.weights.shape[0] for layer in self.layers if isinstance(layer, Affine))]
        return f"NetworkPredictor(widths={format_brief(widths)}, classes={format_brief(self.classes)})"


def network_from_json(document: Mapping[str, Any]) -> NetworkPredictor:
    """Return the network that `NetworkPredictor.to_json` describes."""
    _require_fields(document, _NETWORK_FIELDS, "a network")
    output = document["output"]
    output_type = output.get("type") if isinstance(output, Mapping) else None
    if not (isinstance(output_type, str) and output_type in _FIELDS_BY_OUTPUT_TYPE):
        raise InputError(f'output must be a mapping whose "type" is argmax or threshold, got {quote_value(output)}')
    _require_fields(output, ("type", *_FIELDS_BY_OUTPUT_TYPE[output_type]), "output")
    if not isinstance(is_strict := output.get("strict", False), bool):
        raise InputError(f"output.strict must be true or false, got {quote_value(is_strict)}")
    ties = output.get("ties", "first" if is_strict else "last")
    network = NetworkPredictor(
        document["layers"], output["classes"], ties=ties, threshold=output.get("threshold"), n=document["n"]
    )
    if network.decision.to_json()["type"] != output_type:
        raise InputError(f"output.type={output_type!r} does not match the numbers of outputs and classes")
    return network


def _require_fields(document: Mapping[str, Any], fields: Sequence[str], name: str) -> None:
    if set(document) != set(fields):
        raise InputError(f"{name} must have the fields {list(fields)}, got {quote_value(list(document), 80)}")


def _parse_layers(layers: Sequence[Mapping[str, Any] | Layer], width: int | None) -> tuple[Layer, ...]:
    """Parse the layers, and verify that each takes as many inputs as it gets. The first gets `width`, if known."""
    parsed_layers = []
    for index, item in enumerate(layers):
        layer = item if isinstance(item, Layer) else parse_layer(item, f"layers[{index}]", width)
        if shape := get_shape(layer):
            if width not in (None, shape[1]):
                raise InputError(f"layers[{index}] takes {shape[1]:,} inputs, but gets {width:,}")
            width = shape[0]
        parsed_layers.append(layer)
    return tuple(parsed_layers)


def _build_decision(output_count: int, classes: Any, ties: object, threshold: object) -> Decision:
    if ties not in (None, "first", "last"):
        raise InputError(f'ties must be "first" or "last", got {quote_value(ties)}')
    labels = tuple(range(max(output_count, 2)) if classes is None else parse_class_labels(classes, "classes").tolist())
    if output_count == 1 and len(labels) == 2:
        return Threshold(labels, ties != "first", to_rational(0 if threshold is None else threshold, "threshold"))
    if len(labels) != output_count or not labels:
        raise InputError(f"the network has {output_count:,} outputs, but there are {len(labels):,} classes")
    if threshold is not None:
        raise InputError(f"threshold applies to a network with one output, but this has {output_count:,}")
    return Argmax(labels, ties == "last")
