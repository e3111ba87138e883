"""`ctxverify repair`."""

import click

from ctxverify.cli.options import (
    certificate_option,
    check_output,
    column_options,
    dtype_option,
    monitor_work,
    reading_options,
    time_limit_option,
)
from ctxverify.cli.output import json_option
from ctxverify.cli.results import print_fit, report_result


@click.command("repair")
@click.argument("path", metavar="CONTEXT")
@click.argument("predictor_path", metavar="PREDICTOR")
@reading_options
@column_options
@dtype_option
@certificate_option
@time_limit_option
@json_option
def command(
    path: str,
    predictor_path: str,
    family: str | None,
    numbers: str | None,
    label: str | None,
    positive: str | None,
    ignore: tuple[str, ...],
    dtype: str | None,
    output: str | None,
    time_limit: float | None,
    as_json: bool,
) -> None:
    """Find a consistent predictor close to the given one, or prove that there is none.

    The certificate holds the new predictor, and serves as a PREDICTOR for the other commands.
    """
    from ctxverify.analysis.repairs import repair
    from ctxverify.files.contexts import read_context
    from ctxverify.files.predictors import read_predictor_for

    check_output(output, path, predictor_path)
    with monitor_work(time_limit):
        context = read_context(path, family, numbers=numbers, label=label, positive=positive, ignore=ignore)
        fit = repair(context, read_predictor_for(predictor_path, context, numbers), dtype=dtype)
    report_result(fit, print_fit, context, output, as_json)
