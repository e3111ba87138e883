"""HiGHS, as a source of suggested bases and points. Its model status is only a suggestion too."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from threading import Event
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctxverify._util.deadline import check_deadline, get_remaining_seconds
from ctxverify.numeric.arrays import CompressedRows, Floats
from ctxverify.numeric.worker_thread import call_on_worker_thread

BASIC, AT_LOWER, AT_UPPER = 0, 1, 2
_STATUS_BY_HIGHS_CODE = np.array([AT_LOWER, BASIC, AT_UPPER, AT_LOWER, AT_LOWER], dtype=np.int8)

_DEFAULT_OPTIONS = {"output_flag": False, "threads": 1, "small_matrix_value": 1e-12}
_PRIMAL_SIMPLEX = 4
# A verdict from presolve comes with no ray, and where the dual simplex method ends without one the primal may not.
_RETRY_OPTIONS: list[dict[str, object]] = [
    {},
    {"presolve": "off"},
    {"presolve": "off", "simplex_strategy": _PRIMAL_SIMPLEX},
]
# HiGHS refuses a model with larger numbers. The basis of a clipped model is still a useful start.
_MAX_COEFFICIENT = 1e14
_MAX_BOUND = 1e18
_CANCELLABLE_MIN_NONZEROS = 20_000  # callbacks slow every iteration, and a smaller model is soon solved

_logger = logging.getLogger(__name__)


class HighsError(RuntimeError):
    """A HiGHS call returned `kError`. Callers recover, since the exact solvers need no suggestion."""


def check_status(status: Any, call: str) -> None:
    """Raise `HighsError` if `status`, which the HiGHS method named `call` returned, is `kError`."""
    if status.name == "kError":
        raise HighsError(f"HiGHS returned kError from {call}")


def log_fallback(error: HighsError) -> None:
    """Report that the exact solvers continue without a suggestion, which can take much longer."""
    _logger.warning("%s; continuing in exact arithmetic alone, which is slower", error)


@dataclass(frozen=True)
class Basis:
    """A simplex basis.

    Attributes
    ----------
    variable_status
        BASIC, AT_LOWER or AT_UPPER for each column and then each row.
    infeasible_basic_index
        A basic variable whose row of the tableau seems to prove infeasibility.
    """

    variable_status: NDArray[np.int8]
    infeasible_basic_index: int | None = None


class Model:
    """Minimise cost · x, where `lower` and `upper` bound first x and then the values of `rows`."""

    def __init__(self, cost: Floats, rows: CompressedRows, lower: Floats, upper: Floats, **options: object) -> None:
        import highspy  # most contexts never need it

        self.highs = highspy.Highs()
        self.cancelled = Event()
        for name, value in (_DEFAULT_OPTIONS | options).items():
            self._set_option(name, value)
        indptr, indices, data = rows
        n = len(cost)
        cost, data = (np.clip(values, -_MAX_COEFFICIENT, _MAX_COEFFICIENT) for values in (cost, data))
        lower, upper = np.minimum(lower, _MAX_BOUND), np.maximum(upper, -_MAX_BOUND)
        status = self.highs.passModel(
            n, len(indptr) - 1, len(data), int(highspy.MatrixFormat.kRowwise), int(highspy.ObjSense.kMinimize), 0.0,
            cost, lower[:n], upper[:n], lower[n:], upper[n:],
            indptr.astype(np.int32), indices.astype(np.int32), data, np.zeros(n, dtype=np.int32),
        )  # fmt: skip
        check_status(status, "passModel")
        self._is_cancellable = len(data) >= _CANCELLABLE_MIN_NONZEROS

    def _set_option(self, name: str, value: object) -> None:
        check_status(self.highs.setOptionValue(name, value), f"setOptionValue({name!r}, {value!r})")

    def run(self) -> None:
        """Solve the model. Raise `HighsError` if HiGHS fails, and `Undecided` at the time limit."""
        check_deadline("searching with HiGHS")
        self._set_option("time_limit", self.highs.getRunTime() + max(get_remaining_seconds(), 0.0))
        run = self._run_with_callbacks if self._is_cancellable else self.highs.run
        status = call_on_worker_thread(run, cancel=self.cancelled.set)
        check_deadline("searching with HiGHS")
        check_status(status, "run")

    def _run_with_callbacks(self) -> Any:
        """Run until HiGHS ends or `cancelled` is set, and return the status."""
        callbacks = (self.highs.cbSimplexInterrupt, self.highs.cbIpmInterrupt)
        for callback in callbacks:
            callback.subscribe(lambda event: event.interrupt(self.cancelled.is_set()))
        try:
            return self.highs.run()
        finally:
            for callback in callbacks:
                callback.clear()

    def get_status(self) -> str:
        return self.highs.getModelStatus().name

    def get_solution(self) -> tuple[Floats, Floats]:
        """Return the variables, and the multipliers of the rows."""
        solution = self.highs.getSolution()
        return np.array(solution.col_value), np.array(solution.row_dual)

    def get_basis(self) -> Basis | None:
        basis = self.highs.getBasis()
        if not basis.valid:
            return None
        codes = np.fromiter(map(int, basis.col_status + basis.row_status), dtype=np.int8)
        return Basis(_STATUS_BY_HIGHS_CODE[codes])

    def find_dual_ray(self) -> Floats | None:
        """Return multipliers of the rows that seem to prove infeasibility."""
        if self.get_status() != "kInfeasible":
            return None
        status, exists, ray = call_on_worker_thread(self.highs.getDualRay)  # which may solve the model again
        check_status(status, "getDualRay")
        return np.array(ray) if exists else None


def suggest_bases(
    cost: Floats, rows: CompressedRows, lower: Floats, upper: Floats, **options: object
) -> Iterator[Basis]:
    """Yield the final basis of each attempt, until one comes with an optimum or a ray."""
    errors = []
    for retry_options in _RETRY_OPTIONS:
        try:
            model = Model(cost, rows, lower, upper, **options | retry_options)
            model.run()
            if (basis := model.get_basis()) is None:
                continue
            ray = model.find_dual_ray()
        except HighsError as error:
            errors.append(error)
            continue
        yield basis if ray is None else _locate_infeasible_variable(basis, ray, rows)
        if ray is not None or model.get_status() in ("kOptimal", "kUnbounded"):
            return
    if len(errors) == len(_RETRY_OPTIONS):
        log_fallback(errors[-1])


def _locate_infeasible_variable(basis: Basis, ray: Floats, rows: CompressedRows) -> Basis:
    """The ray is a row of the basis inverse, so its row of the tableau is nonzero at only one basic variable."""
    column_count = len(basis.variable_status) - len(ray)
    column_entries = np.bincount(rows.indices, rows.data * np.repeat(ray, np.diff(rows.indptr)), column_count)
    magnitudes = np.abs(np.concatenate([column_entries, ray]))
    return Basis(basis.variable_status, int(np.argmax(magnitudes * (basis.variable_status == BASIC))))
