"""The results of `grade`: `Grades` for one model, and `GradeComparison` for several."""

import html
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, NamedTuple

from ctxverify._util.atomic_write import write_text_atomic
from ctxverify._util.formatting import format_count
from ctxverify._util.paths import StrPath
from ctxverify._util.plotting import open_axes
from ctxverify.analysis.grading import OUTCOMES
from ctxverify.batch.grade_plots import PlotSeries, get_plot_function
from ctxverify.batch.grade_statistics import GradedEpisode, Statistics, group_by_position
from ctxverify.batch.tables import Cell, Table
from ctxverify.contexts.episodes import Failure
from ctxverify.linalg.rationals import rational_to_json

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DEFAULT_MODEL_NAME = "model"
# JSON has the exact gaps while their denominators total at most this many bits: about 2.5 MB of digits in all.
_MAX_EXACT_JSON_BITS = 2**22
_TABLE_OUTCOMES = ("right", "wrong", "open", "contradictory", "undecided")
_MEAN_COLUMNS = ("accuracy", "bayes_accuracy", "bayes_gap")


class PositionRow(NamedTuple):
    """One row of `to_frame`. docs/grading.md defines the columns."""

    position: int
    episodes: int
    right: int
    wrong: int
    open: int
    undecided: int
    contradictory: int
    accuracy: float | None
    accuracy_low: float | None
    accuracy_high: float | None
    bayes_episodes: int
    bayes_accuracy: float | None
    bayes_accuracy_low: float | None
    bayes_accuracy_high: float | None
    bayes_expected_accuracy: float | None
    bayes_gap: float | None
    bayes_gap_low: float | None
    bayes_gap_high: float | None


