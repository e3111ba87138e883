"""Fits and audits in words."""

import math
import sys
import textwrap
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, NoReturn

from ctxverify._util.formatting import format_count
from ctxverify.cli.output import (
    HOLDS,
    REFUTED,
    get_source_fields,
    print_json,
    print_line,
    print_source,
    print_table,
    print_verdict,
)

if TYPE_CHECKING:
    from ctxverify.analysis.certification import Audit
    from ctxverify.contexts.base import Context
    from ctxverify.learners.fit import Fit
    from ctxverify.predictors.linear import LinearPredictor

SUCCESS_STATUSES = frozenset({"consistent", "optimal"})
_MAX_PRINTED_INDICES = 20
_MAX_READABLE_DENOMINATOR = 1000
_MAX_FORMULA_LENGTH = 1000


def report_result[Result: (Fit, Audit)](
    result: Result,
    print_result: Callable[[Result, Context], None],
    context: Context,
    output: str | None,
    as_json: bool,
    advice: str | None = None,
) -> NoReturn:
    """Save the certificate in `output`, print the result, and exit."""
    if output:
        result.certificate.save(output)
    if as_json:
        print_json(result.to_json() | {"certificate": output} | get_source_fields(context))
    else:
        print_result(result, context)
        if output:
            print_line(f"certificate: {output}")
        if advice:
            print_line(advice)
        print_source(context)
    sys.exit(HOLDS if result.status in SUCCESS_STATUSES else REFUTED)


def format_indices(indices: Sequence[int]) -> str:
    text = ", ".join(map(str, indices[:_MAX_PRINTED_INDICES]))
    omitted_count = len(indices) - _MAX_PRINTED_INDICES
    return f"{text} and {omitted_count:,} more (--json lists all)" if omitted_count > 0 else text


def format_label(label: int | str, context: Context) -> str:
    """Return the user's own name for a label, if the context has class names."""
    if context.classes is None:
        return str(label)
    negative, positive = context.classes
    if label == 1:
        return str(positive)
    return f"not {positive}" if negative is None else str(negative)


def print_fit(fit: Fit, context: Context) -> None:
    """Print the result of `learn` or `repair`."""
    examples = format_count(context.m, "example")
    task_description = context.family_definition.task_description
    if fit.predictor is None:
        _print_refutation(fit, context)
        return
    if fit.task is not None:
        print_verdict(fit.status, True, f"this {task_description} fits all {examples}.")
        _print_vector("task", fit.task)
        if formula := context.family_definition.format_formula(fit.task, context.columns):
            print_line(f"formula: {textwrap.shorten(formula, _MAX_FORMULA_LENGTH, placeholder=' ...')}")
        return
    if fit.loss is not None:
        print_verdict(fit.status, True, f"the predictor misses {len(fit.errors):,} of {examples}.")
        _print_loss_bounds(len(fit.errors), fit.loss)
    else:
        print_verdict(fit.status, True, f"the predictor gets all {examples} right.")
    if fit.distance is not None:
        distance = _format_number(fit.distance)
        print_line(f"distance from the original: {distance}" if fit.distance else "It needed no change.")
    _print_parameters(fit.predictor)


def _print_refutation(fit: Fit, context: Context) -> None:
    examples = format_count(context.m, "example")
    core = fit.core or []
    if fit.status == "inseparable":
        print_verdict(fit.status, False, f"no weights fit the {examples} with this predictor's threshold and tie rule.")
        if core:
            print_line(f"These cannot all have their labels (counting from 0): {format_indices(core)}")
        return
    is_about_weights = fit.certificate.claim == "inseparable"
    subject = "choice of weights" if is_about_weights else context.family_definition.task_description
    print_verdict(fit.status, False, f"no {subject} fits the {examples}.")
    if len(core) == 1:
        print_line(f"Example {core[0]} (counting from 0) cannot have its label.")
    elif core:
        print_line(f"These {len(core):,} contradict each other (counting from 0): {format_indices(core)}")


