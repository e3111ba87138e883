"""`ctxverify certify`."""

import click

from ctxverify.cli.options import (
    batch_options,
    certificates_option,
    check_output,
    column_options,
    get_journal_directory,
    model_reading_options,
    monitor_work,
)
from ctxverify.cli.output import json_option
from ctxverify.cli.results import print_audit, report_result


@click.command("certify")
@click.argument("path", metavar="CONTEXT")
@click.argument("predictor_path", metavar="PREDICTOR")
@model_reading_options
@column_options
@certificates_option
@batch_options
@json_option
def command(
    path: str,
    predictor_path: str,
    family: str | None,
    numbers: str | None,
    label: str | None,
    positive: str | None,
    ignore: tuple[str, ...],
    output: str | None,
    jobs: int,
    scheduler: str | None,
    time_limit: float | None,
    as_json: bool,
) -> None:
    """Decide exactly which examples a predictor misses.

    PREDICTOR is an NPY file, a row or column of numbers, JSON or a certificate. For a batch it has a row for each
    episode, or is the directory that learn wrote.
    """
    from ctxverify.analysis.certification import certify
    from ctxverify.files.columns import ColumnOptions
    from ctxverify.files.contexts import read_context_or_batch
    from ctxverify.files.predictors import read_predictor_for, read_predictors

    with monitor_work(time_limit):
        context = read_context_or_batch(path, family, numbers, options=ColumnOptions(label, positive, ignore))
        check_output(output, path, predictor_path, is_directory=isinstance(context, list))
        if not isinstance(context, list):
            audit = certify(context, read_predictor_for(predictor_path, context, numbers))
    if isinstance(context, list):
        from ctxverify.batch.certification import certify_many
        from ctxverify.cli.batches import report_batch

        results = certify_many(
            context,
            read_predictors(predictor_path, context, numbers),
            output_directory=output,
            as_json=True,
            jobs=jobs,
            scheduler=scheduler,
            time_limit=time_limit,
            progress=True,
            resume=get_journal_directory(output),
        )
        report_batch(results, output, as_json)
    report_result(audit, print_audit, context, output, as_json)
