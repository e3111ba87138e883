"""`torch.nn.Sequential` as a network. This module is imported only when the user has passed a PyTorch module."""

import dataclasses
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from ctxverify.adapters.base import Head, NetworkAdapter
from ctxverify.adapters.errors import UnsupportedModelError
from ctxverify.adapters.pytorch import (
    choose_classes,
    convert_to_input_tensor,
    copy_module,
    get_network_arithmetic,
    iterate_batches,
    run_forward,
)
from ctxverify.linalg.matrix import Matrix
from ctxverify.linalg.rationals import to_rational
from ctxverify.linalg.vector import Array
from ctxverify.predictors.enclosures import OutputFunction
from ctxverify.predictors.layers import Affine, Layer, Rectifier, build_affine_layer
from ctxverify.predictors.network import NetworkPredictor

_OUTPUT_FUNCTIONS: dict[type, OutputFunction] = {
    nn.Sigmoid: "sigmoid",
    nn.Softmax: "softmax",
    nn.LogSoftmax: "log-softmax",
}
_NO_OP_TYPES = (nn.Flatten, nn.Identity, nn.Dropout)
_SUPPORTED_TYPES = (nn.Sequential, nn.Linear, nn.ReLU, nn.LeakyReLU, *_NO_OP_TYPES, *_OUTPUT_FUNCTIONS)
_CLASS_AXES = (1, -1)  # of a batch of shape (examples, features)


class _Node(NamedTuple):
    """A module, its `path` as `get_submodule` takes it, and the supported type whose `forward` it has."""

    module: Any
    path: str
    base: type

    @property
    def name(self) -> str:
        return _format_name(self.module, self.path)


class SequentialAdapter(NetworkAdapter):
    """A `Sequential`, or one `Linear`. `strict` is as in `certify`.

    Several outputs are read by argmax, and a single one by its sign or, after a `Sigmoid`, by comparison with 1/2.
    """

    def __init__(self, module: Any, strict: bool | None) -> None:
        model = copy_module(module)
        leaves = list(_iterate_leaves(_build_node(model, path="")))
        linear_nodes = [node for node in leaves if node.base is nn.Linear]
        if not linear_nodes:
            raise UnsupportedModelError(type(model).__name__, "it has no Linear layer")
        self._head_path, self._is_strict = linear_nodes[-1].path, bool(strict)
        self._output_function: OutputFunction | None = None
        layers: list[Layer] = []
        for node in leaves:
            layers += self._convert_leaf(node, layers)
        network = NetworkPredictor(layers)
        network = network if strict is None else network.replace_tie_rule(strict)
        arithmetic = get_network_arithmetic(next(linear_nodes[0].module.parameters()))
        arithmetic = dataclasses.replace(arithmetic, output_function=self._output_function)
        super().__init__(type(model).__name__, model, network.replace(arithmetic=arithmetic), has_class_names=False)

    def _convert_leaf(self, node: _Node, earlier_layers: list[Layer]) -> list[Layer]:
        module = node.module
        widths = [layer.weights.shape[0] for layer in earlier_layers if isinstance(layer, Affine)]
        has_one_output = widths[-1:] == [1]
        if node.base is nn.Dropout and module.training:
            raise UnsupportedModelError(node.name, "it is in training mode, where it is random; call model.eval()")
        if node.base is nn.Flatten:
            keeps_examples = module.start_dim in _CLASS_AXES and module.end_dim in _CLASS_AXES
            if not (keeps_examples or (has_one_output and module.start_dim == 0)):
                raise UnsupportedModelError(node.name, "it must flatten each example, with start_dim=1 and end_dim=-1")
        if node.base in _NO_OP_TYPES:
            return []
        if self._output_function:
            raise UnsupportedModelError(node.name, f"it follows a {self._output_function}, which must come last")
        if node.base is nn.Linear:
            return [_convert_linear(node, widths[-1] if widths else None)]
        if node.base in (nn.ReLU, nn.LeakyReLU):
            return [Rectifier(to_rational(getattr(module, "negative_slope", 0), f"negative_slope of {node.name}"))]
        if node.base is not nn.Sigmoid and (has_one_output or module.dim not in (None, *_CLASS_AXES)):
            raise UnsupportedModelError(node.name, "it must normalise over two or more classes, with dim=1 or dim=-1")
        self._output_function = _OUTPUT_FUNCTIONS[node.base]
        return []

    def predict_labels(self, model: Any, inputs: Matrix) -> Array:
        model = copy_module(model).eval()
        has_hooks = any(module._forward_hooks or module._forward_pre_hooks for module in model.modules())
        threshold, parts = 0.5 if self._output_function == "sigmoid" else 0, []
        for batch in iterate_batches(inputs):
            if has_hooks:
                with torch.no_grad(), torch.random.fork_rng([]):
                    _verify_hooks(_build_node(model, path=""), convert_to_input_tensor(model, batch))
            parts.append(choose_classes(run_forward(model, batch).reshape(len(batch), -1), threshold, self._is_strict))
        return np.concatenate(parts)

    def copy_model(self, model: Any) -> Any:
        return copy_module(model)

    def get_head(self) -> Head:
        return Head(self.model.get_submodule(self._head_path), len(self.predictor.layers) - 1)

    def replace_head(self, head: Any) -> Any:
        if not self._head_path:
            return head
        model = copy_module(self.model).to(next(head.parameters()).dtype)
        model.set_submodule(self._head_path, head)
        return model


