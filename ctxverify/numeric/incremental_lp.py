"""One warm-started HiGHS model, with lazy constraints, for a sequence of programs that each add a row.

A pivot costs time for every row of the model, and few rows are ever active again. So on a long sequence the model
keeps only the recently active rows, and adds another back when a point violates it.
"""

from collections.abc import Iterator
from itertools import islice, takewhile
from threading import Event

import numpy as np

from ctxverify.numeric.arrays import CompressedRows, Floats, Indices
from ctxverify.numeric.highs import HighsError, Model, check_status, log_fallback
from ctxverify.numeric.worker_thread import call_on_worker_thread

type Suggestion = tuple[Floats, Floats]  # a point, and the multipliers of the rows

_MAX_SLACK = 1e-3  # enough for a point to survive rounding; a larger one costs pivots
_NO_SCALING, _DEVEX_PRICING = 0, 1  # the cheapest settings to restart from
_OPTIONS = {
    "presolve": "off",
    "simplex_scale_strategy": _NO_SCALING,
    "simplex_dual_edge_weight_strategy": _DEVEX_PRICING,
}
_FEASIBILITY_TOLERANCE = 1e-7  # that of HiGHS
_PROGRAMS_PER_THREAD = 64  # starting a thread costs about as much as one program
_KEPT_ROWS_PER_COLUMN = 2
_KEPT_EXTRA_ROWS = 20


def solve_flipped_prefixes(
    rows: tuple[Indices, Indices, Floats], rhs: Floats, gap: int, width: int
) -> Iterator[Suggestion]:
    """For i = 0, 1, ...: over v in [-1, 1]^width, maximise the least slack of rows 0..i-1 and of row i flipped.

    Row i is rows[i] · v >= rhs[i], and flipped it is <= rhs[i] - gap. Yields v and the multipliers of the i + 1 rows.
    Both are zero where HiGHS fails, and the next program then starts from a new model.
    """
    suggestions = _iterate_suggestions(CompressedRows(*rows), rhs, gap, width)
    cancelled = Event()

    def solve_block() -> list[Suggestion]:
        return list(takewhile(lambda _: not cancelled.is_set(), islice(suggestions, _PROGRAMS_PER_THREAD)))

    for _ in range(0, len(rhs), _PROGRAMS_PER_THREAD):
        yield from call_on_worker_thread(solve_block, cancel=cancelled.set)


def _iterate_suggestions(rows: CompressedRows, rhs: Floats, gap: int, width: int) -> Iterator[Suggestion]:
    model, has_failed = None, False
    for row in range(len(rhs)):
        try:
            model = model or _MaxMinSlackModel(rows, rhs, width, prefix_length=row)
            suggestion = model.solve_with_flipped_row(row, gap)
        except HighsError as error:
            if not has_failed:
                log_fallback(error)
            model, has_failed = None, True
            suggestion = np.zeros(width), np.zeros(row + 1)
        yield suggestion


class _MaxMinSlackModel:
    """The variables are v and then the least slack. Row k of the HiGHS model is row `_model_rows[k]`."""

    def __init__(self, rows: CompressedRows, rhs: Floats, width: int, prefix_length: int) -> None:
        self._rows, self._rhs, self._width = rows, rhs, width
        self._entry_rows = np.repeat(np.arange(len(rhs)), np.diff(rows.indptr))
        self._model_rows: list[int] = []
        self._last_active = np.arange(len(rhs))  # for each row, the latest program in which it was active
        self._kept_row_count = _KEPT_ROWS_PER_COLUMN * width + _KEPT_EXTRA_ROWS
        no_rows = CompressedRows(np.zeros(1, dtype=np.intp), np.zeros(0, dtype=np.intp), np.zeros(0))
        cost = np.append(np.zeros(width), -1)
        lower, upper = np.append(-np.ones(width), -np.inf), np.append(np.ones(width), _MAX_SLACK)
        self._model = Model(cost, no_rows, lower, upper, **_OPTIONS)
        for row in range(max(0, prefix_length - self._kept_row_count), prefix_length):
            self._add_row(row, rhs[row], np.inf, slack_sign=-1)

    def solve_with_flipped_row(self, row: int, gap: int) -> Suggestion:
        """Solve with `row` flipped, and then leave it in the model unflipped."""
        if len(self._model_rows) > 2 * self._kept_row_count:
            self._delete_inactive_rows()
        model_index = len(self._model_rows)
        self._add_row(row, -np.inf, self._rhs[row] - gap, slack_sign=1)
        while True:
            self._model.run()
            point, duals = self._model.get_solution()
            if not (violated_rows := self._find_violated_rows(row, point)):
                break
            for violated_row in violated_rows:
                self._add_row(violated_row, self._rhs[violated_row], np.inf, slack_sign=-1)
        multipliers = np.zeros(row + 1)
        multipliers[self._model_rows] = np.abs(duals)
        self._last_active[np.flatnonzero(multipliers)] = row
        check_status(self._model.highs.changeCoeff(model_index, self._width, -1), "changeCoeff")
        check_status(self._model.highs.changeRowBounds(model_index, self._rhs[row], np.inf), "changeRowBounds")
        return point[:-1], multipliers

    def _add_row(self, row: int, lower: float, upper: float, slack_sign: int) -> None:
        entries = slice(self._rows.indptr[row], self._rows.indptr[row + 1])
        columns = np.append(self._rows.indices[entries], self._width).astype(np.int32)
        values = np.append(self._rows.data[entries], slack_sign)
        check_status(self._model.highs.addRow(lower, upper, len(columns), columns, values), "addRow")
        self._model_rows.append(row)

    def _find_violated_rows(self, prefix_length: int, point: Floats) -> list[int]:
        """Return the most violated rows outside the model. None matter if the model is infeasible already."""
        min_slack = point[-1]
        if prefix_length < self._kept_row_count or not min_slack > -_FEASIBILITY_TOLERANCE:
            return []
        entries = slice(self._rows.indptr[prefix_length])
        products = self._rows.data[entries] * point[self._rows.indices[entries]]
        slacks = np.bincount(self._entry_rows[entries], products, prefix_length) - self._rhs[:prefix_length]
        if min_slack > _FEASIBILITY_TOLERANCE:
            self._last_active[:prefix_length][slacks < min_slack + _FEASIBILITY_TOLERANCE] = prefix_length
        violated = np.flatnonzero(slacks < min_slack / 2 - _FEASIBILITY_TOLERANCE)
        violated = np.setdiff1d(violated, self._model_rows, assume_unique=True)
        return violated[np.argsort(slacks[violated])[: self._width]].tolist()

    def _delete_inactive_rows(self) -> None:
        oldest_first = np.argsort(self._last_active[self._model_rows])
        deleted = np.sort(oldest_first[: -self._kept_row_count]).astype(np.int32)
        check_status(self._model.highs.deleteRows(len(deleted), deleted), "deleteRows")
        self._model_rows = np.delete(self._model_rows, deleted).tolist()
