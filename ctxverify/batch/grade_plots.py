"""The plots of `Grades.plot`."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ctxverify._util.formatting import escape_control_characters, format_choices, format_count
from ctxverify._util.plotting import PALETTE, list_colors
from ctxverify.batch.grade_statistics import Sample, Statistics
from ctxverify.errors import InputError, quote_value

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

_OUTCOME_COLORS = {
    "right": "#2b6ca3",
    "wrong": "#f0761d",
    "open": "#c9ced6",
    "undecided": "#cc79a7",
    "contradictory": "#33333b",
}
_MAX_LABEL_LENGTH = 40
_MAX_INSET_LEGEND_ENTRIES = 4  # a longer legend would cover the curves, so it goes beside the axes
_BAND_OPACITY = 0.14
_MISTAKE_STYLE: dict[str, Any] = {"linestyle": ":", "linewidth": 1.6}


class PlotSeries(NamedTuple):
    """A model or learner, with its statistics and the counts of its outcomes at each position."""

    name: str
    positions: Sequence[Statistics]
    counts: dict[str, list[int]]
    is_learner: bool


type PlotFunction = Callable[[Axes, Sequence[PlotSeries]], None]


def get_plot_function(kind: str, series: Sequence[PlotSeries]) -> PlotFunction:
    """Return the function that draws `kind`, or raise InputError if that does not apply to `series`."""
    functions: dict[str, PlotFunction] = {"accuracy": _draw_accuracy, "gap": _draw_gap, "outcomes": _draw_outcomes}
    if kind not in functions:
        raise InputError(f"kind must be {format_choices(tuple(functions))}, not {quote_value(kind)}")
    if kind == "outcomes" and sum(not entry.is_learner for entry in series) > 1:
        raise InputError("kind='outcomes' shows one model: select it, as in result[name].plot(kind='outcomes')")
    return functions[kind]


def _draw_accuracy(axes: Axes, series: Sequence[PlotSeries]) -> None:
    handles: list[Artist] = []
    reference = max(series, key=_count_episodes)
    if label := _format_bayes_label("Bayes-optimal", reference):
        samples = [statistics.bayes_accuracy for statistics in reference.positions]
        handles.append(_draw_mean(axes, samples, label=label, color="black", linestyle="--", zorder=3))
    for entry, color in zip(series, list_colors(len(series)), strict=True):
        samples = [statistics.accuracy for statistics in entry.positions]
        handles.append(_draw_mean(axes, samples, label=_shorten_name(entry.name), color=color))
        if any(entry.counts["wrong"]):
            rates = np.divide(entry.counts["wrong"], [len(sample.values) for sample in samples])
            axes.plot(rates, color=color, **_MISTAKE_STYLE)
    if has_mistakes := any(any(entry.counts["wrong"]) for entry in series):
        legend_color = PALETTE[0] if len(series) == 1 else "0.4"
        handles += axes.plot([], label="provably wrong", color=legend_color, **_MISTAKE_STYLE)
    axes.set_ylim(0 if has_mistakes else max(axes.get_ylim()[0], 0), 1.02)
    _finish_axes(axes, handles, reference, "accuracy, and rate of provable mistakes" if has_mistakes else "accuracy")


def _draw_gap(axes: Axes, series: Sequence[PlotSeries]) -> None:
    handles: list[Artist] = []
    for entry, color in zip(series, list_colors(len(series)), strict=True):
        if label := _format_bayes_label(_shorten_name(entry.name), entry):
            samples = [statistics.bayes_gap for statistics in entry.positions]
            handles.append(_draw_mean(axes, samples, label=label, color=color))
    if not handles:
        axes.text(0.5, 0.5, "the tasks could not be counted in any episode", ha="center", transform=axes.transAxes)
    axes.set_ylim(bottom=0)
    _finish_axes(axes, handles, max(series, key=_count_episodes), "Bayes gap (expected excess error)")


def _draw_outcomes(axes: Axes, series: Sequence[PlotSeries]) -> None:
    model = series[0]
    edges = np.arange(len(model.positions) + 1) - 0.5
    baseline = np.zeros(len(model.positions))
    for outcome, counts in model.counts.items():
        if any(counts):
            label = f"provably {outcome}" if outcome in ("right", "wrong") else outcome
            top = baseline + counts
            axes.stairs(top, edges, baseline=baseline, fill=True, color=_OUTCOME_COLORS[outcome], label=label)
            baseline = top
    axes.set(xlabel="examples seen", ylabel="episodes")
    axes.margins(0)
    axes.locator_params(integer=True)
    if baseline.any():
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=5, frameon=False, fontsize="small")


def _draw_mean(axes: Axes, samples: Sequence[Sample], **style: Any) -> Artist:
    """Draw the mean of each sample as a line within its band, and return the line."""
    bands = np.array([sample.compute_band() for sample in samples], dtype=float).reshape(-1, 2)
    means = np.array([sample.mean for sample in samples], dtype=float)
    positions = np.arange(len(samples))
    axes.fill_between(positions, bands[:, 0], bands[:, 1], color=style["color"], alpha=_BAND_OPACITY, linewidth=0)
    return axes.plot(positions, means, linewidth=1.5, marker="o" if len(samples) == 1 else "", **style)[0]


def _finish_axes(axes: Axes, handles: list[Artist], reference: PlotSeries, y_label: str) -> None:
    axes.set(xlabel="examples seen", ylabel=y_label)
    axes.margins(x=0)
    axes.locator_params(axis="x", integer=True)
    axes.grid(color="0.92", linewidth=0.7)
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    if handles:
        title = f"{format_count(_count_episodes(reference), 'episode')}, 95% bands"
        labels = [str(handle.get_label()) for handle in handles]
        style: dict[str, Any] = {"frameon": False, "fontsize": "small", "title_fontsize": "small", "alignment": "left"}
        if len(handles) > _MAX_INSET_LEGEND_ENTRIES:
            style |= {"loc": "upper left", "bbox_to_anchor": (1, 1)}
        legend = axes.legend(handles, labels, title=title, **style)
        for text in legend.get_texts():  # a user's name is never TeX
            text.set(parse_math=False, usetex=False)


def _count_episodes(series: PlotSeries) -> int:
    return len(series.positions[0].observations) if series.positions else 0


def _format_bayes_label(name: str, series: PlotSeries) -> str | None:
    """Return `name`, with the number of episodes that have posteriors if not all do. Return None if none does."""
    counted = len(series.positions[0].bayes_accuracy.values) if series.positions else 0
    if not counted:
        return None
    return name if counted == _count_episodes(series) else f"{name} ({format_count(counted, 'episode')})"


def _shorten_name(name: str) -> str:
    """Keep the end of a long name, which is the part that differs between paths."""
    text = escape_control_characters(name)
    return text if len(text) <= _MAX_LABEL_LENGTH else "…" + text[1 - _MAX_LABEL_LENGTH :]
