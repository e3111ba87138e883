"""The exact layers of scikit-learn's affine transformers. The fitted floats count with their binary values."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from flint import fmpq

from ctxverify.adapters.errors import UnsupportedModelError
from ctxverify.linalg.rationals import to_rational
from ctxverify.linalg.vector import Array
from ctxverify.predictors.layers import Featurewise, Layer, Rectifier, build_affine_layer, parse_numbers


def convert_transformer(step: Any, name: str) -> list[Layer]:
    """Return the layers that equal `step.transform`. `name` identifies the step in error messages."""
    for (module, class_name), convert in _CONVERTERS.items():
        if is_instance_of(step, module, class_name):
            base = getattr(sys.modules[module], class_name)
            if "transform" in vars(step) or type(step).transform is not base.transform:
                raise UnsupportedModelError(name, f"it overrides {class_name}.transform")
            if not hasattr(step, "n_features_in_"):
                raise UnsupportedModelError(name, "it is not fitted")
            return convert(step)
    if is_instance_of(step, "sklearn.preprocessing", "FunctionTransformer") and step.func is None:
        return []
    supported = ", ".join(class_name for _, class_name in _CONVERTERS)
    raise UnsupportedModelError(name, f"the steps before the classifier must be among {supported}")


def is_instance_of(model: Any, module: str, class_name: str) -> bool:
    """Return `isinstance(model, module.class_name)`, without importing a module that the user has not imported."""
    return isinstance(model, getattr(sys.modules.get(module), class_name, ()))


def _build_scaler(width: int, centers: Array | None, divisors: Array | None, rounding_count: int = 0) -> Featurewise:
    """Return (x - centers) / divisors. None leaves that operation out."""
    scale = np.full(width, fmpq(1)) if divisors is None else 1 / parse_numbers(divisors, "scale_")
    shift = np.full(width, fmpq(0)) if centers is None else -parse_numbers(centers, "mean_") * scale
    return Featurewise(scale, shift, rounding_count)


def _build_clip(width: int, lower: float, upper: float) -> list[Layer]:
    """Return clip(v) = upper - relu(upper - lower - relu(v - lower))."""
    low, high = to_rational(lower), to_rational(upper)

    def build_map(scale: int, shift: fmpq) -> Featurewise:
        return Featurewise(np.full(width, fmpq(scale)), np.full(width, shift))

    return [build_map(1, -low), Rectifier(), build_map(-1, high - low), Rectifier(), build_map(-1, high)]


def _convert_standard_scaler(step: Any) -> list[Layer]:
    centers, divisors = step.mean_ if step.with_mean else None, step.scale_ if step.with_std else None
    return [_build_scaler(step.n_features_in_, centers, divisors)]


def _convert_robust_scaler(step: Any) -> list[Layer]:
    centers, divisors = step.center_ if step.with_centering else None, step.scale_ if step.with_scaling else None
    return [_build_scaler(step.n_features_in_, centers, divisors)]


def _convert_min_max_scaler(step: Any) -> list[Layer]:
    scaler = Featurewise(parse_numbers(step.scale_, "scale_"), parse_numbers(step.min_, "min_"))
    return [scaler, *(_build_clip(step.n_features_in_, *step.feature_range) if step.clip else [])]


def _convert_max_abs_scaler(step: Any) -> list[Layer]:
    width = step.n_features_in_
    return [_build_scaler(width, None, step.scale_), *(_build_clip(width, -1, 1) if getattr(step, "clip", 0) else [])]


def _convert_pca(step: Any) -> list[Layer]:
    # transform projects x and mean_ separately and then subtracts, so each has the roundings of an inner product.
    width = step.n_features_in_
    centering = _build_scaler(width, step.mean_, None, rounding_count=width)
    layers: list[Layer] = [centering, build_affine_layer(step.components_, name="components_")]
    if step.whiten:
        deviations = np.sqrt(step.explained_variance_)  # correctly rounded, and so the divisor that transform uses
        layers.append(_build_scaler(len(deviations), None, np.maximum(deviations, np.finfo(deviations.dtype).eps)))
    return layers


def _convert_truncated_svd(step: Any) -> list[Layer]:
    return [build_affine_layer(step.components_, name="components_")]


_CONVERTERS: dict[tuple[str, str], Callable[[Any], list[Layer]]] = {
    ("sklearn.preprocessing", "StandardScaler"): _convert_standard_scaler,
    ("sklearn.preprocessing", "RobustScaler"): _convert_robust_scaler,
    ("sklearn.preprocessing", "MinMaxScaler"): _convert_min_max_scaler,
    ("sklearn.preprocessing", "MaxAbsScaler"): _convert_max_abs_scaler,
    ("sklearn.decomposition", "PCA"): _convert_pca,
    ("sklearn.decomposition", "IncrementalPCA"): _convert_pca,
    ("sklearn.decomposition", "TruncatedSVD"): _convert_truncated_svd,
}
