"""`ctxverify predict`."""

import click

from ctxverify._util.formatting import escape_control_characters
from ctxverify.cli.options import column_options, model_reading_options, monitor_work, time_limit_option
from ctxverify.cli.output import get_source_fields, json_option, print_json, print_source


@click.command("predict")
@click.argument("path", metavar="INPUTS")
@click.argument("predictor_path", metavar="PREDICTOR")
@model_reading_options
@column_options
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
    time_limit: float | None,
    as_json: bool,
) -> None:
    """Print a predictor's exact label for each input: 0 or 1, or a multi-class model's own class.

    INPUTS is a context file, with or without its labels. With --json the exact scores come too.
    """
    from ctxverify.files.columns import ColumnOptions
    from ctxverify.files.queries import read_predictor_and_inputs

    with monitor_work(time_limit):
        predictor, inputs = read_predictor_and_inputs(
            predictor_path, path, family, numbers, ColumnOptions(label, positive, ignore)
        )
        evaluation = predictor.evaluate_unambiguously(inputs)
        labels = evaluation.predict_labels().tolist()
    if as_json:
        print_json({"predictions": labels, "scores": evaluation.compute_scores().to_json()} | get_source_fields(inputs))
    else:
        print_source(inputs, err=True)  # standard output holds one label a line and nothing else
        click.echo(escape_control_characters("".join(f"{label}\n" for label in labels)), nl=False)
