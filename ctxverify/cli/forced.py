"""`ctxverify forced`."""

import sys

import click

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
    UNDECIDED,
    get_source_fields,
    json_option,
    print_json,
    print_line,
    print_source,
    print_verdict,
)
from ctxverify.errors import InputError

_MEANINGS = {
    "forced": "every task that fits the context labels the query {label}.",
    "open": "two tasks fit the context and give the query different labels.",
    "contradictory": "no task fits the context.",
    "undecided": "the search reached its work limit. To search for longer, give --time-limit.",
}
_EXIT_STATUSES = {"forced": HOLDS, "open": REFUTED, "contradictory": REFUTED, "undecided": UNDECIDED}


@click.command("forced")
@click.argument("path", metavar="CONTEXT")
@click.argument("query", metavar="QUERY")
@reading_options
@column_options
@certificate_option
@time_limit_option
@json_option
def command(
    path: str,
    query: str,
    family: str | None,
    numbers: str | None,
    label: str | None,
    positive: str | None,
    ignore: tuple[str, ...],
    output: str | None,
    time_limit: float | None,
    as_json: bool,
) -> None:
    """Decide whether all tasks that fit the context give a query the same label.

    QUERY is a file with one input. The exit status is 0 if its label is forced, 1 if not, and 3 if undecided.
    """
    from ctxverify.analysis.forcing import forced
    from ctxverify.files.columns import ColumnOptions
    from ctxverify.files.contexts import read_context
    from ctxverify.files.queries import QueryFile

    check_output(output, path, query)
    with monitor_work(time_limit):
        context = read_context(path, family, numbers=numbers, label=label, positive=positive, ignore=ignore)
        n, columns = getattr(context, "n", None), getattr(context, "columns", None)
        queries = QueryFile(query, numbers, ColumnOptions(label, positive, ignore), columns, context.family, n)
        query_context = queries.build_context(context.family, n, columns)
        if query_context.m != 1:
            raise InputError(f"{query}: the query must be one input, not {query_context.m:,}")
        if query_context.family != context.family:
            raise InputError(
                f"{query}: the query is of family {query_context.family}, but the context of {context.family}"
            )
        result = forced(context, query_context)
    certificate_path = output if result.certificate else None
    if certificate_path and result.certificate:
        result.certificate.save(certificate_path)
    if as_json:
        sources = get_source_fields(context) | get_source_fields(query_context, "query_table")
        print_json(result.to_json() | {"certificate": certificate_path} | sources)
    else:
        print_verdict(result.status, result.status == "forced", _MEANINGS[result.status].format(label=result.label))
        if output:
            print_line(f"certificate: {certificate_path or 'none, as nothing is proved'}")
        print_source(context)
        print_source(query_context, "query table")
    sys.exit(_EXIT_STATUSES[result.status])
