"""A learning curve as numbers, as a table and as a plot."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from fractions import Fraction
from itertools import cycle, groupby
from typing import TYPE_CHECKING, Any

from ctxverify._util.atomic_write import write_text_atomic
from ctxverify._util.paths import StrPath
from ctxverify._util.plotting import PALETTE, open_axes
from ctxverify.batch.tables import Table
from ctxverify.bounds.statements import format_decimal, round_up_to_float
from ctxverify.contexts.episodes import Failure
from ctxverify.linalg.display import BriefRepr
from ctxverify.linalg.rationals import rational_to_json

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

# A logarithmic axis that spans less than this ratio gets ticks at 2 and 5 too.
_DENSE_TICKS_RATIO = 100


@dataclass(frozen=True, repr=False)
class Point(BriefRepr):
    """The mean `risk` of a learner on m examples, between `low` and `high`, with the bounds where they apply.

    In `no_predictor` of the episodes the learner proved the context unrealizable; each counts as a coin toss.
    """

    learner: str
    m: int
    risk: Fraction | None
    low: Fraction
    high: Fraction
    paper_bound: Fraction | None
    tightest_bound: Fraction | None
    episodes: int
    no_predictor: int
    failed: int

    def to_json(self) -> dict[str, Any]:
        """Return the fields as plain numbers. The band and the bounds are rounded outwards."""
        row = {
            name: round_up_to_float(value) if isinstance(value, Fraction) else value
            for name, value in vars(self).items()
        }
        return row | {"risk": None if self.risk is None else float(self.risk), "low": abs(round_up_to_float(-self.low))}


@dataclass(frozen=True, repr=False)
class Curve(BriefRepr):
    """The result of `learning_curve`.

    Attributes
    ----------
    title : str
        The family and its parameters.
    points : list of Point
        One for each learner and m. docs/curves.md defines their fields.
    delta : Fraction
        Except with this probability, the true risks of all points are within their bands.
    queries : int or None
        The number of fresh examples on which each episode's risk was measured, or None if the risks are exact.
    failures : dict of int to Failure
        The episodes that got no answer, numbered through all points.

    Examples
    --------
    >>> import ctxverify as cv
    >>> [point.m for point in cv.learning_curve("bp", 3, [5, 10], episodes=2).points]
    [5, 10]
    """

    title: str
    points: list[Point]
    delta: Fraction
    queries: int | None
    eta: Fraction = field(repr=False)
    failures: dict[int, Failure] = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        """Return the curve as `ctxverify curve --json` prints it.

        Returns
        -------
        dict

        Examples
        --------
        >>> import ctxverify as cv
        >>> cv.learning_curve("bp", 3, [100], episodes=2).to_json()["points"][0]["risk"]
        0.0
        """
        return {
            "title": self.title,
            "delta": rational_to_json(self.delta),
            "queries": self.queries,
            "points": [point.to_json() for point in self.points],
            "failures": {str(index): failure.to_json() for index, failure in self.failures.items()},
        }

    def to_frame(self, backend: str | None = None) -> Any:
        """Return a data frame of plain numbers, with a row for each point.

        Parameters
        ----------
        backend : {"pandas", "polars", "pyarrow"}, optional
            By default the first of these that is installed.

        Returns
        -------
        DataFrame
            A bound that does not apply is NaN.

        Raises
        ------
        InputError
            If the backend is not installed.

        Examples
        --------
        >>> import ctxverify as cv
        >>> cv.learning_curve("bp", 3, [100], episodes=2).to_frame()["risk"].tolist()
        [0.0]
        """
        return self._build_table().to_frame(backend)

    def save(self, path: StrPath) -> None:
        """Write CSV with a row for each point. A bound that does not apply is an empty cell.

        Parameters
        ----------
        path : str or path
            The file, which is replaced atomically.

        Raises
        ------
        OSError
            If it cannot be written.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> import ctxverify as cv
        >>> with tempfile.TemporaryDirectory() as directory:
        ...     path = pathlib.Path(directory, "result.csv")
        ...     cv.learning_curve("bp", 3, [5], episodes=2).save(path)
        ...     path.read_text().split(",")[:3]
        ['learner', 'm', 'risk']
        """
        write_text_atomic(path, self._build_table().to_csv())

    def plot(self, path: StrPath | Axes | None = None, *, ax: Axes | None = None) -> Axes:
        """Plot risk against m on logarithmic axes, with the confidence band and the bounds.

        Parameters
        ----------
        path : str, path or matplotlib.axes.Axes, optional
            A .png, .svg or .pdf file to save, or Axes to draw on. By default a new pyplot figure is drawn.
        ax : matplotlib.axes.Axes, optional
            The Axes to draw on.

        Returns
        -------
        matplotlib.axes.Axes

        Raises
        ------
        InputError
            If matplotlib is not installed, or the suffix is not one of those.

        Examples
        --------
        >>> import ctxverify as cv
        >>> from matplotlib.figure import Figure
        >>> cv.learning_curve("bp", 3, [5, 10], episodes=2).plot(Figure().add_subplot()).get_ylabel()
        'risk'
        """
        y_min, y_max = self._compute_y_limits()
        with open_axes(path, ax) as axes:
            axes.set(xscale="log", yscale="log", xlabel="examples m", ylabel="risk")
            axes.set_title(self._format_caption(), fontsize="medium")
            groups = groupby(self.points, key=lambda point: point.learner)
            for (_, points), color in zip(groups, cycle(PALETTE)):
                _draw_learner(axes, list(points), color, y_min)
            axes.axhspan(1, y_max, color="0.94", zorder=0, label="vacuous")
            if self.eta:
                axes.axhline(float(self.eta), color="0.3", linewidth=1, label="noise η")
            axes.set_ylim(y_min, y_max)
            _format_log_axis(axes.xaxis)
            _format_log_axis(axes.yaxis)
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
        return axes

    def _compute_y_limits(self) -> tuple[float, float]:
        """Return limits that include every positive value, the noise rate, and the range from 1/2 to 1."""
        values = [(point.risk, point.high, point.paper_bound, point.tightest_bound) for point in self.points]
        heights = [float(value) for row in (*values, (self.eta, 0.5, 1)) for value in row if value]
        return min(filter(None, heights)) / 2, max(heights) * 1.5

    def _format_caption(self) -> str:
        return f"{self.title}; {format_decimal(100 * (1 - self.delta), up=False)}% band"

    def _build_table(self) -> Table:
        rows = [list(point.to_json().values()) for point in self.points]
        return Table([column.name for column in fields(Point)], rows)

    def _repr_html_(self) -> str:
        return self._build_table().to_html(self._format_caption())


def _format_log_axis(axis: Axis) -> None:
    from matplotlib.ticker import LogLocator, NullFormatter

    low, high = axis.get_view_interval()
    if high < _DENSE_TICKS_RATIO * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())


def _draw_learner(axes: Axes, points: Sequence[Point], color: str, y_min: float) -> None:
    """Draw one learner's points. A risk of 0, which a logarithmic axis cannot show, is marked at `y_min`."""

    def draw_line(label: str, heights: Sequence[Fraction | float | None], **style: Any) -> None:
        visible = [(point.m, float(height)) for point, height in zip(points, heights, strict=True) if height]
        if visible:
            label = f"{points[0].learner}: {label}"
            axes.plot(*zip(*visible, strict=True), label=label, color=color, clip_on=False, **style)

    lows, highs = [float(point.low) for point in points], [float(point.high) for point in points]
    axes.fill_between([point.m for point in points], lows, highs, color=color, alpha=0.2, linewidth=0)
    draw_line("mean risk", [point.risk for point in points], marker="o", markersize=4)
    draw_line("no error seen", [y_min if point.risk == 0 else None for point in points], marker="v", linestyle="")
    coin_toss_risks = [point.risk if 2 * point.no_predictor > point.episodes else None for point in points]
    draw_line("mostly no predictor", coin_toss_risks, marker="x", markersize=8, linestyle="")
    draw_line("the paper's bound", [point.paper_bound for point in points], linestyle="--")
    if any(point.tightest_bound != point.paper_bound for point in points):
        draw_line("tightest bound", [point.tightest_bound for point in points], linestyle=":")
