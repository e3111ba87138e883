"""`ctxverify curve`."""

from typing import TYPE_CHECKING, Any

import click

from ctxverify._util.formatting import format_count
from ctxverify.cli.options import (
    LEARNER_CHOICE,
    batch_options,
    check_report_outputs,
    get_journal_directory,
    report_options,
    task_options,
)
from ctxverify.cli.output import HOLDS, json_option, print_json, print_line, print_report_paths, print_table
from ctxverify.errors import InputError, quote_value

if TYPE_CHECKING:
    from ctxverify.batch.curve_results import Curve, Point

_DEFAULT_SIZE_MULTIPLES = (1, 2, 4, 8, 16, 32, 64)
_SIGNIFICANT_DIGITS = 3


@click.command("curve")
@task_options
@click.option(
    "-m", "--m", "--sizes", "sizes", metavar="M,M,...", help="Numbers of examples.  [default: n, 2n, ... 64n]"
)
@click.option("--learner", type=LEARNER_CHOICE, multiple=True, help="Repeat it to compare learners.")
@click.option("--episodes", type=int, default=100, show_default=True, help="For each learner and m.")
@click.option("--queries", type=int, help="Measure each risk on so many fresh examples.  [default: exact, if fast]")
@click.option("--delta", default="0.05", show_default=True, help="The probability that the band misses anywhere.")
@click.option("--seed", type=int, default=0, show_default=True)
@report_options
@batch_options
@json_option
def command(sizes: str | None, output: str | None, plot: str | None, as_json: bool, **options: Any) -> None:
    """Measure risk against the number of examples, with a confidence band and the theorem's bound.

    An episode in which the learner proves its context unrealizable counts as a coin toss, with risk 1/2.
    """
    from ctxverify.batch.curves import learning_curve
    from ctxverify.cli.batches import exit_with_batch_status, label_failures

    check_report_outputs(output, plot)
    example_counts = _parse_sizes(sizes, options["n"])
    curve = learning_curve(sizes=example_counts, progress=True, resume=get_journal_directory(), **options)
    if output:
        curve.save(output)
    if plot:
        curve.plot(plot)
    if as_json:
        print_json(curve.to_json() | {"output": output, "plot": plot})
    else:
        _print_curve(curve, options["family"])
        print_report_paths(output, plot)
    exit_with_batch_status(label_failures(curve.failures), HOLDS)


def _parse_sizes(sizes: str | None, n: int) -> list[int]:
    if sizes is None:
        return [max(n, 1) * multiple for multiple in _DEFAULT_SIZE_MULTIPLES]
    try:
        return list(map(int, sizes.split(",")))
    except ValueError:
        raise InputError(f"-m takes comma-separated integers, such as 10,100; not {quote_value(sizes)}") from None


def _print_curve(curve: Curve, family: str) -> None:
    from ctxverify.bounds.statements import format_decimal
    from ctxverify.families.registry import get_family

    method = f"measured on {format_count(curve.queries, 'fresh example')}" if curve.queries else "exact"
    print_line(f"{curve.title}; {format_count(curve.points[0].episodes, 'episode')} a row, each risk {method}.")
    columns = ["learner", "m", "risk", "band", "the paper's bound", "tightest bound", "no predictor"]
    print_table(columns, map(_format_point, curve.points))
    print_line(f"All the bands hold together, except with probability {format_decimal(curve.delta)}.")
    if any(point.no_predictor for point in curve.points):
        advice = " For noisy labels, use --learner l1." if get_family(family).local_kind else ""
        print_line(f"An episode with no predictor counts as a coin toss.{advice}")


def _format_point(point: Point) -> list[str]:
    from ctxverify.bounds.statements import format_bound, format_decimal

    risk = "-" if point.risk is None else f"{float(point.risk):.{_SIGNIFICANT_DIGITS}g}"
    low = format_decimal(point.low, _SIGNIFICANT_DIGITS, up=False)
    high = format_decimal(point.high, _SIGNIFICANT_DIGITS)
    bounds = [
        "-" if bound is None else format_bound(bound, _SIGNIFICANT_DIGITS)
        for bound in (point.paper_bound, point.tightest_bound)
    ]
    return [point.learner, f"{point.m:,}", risk, f"{low} to {high}", *bounds, f"{point.no_predictor:,}"]