class _Report(ABC):
    """The tables and plots of some models and learners that were graded on the same episodes."""

    learners: Mapping[str, Grades]

    @property
    @abstractmethod
    def models(self) -> Mapping[str, Grades]:
        """The grades of each of the user's models, by name."""

    def to_frame(self, backend: str | None = None) -> Any:
        """Return a data frame of plain numbers, with a row for each model or learner and position.

        Parameters
        ----------
        backend : {"pandas", "polars", "pyarrow"}, optional
            By default the first of these that is installed.

        Returns
        -------
        DataFrame
            docs/grading.md defines the columns. A number that is out of reach is NaN.

        Raises
        ------
        InputError
            If the backend is not installed.

        Examples
        --------
        >>> import ctxverify as cv
        >>> grades = cv.grade(cv.HalfspaceContext([[1], [1]], [0, 0], family="bp"), [0, 1])
        >>> grades.to_frame()["bayes_gap"].tolist()
        [0.0, 1.0]
        """
        return self._build_position_table().to_frame(backend)

    def save(self, path: StrPath) -> None:
        """Write the rows of `to_frame` as CSV.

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
        ...     cv.grade(cv.HalfspaceContext([[1]], [0], family="bp"), [0]).save(path)
        ...     path.read_text().split(",")[:3]
        ['model', 'position', 'episodes']
        """
        write_text_atomic(path, self._build_position_table().to_csv())

    def plot(self, path: StrPath | Axes | None = None, *, ax: Axes | None = None, kind: str = "accuracy") -> Axes:
        """Plot the results against the number of examples seen, with 95% confidence bands.

        Parameters
        ----------
        path : str, path or matplotlib.axes.Axes, optional
            A .png, .svg or .pdf file to save, or Axes to draw on. By default a new pyplot figure is drawn.
        ax : matplotlib.axes.Axes, optional
            The Axes to draw on.
        kind : {"accuracy", "gap", "outcomes"}, optional
            Accuracy beside the Bayes-optimal predictor's, with the rate of provable mistakes; the Bayes gap; or the
            stacked counts of one model's outcomes.

        Returns
        -------
        matplotlib.axes.Axes

        Raises
        ------
        InputError
            If matplotlib is not installed, or the suffix or `kind` does not apply.

        Examples
        --------
        >>> import ctxverify as cv
        >>> from matplotlib.figure import Figure
        >>> grades = cv.grade(cv.HalfspaceContext([[1], [1]], [0, 0], family="bp"), [0, 1])
        >>> grades.plot(Figure().add_subplot()).get_xlabel()
        'examples seen'
        """
        model_count = len(self.models)
        series = [
            PlotSeries(name, grades.position_statistics, grades.counts, is_learner=index >= model_count)
            for index, (name, grades) in enumerate(self.list_named_grades())
        ]
        draw = get_plot_function(kind, series)
        with open_axes(path, ax) as axes:
            draw(axes, series)
        return axes

    def summary(self) -> str:
        """Return a text table with a row for each model and learner, over all positions.

        Returns
        -------
        str

        Examples
        --------
        >>> import ctxverify as cv
        >>> print(cv.grade(cv.HalfspaceContext([[1], [1]], [0, 0], family="bp"), [0, 1]).summary())
        model  right  wrong  open  contradictory  undecided  accuracy  bayes_accuracy  bayes_gap
        model      0      1     1              0          0    0.5000          0.7500     0.5000
        """
        return self._build_summary_table().to_text()

    @property
    def contradictory_episodes(self) -> list[int]:
        """The indices of the episodes whose own labels fit no task. They refute the family, and not a model."""
        return sorted(index for index, episode in self._find_graded_episodes().items() if _is_contradictory(episode))

    @property
    def notes(self) -> list[str]:
        """Sentences on what limits the result: a refuted family, no forced label, or missing posteriors."""
        episodes = list(self._find_graded_episodes().values())
        notes = []
        if contradictory_count := sum(map(_is_contradictory, episodes)):
            notes.append(
                f"In {contradictory_count:,} of {format_count(len(episodes), 'episode')} no task fits the labels. That "
                "refutes the family, not the model. For noisy labels, give --eta (eta= in Python)."
            )
        analyses = [episode.analysis for episode in episodes if not _is_contradictory(episode)]
        if analyses and not any("forced" in analysis.statuses for analysis in analyses):
            is_noisy = any(0 < grades.eta < 1 for grades in self.models.values())
            cause = "Noisy examples exclude no task, so no label is forced" if is_noisy else "No label was forced"
            notes.append(f"{cause} anywhere, and no prediction could be proved wrong.")
        if missing_count := sum(analysis.posteriors is None for analysis in analyses):
            notes.append(
                f"In {missing_count:,} of {format_count(len(episodes), 'episode')} there are too many tasks to count, "
                "so the Bayes-optimal predictor is unknown there."
            )
        return notes

    def _find_graded_episodes(self) -> dict[int, GradedEpisode]:
        """Return, by index, the episodes that were graded for some model."""
        return {
            index: episode
            for grades in self.models.values()
            for index, episode in enumerate(grades.episodes)
            if not isinstance(episode, Failure)
        }

    def list_named_grades(self) -> list[tuple[str, Grades]]:
        """Return the name and grades of each model, and then of each learner."""
        learners = [(format_learner_name(name), grades) for name, grades in self.learners.items()]
        return [*self.models.items(), *learners]

    def _build_position_table(self) -> Table:
        rows = [(name, *row) for name, grades in self.list_named_grades() for row in grades.position_rows]
        return Table(("model", *PositionRow._fields), rows)

    def _build_summary_table(self) -> Table:
        rows = [
            [name, *(grades.totals[outcome] for outcome in _TABLE_OUTCOMES), *grades.overall.values()]
            for name, grades in self.list_named_grades()
        ]
        return Table(("model", *_TABLE_OUTCOMES, *_MEAN_COLUMNS), rows)

    def _encode_shared_fields(self) -> dict[str, Any]:
        return {
            "contradictory_episodes": self.contradictory_episodes,
            "notes": self.notes,
            "learners": {name: grades.encode_model_fields() for name, grades in self.learners.items()},
        }

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)
        episodes = next(iter(self.models.values())).episodes
        caption = f"{len(self._find_graded_episodes()):,} of {format_count(len(episodes), 'episode')} graded"
        return notes + self._build_summary_table().to_html(caption)


