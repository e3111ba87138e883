"""Strategies for the episodes and contexts of each family."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from hypothesis import strategies as st

from ctxverify.boolean.truth_tables import MAX_KAPPA
from ctxverify.contexts.base import Context
from ctxverify.contexts.halfspace import HalfspaceContext
from ctxverify.contexts.local import LocalContext
from ctxverify.contexts.sampling import Episode
from ctxverify.errors import InputError, quote_value
from ctxverify.families.base import Family
from ctxverify.families.halfspace import HalfspaceFamily
from ctxverify.families.literals import LiteralSetFamily
from ctxverify.families.registry import FAMILY_NAMES, get_family
from ctxverify.families.ternary import TernaryFamily
from ctxverify.learners.realizability import Unrealizable, decide_realizability
from ctxverify.linalg.rationals import parse_integer
from ctxverify.linalg.vector import Array
from ctxverify.predictors.halfspace import HalfspacePredictor
from ctxverify.predictors.tasks import build_task_predictor
from ctxverify.strategies._values import (
    DEFAULT_MAX_SIZE,
    Size,
    draw_digits,
    draw_generator,
    draw_subset,
    draw_ternary_vector,
    draw_truth_table,
    parse_size,
)

_DEFAULT_MAX_EXAMPLE_COUNT = 16
_DEFAULT_MAX_SUPPORT_SIZE = 4
_MIN_CONTRADICTION_SIZE = 2  # an input and its copy with the other label
# Past this many input entries or table entries, a drawn seed replaces the draws of each input, which would exceed
# Hypothesis's limit on the size of an example.
_MAX_SHRINKABLE_ENTRIES = 1024
_MAX_SHRINKABLE_EXAMPLES = 64
# Simplest first. Few distinct values make ties and linear dependencies frequent.
_AFFINE_ENTRIES = np.array(
    [Fraction(text) for text in ("0", "1", "-1", "2", "-2", "1/2", "-1/2", "3", "1/3", "-2/3", "-5/7", "1000", "1e-9")]
)


class _Shape(NamedTuple):
    """The size of a sample. `r` is as in `episodes`."""

    n: int
    example_count: int
    r: int | None


class _Sample(NamedTuple):
    """A task, the labels that it gives some inputs, and the constructor of a context on these inputs.

    The arguments of `build_context` are indices of inputs, and a label for each.
    """

    task: tuple[Any, ...]
    labels: Array
    build_context: Callable[[Sequence[int], Array], Context]


def episodes(
    *, family: str | None = None, n: Size | None = None, m: Size | None = None, r: int | None = None
) -> st.SearchStrategy[Episode]:
    """Generate a hidden task, with a context and a query that it labels without noise.

    Parameters
    ----------
    family : str, optional
        By default any family.
    n : int or SearchStrategy of int, optional
        The number of columns or hidden bits. By default from `r`, or 0, to 8 more.
    m : int or SearchStrategy of int, optional
        The number of examples in the context. By default from 0 to 16.
    r : int, optional
        As in `sample_episode`: the nonzeros of each input, the bits of each support, or the literals of the task. By
        default it varies. Affine inputs ignore it.

    Returns
    -------
    SearchStrategy of Episode

    Raises
    ------
    InputError
        If the family is unknown, or a size is out of range.

    Examples
    --------
    >>> import ctxverify as cv
    >>> from hypothesis import find
    >>> episode = find(episodes(family="ld", n=3, m=4), lambda episode: 0 < episode.context.y.sum() < 4)
    >>> cv.certify(episode.context, episode.task).consistent
    True
    """
    samples = _build_samples(family, n, parse_size(m, "m", st.integers(0, _DEFAULT_MAX_EXAMPLE_COUNT)), r, 1)

    def build_episode(sample: _Sample) -> Episode:
        examples = sample.build_context(range(len(sample.labels)), sample.labels)
        return Episode(examples[:-1], examples[-1:], sample.task)

    return samples.map(build_episode)


def contexts(
    *,
    family: str | None = None,
    n: Size | None = None,
    m: Size | None = None,
    r: int | None = None,
    realizable: bool | None = None,
) -> st.SearchStrategy[Context]:
    """Generate labelled examples.

    Parameters
    ----------
    family, n, m, r : optional
        As for `episodes`.
    realizable : bool, optional
        If True, some task of the family fits every context. If False none does, which needs m ≥ 2. By default labels
        are clean, noisy or arbitrary.

    Returns
    -------
    SearchStrategy of HalfspaceContext or LocalContext

    Raises
    ------
    InputError
        If the family is unknown, or a size is out of range.

    Examples
    --------
    >>> import ctxverify as cv
    >>> from hypothesis import find
    >>> context = find(contexts(family="bp", n=3, realizable=False), lambda context: True)
    >>> cv.count_tasks(context).count
    0
    """
    if not (realizable is None or isinstance(realizable, bool)):
        raise InputError(f"realizable={quote_value(realizable)} is not True, False or None")
    min_count = _MIN_CONTRADICTION_SIZE if realizable is False else 0
    counts = parse_size(m, "m", st.integers(min_count, _DEFAULT_MAX_EXAMPLE_COUNT))
    samples = _build_samples(family, n, counts, r, 0)

    @st.composite
    def draw_context(draw: st.DrawFn) -> Context:
        sample = draw(samples)
        labels, indices = sample.labels.copy(), list(range(len(sample.labels)))
        if len(labels) < min_count:
            raise InputError(f"realizable=False needs m >= {min_count}, got m={len(labels)}")
        if realizable is False or (realizable is None and draw(st.booleans())):
            flip_period = draw(st.sampled_from([8, 2]))
            labels ^= draw_digits(draw, len(labels), flip_period) == 1
        context = sample.build_context(indices, labels)
        if realizable is not False or isinstance(decide_realizability(context), Unrealizable):
            return context
        source, target = draw_subset(draw, len(labels), 2)
        indices[target], labels[target] = source, 1 - labels[source]
        return sample.build_context(indices, labels)

    return draw_context()


def _build_samples(
    family: str | None, n: Size | None, example_counts: st.SearchStrategy[int], r: int | None, query_count: int
) -> st.SearchStrategy[_Sample]:
    families = st.sampled_from(FAMILY_NAMES).map(get_family) if family is None else st.just(get_family(family))
    min_dimension = 0 if r is None else parse_integer(r, "r")
    dimensions = parse_size(n, "n", st.integers(min_dimension, min_dimension + DEFAULT_MAX_SIZE))

    @st.composite
    def draw_sample(draw: st.DrawFn) -> _Sample:
        definition = draw(families)
        shape = _Shape(draw(dimensions), draw(example_counts) + query_count, r)
        if min_dimension > shape.n:
            raise InputError(f"r={r} is larger than n={shape.n}")
        if isinstance(definition, HalfspaceFamily):
            return _draw_halfspace_sample(draw, definition, shape)
        return _draw_local_sample(draw, definition, shape)

    return draw_sample()


def _draw_halfspace_sample(draw: st.DrawFn, family: HalfspaceFamily, shape: _Shape) -> _Sample:
    n, example_count, _ = shape
    if isinstance(family, TernaryFamily):
        task = 1 - 2 * draw_digits(draw, n, 2)
        x = _draw_ternary_rows(draw, shape)
    elif isinstance(family, LiteralSetFamily):
        task = np.zeros(2 * n, dtype=np.int64)
        literal_count = draw(st.integers(0, min(2 * n, _DEFAULT_MAX_SUPPORT_SIZE))) if shape.r is None else shape.r
        task[draw_subset(draw, 2 * n, literal_count)] = 1
        x = _draw_digit_rows(draw, shape, 2)
        if draw(st.booleans()):
            x = 2 * x - 1
    else:
        task = _AFFINE_ENTRIES[draw_digits(draw, n, len(_AFFINE_ENTRIES))]
        x = _AFFINE_ENTRIES[_draw_digit_rows(draw, shape, len(_AFFINE_ENTRIES))]

    def build_context(indices: Sequence[int], labels: Array) -> Context:
        return HalfspaceContext(x[list(indices)], labels, family.name, n=n)

    unlabelled = build_context(range(example_count), np.zeros(example_count, dtype=np.int8))
    entries = tuple(task.tolist())
    predictor = (
        build_task_predictor(unlabelled, entries)
        if family.has_hidden_bits
        else HalfspacePredictor(entries, family.name)
    )
    return _Sample(entries, predictor.predict(unlabelled), build_context)


def _is_shrinkable(example_count: int, entries_per_example: int) -> bool:
    return example_count <= _MAX_SHRINKABLE_EXAMPLES and example_count * entries_per_example <= _MAX_SHRINKABLE_ENTRIES


def _draw_digit_rows(draw: st.DrawFn, shape: _Shape, base: int) -> Array:
    n, example_count, _ = shape
    if not _is_shrinkable(example_count, n):
        return draw_generator(draw).integers(0, base, (example_count, n))
    rows = [draw_digits(draw, n, base) for _ in range(example_count)]
    return np.array(rows, dtype=np.int64).reshape(example_count, n)


def _draw_ternary_rows(draw: st.DrawFn, shape: _Shape) -> Array:
    n, example_count, r = shape
    if _is_shrinkable(example_count, n):
        rows = [draw_ternary_vector(draw, n, r) for _ in range(example_count)]
        return np.array(rows, dtype=np.int64).reshape(example_count, n)
    rng = draw_generator(draw)
    nonzero_counts = rng.integers(0, draw(st.integers(0, n)) + 1, (example_count, 1)) if r is None else r
    signs = rng.choice(np.array([-1, 1], dtype=np.int8), (example_count, n))
    return rng.permuted(signs * (np.arange(n) < nonzero_counts), axis=1)


def _draw_local_sample(draw: st.DrawFn, family: Family, shape: _Shape) -> _Sample:
    n, example_count, r = shape
    min_size, max_size = (0, min(n, _DEFAULT_MAX_SUPPORT_SIZE)) if r is None else (r, r)
    if max_size > MAX_KAPPA:
        raise InputError(f"r={r} is past the limit of κ = {MAX_KAPPA} for family {family.name}")
    w = draw_digits(draw, n, 2)
    tables: list[Any]
    if _is_shrinkable(example_count, max_size**2):
        supports = [draw_subset(draw, n, draw(st.integers(min_size, max_size))) for _ in range(example_count)]
        tables = [draw_truth_table(draw, len(support)) for support in supports]
    else:
        rng = draw_generator(draw)
        sizes = rng.integers(min_size, max_size + 1, example_count)
        supports = [rng.choice(n, size, replace=False).tolist() for size in sizes]
        tables = [rng.integers(0, 2, 2**size) for size in sizes]

    def build_context(indices: Sequence[int], labels: Array) -> LocalContext:
        return LocalContext(n, [supports[i] for i in indices], [tables[i] for i in indices], labels)

    unlabelled = build_context(range(example_count), np.zeros(example_count, dtype=np.int8))
    return _Sample(tuple(w.tolist()), unlabelled.truth_tables.evaluate(w), build_context)
