"""`count_tasks` and `predict_bayes`: the exact posterior over a family's tasks, under a uniform prior."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ctxverify._util import deadline
from ctxverify.certificates.certificate import Certificate
from ctxverify.certificates.tasks import TaskCountCertificate
from ctxverify.contexts.base import Context, require_context
from ctxverify.contexts.sampling import parse_noise_rate
from ctxverify.errors import InputError
from ctxverify.linalg.display import BriefRepr
from ctxverify.linalg.rationals import rational_to_json, to_fraction
from ctxverify.search.counts import MAX_COUNTED_BITS, count_fitting_tasks, count_prefixes
from ctxverify.search.functions import BooleanFunctions
from ctxverify.search.posterior import (
    MAX_NOISY_BITS,
    MAX_NOISY_EXAMPLES,
    compute_noiseless_posteriors,
    compute_noisy_posteriors,
)

# Each bit that no example reads doubles the count, and Python prints no int of over 4,300 digits.
_MAX_TASK_BITS = 10_000


@dataclass(frozen=True, repr=False)
class TaskCount(BriefRepr):
    """The result of `count_tasks`.

    Attributes
    ----------
    count : int
        The number of tasks that fit every example.
    certificate : Certificate
        The claim, which the checker verifies by its own enumeration.

    Examples
    --------
    >>> import ctxverify as cv
    >>> cv.count_tasks(cv.HalfspaceContext([[1, 1]], [1], family="bp"))
    TaskCount(count=3, certificate=Certificate(claim='task-count'))
    """

    count: int
    certificate: Certificate

    def to_json(self) -> dict[str, Any]:
        """Return the count, as a string if it is past 2^53, without the certificate."""
        return {"count": rational_to_json(self.count)}


def count_tasks(context: Context, *, time_limit: float | None = None) -> TaskCount:
    """Count the tasks that fit a context.

    Parameters
    ----------
    context : HalfspaceContext or LocalContext
        The examples, of any family but `affine`.
    time_limit : float, optional
        In seconds.

    Returns
    -------
    TaskCount

    Raises
    ------
    InputError
        If the family is `affine`, or the examples read more than 32 hidden bits that they do not plainly fix.
    Undecided
        If the time limit passes.

    Examples
    --------
    >>> import ctxverify as cv
    >>> count_tasks(cv.HalfspaceContext([[1, 1, 1], [1, 0, 0]], [1, 0], family="bp")).count
    1
    """
    with deadline.time_limit(time_limit):
        functions = _build_functions(context, "count_tasks")
        if functions.bit_count > _MAX_TASK_BITS:
            raise InputError(f"count_tasks takes tasks of at most {_MAX_TASK_BITS:,} bits, not {functions.bit_count:,}")
        count = count_fitting_tasks(functions, context.y)
    if count is None:
        raise _build_limit_error("count_tasks", functions, MAX_COUNTED_BITS)
    return TaskCount(count, TaskCountCertificate(context, rational_to_json(count)))


def predict_bayes(context: Context, eta: object = 0, *, time_limit: float | None = None) -> list[Fraction | None]:
    """Return the exact probability that the task labels each example with 1, given the examples before it.

    The prior on the tasks is uniform. The Bayes-optimal prediction is 1 where the probability is above 1/2.

    Parameters
    ----------
    context : HalfspaceContext or LocalContext
        The examples, of any family but `affine`.
    eta : number, optional
        The probability that an observed label is flipped. A float means its binary value: write "0.1" for 1/10.
    time_limit : float, optional
        In seconds.

    Returns
    -------
    list of Fraction or None
        m entries, each about the task's own label, before noise. An entry is None if no task fits the earlier examples.

    Raises
    ------
    InputError
        If the family is `affine`, or the examples read more than 32 hidden bits. With noise the limits are 26 bits and
        10,000 examples.
    Undecided
        If the time limit passes.

    Examples
    --------
    >>> import ctxverify as cv
    >>> context = cv.HalfspaceContext([[1, 1], [1, 0]], [1, 1], family="bp")
    >>> predict_bayes(context)
    [Fraction(3, 4), Fraction(2, 3)]
    >>> predict_bayes(context, eta="0.1")
    [Fraction(3, 4), Fraction(9, 14)]
    """
    noise_rate = to_fraction(parse_noise_rate(eta))
    with deadline.time_limit(time_limit):
        functions = _build_functions(context, "predict_bayes")
        if noise_rate in (0, 1):
            labels = 1 - context.y if noise_rate else context.y
            if (counts := count_prefixes(functions, labels)) is None:
                raise _build_limit_error("predict_bayes", functions, MAX_COUNTED_BITS)
            return compute_noiseless_posteriors(counts, labels)
        if (posteriors := compute_noisy_posteriors(functions, context.y, noise_rate)) is not None:
            return [*posteriors]
    if context.m > MAX_NOISY_EXAMPLES:
        raise InputError(f"predict_bayes with eta > 0 takes at most {MAX_NOISY_EXAMPLES:,} examples, not {context.m:,}")
    raise _build_limit_error("predict_bayes with eta > 0", functions, MAX_NOISY_BITS)


def _build_functions(context: Context, operation: str) -> BooleanFunctions:
    deadline.check_deadline("starting")
    if not require_context(context).family_definition.has_hidden_bits:
        raise InputError(f"{operation} needs a finite class of tasks, and family {context.family} has infinitely many")
    return context.build_functions()


def _build_limit_error(operation: str, functions: BooleanFunctions, max_bits: int) -> InputError:
    bit_count = functions.drop_unused_bits()[0].bit_count
    return InputError(
        f"{operation} enumerates the tasks, and these examples read {bit_count:,} hidden bits, past the limit of "
        f"{max_bits}. The limit does not apply to forced, to learner proper, or to the provable mistakes of grade"
    )