@dataclass(frozen=True, repr=False)
class Grades(_Report):
    """The result of `grade` for one model.

    Attributes
    ----------
    outcomes : list
        `outcomes[e][i]` is "right", "wrong", "open", "undecided" or "contradictory". An episode that could not be
        graded is a `Failure`.
    counts : dict of str to list of int
        For each outcome, the number of episodes that have it at each position.
    totals : dict of str to int
        The same over all positions.
    bayes_gap : list of Fraction or None
        At each position, the model's exact expected excess error over the Bayes-optimal predictor, as a mean over the
        episodes whose tasks could be counted. None if there are none.
    overall : dict of str to float or None
        "accuracy", "bayes_accuracy" and "bayes_gap" over all positions.
    learners : mapping of str to Grades
        The grades of the learners that were asked for.
    failures : dict of int to Failure
        The episodes that could not be graded.

    Examples
    --------
    >>> import ctxverify as cv
    >>> grades = cv.grade(cv.HalfspaceContext([[1, 1], [1, 0]], [1, 1], family="bp"), [1, 0])
    >>> grades.outcomes, grades.bayes_gap
    ([['open', 'open']], [Fraction(0, 1), Fraction(1, 3)])
    """

    episodes: list[GradedEpisode | Failure]
    eta: Fraction = Fraction(0)
    learners: Mapping[str, Grades] = field(default_factory=dict)
    name: str = DEFAULT_MODEL_NAME

    @property
    def models(self) -> Mapping[str, Grades]:
        return {self.name: self}

    @cached_property
    def outcomes(self) -> list[list[str] | Failure]:
        return [episode if isinstance(episode, Failure) else episode.list_outcomes() for episode in self.episodes]

    @cached_property
    def counts(self) -> dict[str, list[int]]:
        columns = zip_longest(*(episode for episode in self.outcomes if not isinstance(episode, Failure)))
        counters = [Counter(column) for column in columns]
        return {outcome: [counter[outcome] for counter in counters] for outcome in OUTCOMES}

    @property
    def totals(self) -> dict[str, int]:
        return {outcome: sum(counts) for outcome, counts in self.counts.items()}

    @property
    def failures(self) -> dict[int, Failure]:
        return {index: episode for index, episode in enumerate(self.episodes) if isinstance(episode, Failure)}

    @cached_property
    def bayes_gap(self) -> list[Fraction | None]:
        return [statistics.compute_exact_bayes_gap() for statistics in self.position_statistics]

    @cached_property
    def overall(self) -> dict[str, float | None]:
        observations = [entry for statistics in self.position_statistics for entry in statistics.observations]
        return dict(zip(_MEAN_COLUMNS, _list_means(Statistics(observations, self.eta)), strict=True))

    @cached_property
    def position_statistics(self) -> list[Statistics]:
        return group_by_position(self._find_graded_episodes().values(), self.eta)

    @cached_property
    def position_rows(self) -> list[PositionRow]:
        return [self._build_position_row(position) for position in range(len(self.position_statistics))]

    def table(self) -> str:
        """Return the counts, accuracy and Bayes gap at each position as text.

        Returns
        -------
        str

        Examples
        --------
        >>> import ctxverify as cv
        >>> print(cv.grade(cv.HalfspaceContext([[1], [1]], [0, 0], family="bp"), [0, 1]).table())
        position  right  wrong  open  contradictory  undecided  accuracy  bayes_accuracy  bayes_gap
               0      0      0     1              0          0    1.0000          0.5000     0.0000
               1      0      1     0              0          0    0.0000          1.0000     1.0000
        """
        rows: list[list[Cell]] = [
            [position, *(self.counts[outcome][position] for outcome in _TABLE_OUTCOMES), *_list_means(statistics)]
            for position, statistics in enumerate(self.position_statistics)
        ]
        return Table(("position", *_TABLE_OUTCOMES, *_MEAN_COLUMNS), rows).to_text()

    def to_json(self) -> dict[str, Any]:
        """Return the result as `ctxverify grade --json` prints it.

        Returns
        -------
        dict

        Examples
        --------
        >>> import ctxverify as cv
        >>> cv.grade(cv.HalfspaceContext([[1, 1], [1, 0]], [1, 1], family="bp"), [1, 0]).to_json()["exact_bayes_gap"]
        [0, '1/3']
        """
        return self.encode_model_fields() | {"eta": rational_to_json(self.eta)} | self._encode_shared_fields()

    def encode_model_fields(self) -> dict[str, Any]:
        """Return the JSON fields that differ between models."""
        exact_bits = sum(statistics.estimate_exact_gap_bits() for statistics in self.position_statistics)
        exact_gaps = None
        if exact_bits <= _MAX_EXACT_JSON_BITS:
            exact_gaps = [None if gap is None else rational_to_json(gap) for gap in self.bayes_gap]
        return {
            "totals": self.totals,
            "counts": self.counts,
            "overall": self.overall,
            "positions": [row._asdict() for row in self.position_rows],
            "exact_bayes_gap": exact_gaps,
            "outcomes": [episode.to_json() if isinstance(episode, Failure) else episode for episode in self.outcomes],
        }

    def _build_position_row(self, position: int) -> PositionRow:
        statistics = self.position_statistics[position]
        accuracy_band = statistics.accuracy.compute_band()
        bayes_band = statistics.bayes_accuracy.compute_band()
        gap_band = statistics.bayes_gap.compute_band()
        return PositionRow(
            position=position,
            episodes=len(statistics.observations),
            **{outcome: counts[position] for outcome, counts in self.counts.items()},
            accuracy=statistics.accuracy.mean,
            accuracy_low=accuracy_band.low,
            accuracy_high=accuracy_band.high,
            bayes_episodes=len(statistics.bayes_accuracy.values),
            bayes_accuracy=statistics.bayes_accuracy.mean,
            bayes_accuracy_low=bayes_band.low,
            bayes_accuracy_high=bayes_band.high,
            bayes_expected_accuracy=statistics.bayes_expected_accuracy.mean,
            bayes_gap=statistics.bayes_gap.mean,
            bayes_gap_low=gap_band.low,
            bayes_gap_high=gap_band.high,
        )

    def __repr__(self) -> str:
        totals = {"episodes": len(self.episodes), **self.totals, "failures": len(self.failures)}
        return f"Grades({', '.join(f'{name}={count}' for name, count in totals.items())})"


