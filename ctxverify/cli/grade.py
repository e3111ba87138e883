"""`ctxverify grade`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import click

from ctxverify._util.formatting import format_count
from ctxverify.cli.options import (
    LEARNER_CHOICE,
    batch_options,
    build_choice,
    check_report_outputs,
    column_options,
    get_journal_directory,
    reading_options,
    report_options,
)
from ctxverify.cli.output import (
    HOLDS,
    REFUTED,
    UNDECIDED,
    get_source_fields,
    json_option,
    print_json,
    print_line,
    print_report_paths,
    print_source,
    print_verdict,
)
from ctxverify.errors import InputError, quote_value

if TYPE_CHECKING:
    from ctxverify.batch.grades import GradeComparison, Grades
    from ctxverify.contexts.episodes import Failure


@click.command("grade")
@click.argument("path", metavar="EPISODES")
@click.argument("prediction_paths", metavar="[PREDICTIONS]...", nargs=-1)
@click.option("--model", "named_paths", metavar="NAME=FILE", multiple=True, help="A named model. Repeatable.")
@reading_options
@column_options
@click.option("--threshold", metavar="T", help="The predictions are scores, and mean 1 from T up.")
@click.option("--eta", default="0", show_default=True, help="The probability that a label is flipped.")
@click.option("--learner", "learners", type=LEARNER_CHOICE, multiple=True, help="Grade this learner too. Repeatable.")
@report_options
@click.option("--plot-kind", type=build_choice("accuracy", "gap", "outcomes"), default="accuracy", show_default=True)
@batch_options
@json_option
def command(
    path: str,
    prediction_paths: tuple[str, ...],
    named_paths: tuple[str, ...],
    family: str | None,
    numbers: str | None,
    label: str | None,
    positive: str | None,
    ignore: tuple[str, ...],
    threshold: str | None,
    eta: str,
    learners: tuple[str, ...],
    output: str | None,
    plot: str | None,
    plot_kind: str,
    jobs: int,
    scheduler: str | None,
    time_limit: float | None,
    as_json: bool,
) -> None:
    """Grade a model's predictions: its provable mistakes, and its gap to the Bayes-optimal predictor.

    PREDICTIONS has a row for each episode, whose entry i was made from examples 0 to i-1. By default it is the array
    named predictions in EPISODES. Several files, or several named arrays in one, are several models.

    The exit status is 1 if a prediction is provably wrong, or if an episode's own labels fit no task.
    """
    from ctxverify.batch.grading import grade
    from ctxverify.cli.batches import exit_with_batch_status
    from ctxverify.files.columns import ColumnOptions
    from ctxverify.files.contexts import read_context_or_batch
    from ctxverify.files.formats import TABLE_FORMATS, get_file_format
    from ctxverify.files.predictions import read_models, read_predictions

    model_paths = _parse_model_paths(prediction_paths, named_paths)
    check_report_outputs(output, plot, path, *model_paths.values())
    if not model_paths and get_file_format(path) in (*TABLE_FORMATS, "libsvm"):
        raise InputError("give the file of predictions after the context")
    contexts = read_context_or_batch(path, family, numbers, options=ColumnOptions(label, positive, ignore))
    if named_paths or len(prediction_paths) > 1:
        predictions, threshold_value = read_models(model_paths, numbers, threshold)
    else:
        predictions, threshold_value = read_predictions(
            prediction_paths[0] if prediction_paths else path, numbers, threshold
        )
    if plot and plot_kind == "outcomes" and isinstance(predictions, Mapping) and len(predictions) > 1:
        raise InputError(f"--plot-kind outcomes shows one model, but there are {len(predictions):,}")
    result = grade(
        contexts,
        predictions,
        threshold=threshold_value,
        eta=eta,
        learners=learners,
        jobs=jobs,
        scheduler=scheduler,
        time_limit=time_limit,
        progress=True,
        resume=get_journal_directory(),
    )
    if output:
        result.save(output)
    if plot:
        result.plot(plot, kind=plot_kind)
    if as_json:
        print_json(result.to_json() | {"output": output, "plot": plot} | get_source_fields(contexts))
    else:
        _print_report(result)
        print_report_paths(output, plot)
        print_source(contexts)
    exit_with_batch_status(_collect_failures(result), _get_exit_status(result))


def _parse_model_paths(prediction_paths: tuple[str, ...], named_paths: tuple[str, ...]) -> dict[str, str]:
    """Return each model's file by its name. A file that is given without a name is named by its path."""
    pairs = [(path, path) for path in prediction_paths]
    for argument in named_paths:
        name, _, path = argument.partition("=")
        if not name or not path:
            raise InputError(f"--model takes NAME=FILE, not {quote_value(argument)}")
        pairs.append((name, path))
    paths: dict[str, str] = {}
    for name, path in pairs:
        if name in paths:
            raise InputError(f"two models have the name {quote_value(name, 80)}")
        paths[name] = path
    return paths


def _print_report(result: Grades | GradeComparison) -> None:
    from ctxverify.cli.results import format_indices

    notes = result.notes
    if contradictory_episodes := result.contradictory_episodes:
        print_verdict("contradictory", False, notes.pop(0))
        print_line(f"Those episodes (counting from 0): {format_indices(contradictory_episodes)}\n")
    if len(result.models) == 1:
        _print_model(*result.models.values())
    if len(result.list_named_grades()) > 1:
        print_line(result.summary())
    for note in notes:
        print_line(note)


def _print_model(grades: Grades) -> None:
    totals, overall = grades.totals, grades.overall
    print_line(grades.table())
    prediction_count = format_count(sum(totals.values()), "prediction")
    print_verdict("provably wrong", not totals["wrong"], f"{totals['wrong']:,} of {prediction_count}.")
    print_line(f"provably right: {totals['right']:,}; open: {totals['open']:,}; undecided: {totals['undecided']:,}.")
    names = {"accuracy": "accuracy", "bayes_accuracy": "Bayes-optimal accuracy", "bayes_gap": "Bayes gap"}
    if means := [f"{names[key]}: {mean:.4f}" for key, mean in overall.items() if mean is not None]:
        print_line("; ".join(means) + ".")


def _collect_failures(result: Grades | GradeComparison) -> dict[str, Failure]:
    from ctxverify.cli.batches import label_failures

    named_grades = result.list_named_grades()
    failures: dict[str, Failure] = {}
    for name, grades in named_grades:
        failures |= label_failures(grades.failures, f"{name}, " if len(named_grades) > 1 else "")
    return failures


def _get_exit_status(result: Grades | GradeComparison) -> int:
    """A refutation stands whatever the undecided positions would give. The learners' mistakes do not count."""
    totals = [grades.totals for grades in result.models.values()]
    if any(total["wrong"] or total["contradictory"] for total in totals):
        return REFUTED
    return UNDECIDED if any(total["undecided"] for total in totals) else HOLDS