def _format_name(module: Any, path: str) -> str:
    return f"layer {path!r} ({type(module).__name__})" if path else type(module).__name__


def _build_node(module: Any, path: str) -> _Node:
    base = next((base for base in _SUPPORTED_TYPES if isinstance(module, base)), None)
    if base is None:
        supported = ", ".join(base.__name__ for base in _SUPPORTED_TYPES)
        raise UnsupportedModelError(_format_name(module, path), f"it is not one of torch.nn's {supported}")
    for method in ("forward", "__call__"):
        if method in vars(module) or getattr(type(module), method) is not getattr(base, method):
            raise UnsupportedModelError(_format_name(module, path), f"it overrides {base.__name__}.{method}")
    return _Node(module, path, base)


def _iterate_children(node: _Node) -> Iterator[_Node]:
    for name, child in node.module._modules.items():  # named_children() would skip a module that is used twice
        yield _build_node(child, f"{node.path}.{name}" if node.path else name)


def _iterate_leaves(node: _Node) -> Iterator[_Node]:
    if node.base is nn.Sequential:
        for child in _iterate_children(node):
            yield from _iterate_leaves(child)
    else:
        yield node


def _convert_linear(node: _Node, input_count: int | None) -> Affine:
    """Return the weight and bias of a forward pass. Pruning and weight_norm recompute them only then."""
    if any(map(nn.parameter.is_lazy, node.module.parameters())):
        raise UnsupportedModelError(node.name, "its weights are not initialised")
    layer = copy_module(node.module).eval()
    with torch.no_grad():
        try:
            if layer._forward_pre_hooks:
                run_forward(layer, np.zeros((1, layer.weight.shape[1])))
        except Exception as error:  # the user's hooks may raise anything
            raise UnsupportedModelError(node.name, f"its forward pass fails: {error}") from error
        return build_affine_layer(layer.weight, layer.bias, f"the weight of {node.name}", input_count)


def _verify_hooks(node: _Node, inputs: Any) -> Any:
    """Return the module's output, or raise if a hook changes a bit of it. A hook that only observes is harmless."""
    actual = node.module(inputs.clone())
    if node.base is nn.Sequential:
        expected = inputs
        for child in _iterate_children(node):
            expected = _verify_hooks(child, expected)
    else:
        expected = node.module.forward(inputs.clone())
    if not (isinstance(actual, torch.Tensor) and torch.equal(actual.nan_to_num(), expected.nan_to_num())):
        raise UnsupportedModelError(node.name, "a hook changes its output, so it does not predict what its weights say")
    return actual