class GradeComparison(_Report, Mapping[Hashable, Grades]):
    """The result of `grade` for several models: a mapping from each name to its `Grades`.

    `to_frame`, `save`, `plot`, `summary` and `to_json` cover all the models.

    Attributes
    ----------
    learners : mapping of str to Grades
        The grades of the learners that were asked for.

    Examples
    --------
    >>> import ctxverify as cv
    >>> comparison = cv.grade(cv.HalfspaceContext([[1], [1]], [0, 0], family="bp"), {"a": [0, 0], "b": [0, 1]})
    >>> {name: grades.totals["wrong"] for name, grades in comparison.items()}
    {'a': 0, 'b': 1}
    """

    def __init__(self, models: Mapping[Hashable, Grades], learners: Mapping[str, Grades]) -> None:
        self._models = dict(models)
        self.learners = learners

    @property
    def models(self) -> Mapping[str, Grades]:
        return {grades.name: grades for grades in self.values()}

    def __getitem__(self, name: Hashable) -> Grades:
        return self._models[name]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._models)

    def __len__(self) -> int:
        return len(self._models)

    def to_json(self) -> dict[str, Any]:
        """Return the result as `ctxverify grade --json` prints it for several models.

        Returns
        -------
        dict

        Examples
        --------
        >>> import ctxverify as cv
        >>> list(cv.grade(cv.HalfspaceContext([[1]], [0], family="bp"), {"a": [0], "b": [1]}).to_json()["models"])
        ['a', 'b']
        """
        models = {name: grades.encode_model_fields() for name, grades in self.models.items()}
        eta = next(iter(self.values())).eta
        return {"models": models, "eta": rational_to_json(eta)} | self._encode_shared_fields()

    def __repr__(self) -> str:
        return f"GradeComparison({self._models!r})"


def format_learner_name(learner: str) -> str:
    """Return the name of a learner in a table or plot, where it stands beside the user's models."""
    return f"learner {learner}"


def _is_contradictory(episode: GradedEpisode) -> bool:
    return episode.analysis.is_realizable is False


def _list_means(statistics: Statistics) -> list[float | None]:
    """Return the values of `_MEAN_COLUMNS`."""
    return [statistics.accuracy.mean, statistics.bayes_accuracy.mean, statistics.bayes_gap.mean]