def _print_loss_bounds(error_count: int, loss: Fraction) -> None:
    from ctxverify.linalg.rationals import format_rational

    optimum = format_rational(loss)
    print_line(f"Proved: its errors ({error_count:,}) ≤ the L1 optimum ({optimum}) ≤ the errors of every w.")
    print_line(f"So no w misses fewer than {math.ceil(loss):,}: a lower bound on a minimum that is NP-hard to find.")


def _print_parameters(predictor: LinearPredictor) -> None:
    from ctxverify.linalg.rationals import format_rational
    from ctxverify.predictors.halfspace import HalfspacePredictor
    from ctxverify.predictors.local import LocalPredictor

    if isinstance(predictor, LocalPredictor):
        _print_vector("weights", predictor.weights)
        print_line(f"threshold: {format_rational(predictor.threshold)}")
    elif isinstance(predictor, HalfspacePredictor):
        _print_vector("weights", predictor.weights)
        if predictor.bias or predictor.family_definition.has_bias:
            print_line(f"bias: {format_rational(predictor.bias)}")


def _print_vector(name: str, values: object) -> None:
    from ctxverify.linalg.display import format_brief

    text = format_brief(values)
    is_abbreviated = "..." in text or "≈" in text
    print_line(f"{name}: {text} (--json has them exactly)" if is_abbreviated else f"{name}: {text}")


def print_audit(audit: Audit, context: Context) -> None:
    """Print the result of `certify`."""
    examples = format_count(context.m, "example")
    if audit.consistent:
        print_verdict(audit.status, True, f"the predictor gets all {examples} right.")
    else:
        text = f"the predictor misses {len(audit.errors):,} of {examples} (counting from 0)."
        print_verdict(audit.status, False, text)
        _print_errors(audit, context)
    if audit.ties:
        _print_ties(audit, context)
    if audit.fragile is None:
        print_line("Rounding was not analysed: the verdict is about exact arithmetic.")
    elif audit.fragile:
        print_line(f"Rounding in {audit.precision} could change the label of: {format_indices(audit.fragile)}")


def _print_ties(audit: Audit, context: Context) -> None:
    first_tie = context[audit.ties[0]]
    if isinstance(audit.predictor.scores(first_tie)[0], tuple):
        print_line(f"Several classes have the highest score, so the tie rule decides: {format_indices(audit.ties)}")
    else:
        label = format_label(audit.predictor.predict(first_tie).item(0), context)
        print_line(f"Exactly on the threshold, and so labelled {label}: {format_indices(audit.ties)}")


def _print_errors(audit: Audit, context: Context) -> None:
    """Print the score of each error, or if there is one for each class, the prediction and its margin."""
    indices = audit.errors[:_MAX_PRINTED_INDICES]
    examples = context[indices]
    evaluation = audit.predictor.evaluate(examples)
    columns: dict[str, Sequence[object]] = {
        "example": indices,
        "label": [format_label(label, context) for label in examples.y.tolist()],
    }
    scores = evaluation.compute_scores().to_fractions()
    if single_scores := [score for score in scores if isinstance(score, Fraction)]:
        columns["exact score"] = list(map(_format_number, single_scores))
    else:
        margins = evaluation.compute_margins(examples.y)
        columns["prediction"] = [format_label(label, context) for label in evaluation.predict_labels().tolist()]
        columns["exact margin"] = ["-" if margin is None else _format_number(margin) for margin in margins]
    print_table(list(columns), zip(*columns.values(), strict=True))
    if len(audit.errors) > len(indices):
        print_line(f"and {len(audit.errors) - len(indices):,} more (--json lists all)")


def _format_number(value: Fraction) -> str:
    """Return `value` exactly, followed by a decimal approximation if it is a long fraction."""
    from ctxverify.linalg.rationals import format_rational

    text = format_rational(value)
    return f"{text} ≈ {float(value):.3g}" if "/" in text and value.denominator > _MAX_READABLE_DENOMINATOR else text
