"""`ctxverify learn`."""

from typing import TYPE_CHECKING

import click

from ctxverify.cli.options import (
    batch_options,
    certificates_option,
    check_output,
    column_options,
    dtype_option,
    get_journal_directory,
    learner_option,
    monitor_work,
    reading_options,
)
from ctxverify.cli.output import json_option
from ctxverify.cli.results import print_fit, report_result

if TYPE_CHECKING:
    from ctxverify.contexts.base import Context
    from ctxverify.learners.fit import Fit


@click.command("learn")
@click.argument("path", metavar="CONTEXT")
@reading_options
@column_options
@dtype_option
@learner_option
@certificates_option
@batch_options
@json_option
def command(
    path: str,
    family: str | None,
    numbers: str | None,
    label: str | None,
    positive: str | None,
    ignore: tuple[str, ...],
    dtype: str | None,
    learner: str | None,
    output: str | None,
    jobs: int,
    scheduler: str | None,
    time_limit: float | None,
    as_json: bool,
) -> None:
    """Learn a predictor exactly, or prove that no task fits.

    CONTEXT is a CSV, NPZ or JSON file with one context or a batch. An interrupted batch resumes.
    """
    from ctxverify.files.columns import ColumnOptions
    from ctxverify.files.contexts import read_context_or_batch
    from ctxverify.learners.learning import learn

    with monitor_work(time_limit):
        context = read_context_or_batch(path, family, numbers, options=ColumnOptions(label, positive, ignore))
        check_output(output, path, is_directory=isinstance(context, list))
        if not isinstance(context, list):
            fit = learn(context, learner, dtype=dtype)
    if isinstance(context, list):
        from ctxverify.batch.learning import learn_many
        from ctxverify.cli.batches import report_batch

        results = learn_many(
            context,
            learner,
            dtype=dtype,
            output_directory=output,
            as_json=True,
            jobs=jobs,
            scheduler=scheduler,
            time_limit=time_limit,
            progress=True,
            resume=get_journal_directory(output),
        )
        report_batch(results, output, as_json)
    report_result(fit, print_fit, context, output, as_json, _suggest_learner(fit, context))


def _suggest_learner(fit: Fit, context: Context) -> str | None:
    definition = context.family_definition
    if fit.status == "consistent" and fit.task is None and definition.has_hidden_bits:
        return f"This does not show that a {definition.task_description} fits. For that, use --learner proper."
    if fit.status == "unrealizable" and definition.local_kind:
        return "For noisy labels, use --learner l1."
    return None
