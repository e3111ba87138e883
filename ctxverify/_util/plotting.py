"""Axes to draw on, and a figure that is saved atomically. matplotlib is an optional dependency."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from ctxverify._util.atomic_write import open_atomic
from ctxverify._util.paths import StrPath
from ctxverify.errors import InputError, quote_value

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FORMATS = ("png", "svg", "pdf")
_FIGURE_INCHES = (7, 4.2)
_DOTS_PER_INCH = 150
# The Okabe-Ito palette, whose colours stay distinct under colour blindness.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")


def list_colors(count: int) -> list[str]:
    """Return `count` distinct colours: from `PALETTE`, or for more, such as checkpoints, from a sequential scale."""
    if count <= len(PALETTE):
        return list(PALETTE[:count])
    from matplotlib import colormaps
    from matplotlib.colors import to_hex

    return [to_hex(colormaps["viridis"](index / count)) for index in range(count)]


def get_plot_format(path: StrPath) -> str:
    """Return the format that the suffix of `path` names. Call it before long work, to fail early."""
    _require_matplotlib()
    if (suffix := Path(path).suffix.lower()[1:]) not in _FORMATS:
        raise InputError(f"{path}: a plot's name must end in .png, .svg or .pdf")
    return suffix


@contextmanager
def open_axes(path: StrPath | Axes | None, ax: Axes | None = None) -> Iterator[Axes]:
    """Yield `ax`, or `path` if that is an Axes, or new Axes. If `path` is a path, save the figure there afterwards.

    New Axes belong to pyplot only if they are not saved, so that a notebook or `pyplot.show` displays them.
    """
    _require_matplotlib()
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    if isinstance(path, Axes) and ax is None:
        path, ax = None, path
    if not isinstance(path, str | os.PathLike | None) or not isinstance(ax, Axes | None):
        raise InputError(f"expected a path or a matplotlib Axes, not path={quote_value(path)}, ax={quote_value(ax)}")
    if path is None:
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.figure(figsize=_FIGURE_INCHES, layout="constrained").add_subplot()
        yield ax
        return
    file_format = get_plot_format(path)
    ax = ax or Figure(figsize=_FIGURE_INCHES, dpi=_DOTS_PER_INCH, layout="constrained").add_subplot()
    yield ax
    if figure := ax.get_figure(root=True):
        with open_atomic(path) as stream:
            figure.savefig(stream, format=file_format)


def _require_matplotlib() -> None:
    if find_spec("matplotlib") is None:
        raise InputError("plots need matplotlib: install it, or ctxverify with its plot extra")
