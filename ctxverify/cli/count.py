"""`ctxverify count`."""

import sys

import click

from ctxverify._util.formatting import format_count
from ctxverify.cli.options import (
    certificate_option,
    check_output,
    column_options,
    monitor_work,
    reading_options,
    time_limit_option,
)
from ctxverify.cli.output import (
    HOLDS,
    REFUTED,
    get_source_fields,
    json_option,
    print_json,
    print_line,
    print_source,
    print_verdict,
)


@click.command("count")
@click.argument("path", metavar="CONTEXT")
@reading_options
@column_options
@certificate_option
@time_limit_option
@json_option
def command(
    path: str,
    family: str | None,
    numbers: str | None,
    label: str | None,
    positive: str | None,
    ignore: tuple[str, ...],
    output: str | None,
    time_limit: float | None,
    as_json: bool,
) -> None:
    """Count the tasks that fit a context.

    The examples may read at most 32 hidden bits. The exit status is 1 if no task fits.
    """
    from ctxverify.analysis.counting import count_tasks
    from ctxverify.files.contexts import read_context
    from ctxverify.linalg.rationals import rational_to_json

    check_output(output, path)
    with monitor_work(time_limit):
        context = read_context(path, family, numbers=numbers, label=label, positive=positive, ignore=ignore)
        result = count_tasks(context)
    if output:
        result.certificate.save(output)
    if as_json:
        print_json({"count": rational_to_json(result.count), "certificate": output} | get_source_fields(context))
    else:
        verb = "fits" if result.count == 1 else "fit"
        text = f"{format_count(result.count, 'task')} {verb} the {format_count(context.m, 'example')}."
        print_verdict("count", result.count > 0, text)
        if output:
            print_line(f"certificate: {output}")
        print_source(context)
    sys.exit(HOLDS if result.count else REFUTED)
