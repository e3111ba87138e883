import sys

import click

from ctxverify.cli.options import column_options, model_reading_options
from ctxverify.cli.output import HOLDS, REFUTED, get_source_fields, json_option, print_json, print_verdict


@click.command("check")
@click.argument("path", metavar="CERTIFICATE")
@click.option("--context", metavar="CONTEXT", help="Also confirm that the certificate is about this file.")
@click.option("--predictor", metavar="PREDICTOR", help="Also confirm that it is about the predictor in this file.")
@model_reading_options
@column_options
@json_option
def command(
    path: str,
    context: str | None,
    predictor: str | None,
    family: str | None,
    numbers: str | None,
    label: str | None,
    positive: str | None,
    ignore: tuple[str, ...],
    as_json: bool,
) -> None:
    """Check a certificate with the independent checker, and say what it proves."""
    from ctxverify.analysis.verification import ReadingOptions, check_with_source

    checked = check_with_source(path, context, predictor, ReadingOptions(family, numbers, label, positive, ignore))
    result = checked.verdict
    if as_json:
        print_json(result._asdict() | get_source_fields(checked))
    else:
        print_verdict("valid" if result.valid else "invalid", result.valid, f"{result.message}.")
    sys.exit(HOLDS if result.valid else REFUTED)
