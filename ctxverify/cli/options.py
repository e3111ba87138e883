"""Options and steps that several commands share."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import click

from ctxverify._util import deadline
from ctxverify._util.formatting import escape_control_characters
from ctxverify._util.plotting import get_plot_format
from ctxverify.errors import InputError
from ctxverify.families.registry import CONTEXT_FAMILY_NAMES, FAMILY_NAMES
from ctxverify.learners.registry import LEARNER_NAMES

_SPINNER_INTERVAL_SECONDS = 0.5
_LOG_INTERVAL_SECONDS = 10


def build_choice(*names: str) -> click.Choice[str]:
    return click.Choice(names, case_sensitive=False)


def combine_options[Command: Callable[..., Any]](*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def apply_options(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return apply_options


FAMILY_CHOICE = build_choice(*FAMILY_NAMES)
LEARNER_CHOICE = build_choice(*LEARNER_NAMES)


def _build_reading_options[Command: Callable[..., Any]](families: click.Choice[str]) -> Callable[[Command], Command]:
    return combine_options(
        click.option("--family", type=families, help="Needed unless the file names it."),
        click.option(
            "--numbers", type=build_choice("float64", "decimal"), help="Read decimals as doubles, or as written."
        ),
    )


reading_options = _build_reading_options(FAMILY_CHOICE)
# A multi-class context has no tasks, so only the commands that evaluate a given model take one.
model_reading_options = _build_reading_options(build_choice(*CONTEXT_FAMILY_NAMES))
column_options = combine_options(
    click.option("--label", metavar="COLUMN", help="A table's label column, by name or by number from 1."),
    click.option(
        "--positive", metavar="VALUE", help="The label that means 1, unless labels are 0/1, ±1 or true/false."
    ),
    click.option("--ignore", metavar="COLUMN", multiple=True, help="Drop this column of a table. Repeatable."),
)
dtype_option = click.option(
    "--dtype",
    type=build_choice("float16", "bfloat16", "float32", "float64", "exact"),
    help="The number format in which the weights must be representable and classify correctly.",
)
learner_option = click.option(
    "--learner",
    type=LEARNER_CHOICE,
    help="By default lp for halfspaces, lin for a local context, and proper for conjunctions and disjunctions. "
    "Only proper returns a task.",
)
certificate_option = click.option("-o", "--output", metavar="CERTIFICATE", help="Save the certificate in this file.")
certificates_option = click.option(
    "-o", "--output", metavar="CERTIFICATE", help="Save the certificate; for a batch, a directory for them all."
)
report_options = combine_options(
    click.option("-o", "--output", metavar="CSV", help="Save the numbers."),
    click.option("--plot", metavar="FILE", help="Save a plot: .png, .svg or .pdf."),
)
_build_time_limit_option = partial(click.option, "--time-limit", type=float, metavar="SECONDS")
time_limit_option = _build_time_limit_option(help="Stop after this time, with exit status 3.")
batch_options = combine_options(
    click.option("--jobs", type=int, default=1, metavar="N", help="Processes for a batch; -1 for every core."),
    click.option("--scheduler", metavar="ADDRESS", help="Run a batch on this Dask scheduler."),
    _build_time_limit_option(help="Stop after this time, with exit status 3; in a batch, for each episode."),
)
task_options = combine_options(
    click.option("--family", type=FAMILY_CHOICE, required=True),
    click.option("-n", "--n", "n", type=int, required=True, help="Dimensions, or hidden bits."),
    click.option(
        "-r", "--r", "--kappa", "r", type=int, help="Nonzeros or bits in an input.  [default: n for bp, else 3]"
    ),
    click.option("--eta", default="0", show_default=True, help="The probability that a label is flipped."),
    click.option(
        "--kind", type=build_choice("tables", "clauses", "parities", "majorities"), help="For the local family."
    ),
)


def check_output(output: str | None, *inputs: str | None, is_directory: bool = False) -> None:
    """Refuse before the work an output that could not be written after it, or that would replace an input."""
    if output is None:
        return
    if not output:
        raise InputError("the output's name is empty")
    path = Path(output)
    if path.exists() and any(given and os.path.exists(given) and path.samefile(given) for given in inputs):
        raise InputError(f"{output} is also an input; choose another name for the output")
    if path.exists() and path.is_dir() != is_directory:
        raise InputError(
            f"{output} is a file, but a batch needs a directory" if is_directory else f"{output} is a directory"
        )
    if not is_directory and (output.endswith(os.sep) or not path.parent.is_dir()):
        raise InputError(f"{output}: the directory {path if output.endswith(os.sep) else path.parent} does not exist")
    if not _is_writable(path):
        raise InputError(f"{output}: there is no permission to write it")


def check_report_outputs(csv_path: str | None, plot_path: str | None, *inputs: str) -> None:
    """Apply `check_output` to the files of `report_options`."""
    if plot_path:
        get_plot_format(plot_path)
    check_output(plot_path, *inputs)
    check_output(csv_path, *inputs)
    if plot_path and csv_path and os.path.realpath(plot_path) == os.path.realpath(csv_path):
        raise InputError(f"{plot_path} cannot be both the plot and the CSV file")


def _is_writable(path: Path) -> bool:
    existing_path = next(filter(os.path.exists, (path, *path.absolute().parents)))
    return os.access(existing_path, os.W_OK) and (existing_path == path or existing_path.is_dir())


def get_journal_directory(output: str | None = None) -> Path | None:
    """Return the directory of a batch's journal: that of its certificates, or else the user's cache."""
    if output:
        return Path(output)
    from platformdirs import user_cache_path

    if _is_writable(cache := user_cache_path("ctxverify")):
        return cache
    click.echo(f"{escape_control_characters(str(cache))} cannot be written, so this run cannot be resumed", err=True)
    return None


@contextmanager
def monitor_work(time_limit: float | None = None) -> Iterator[None]:
    """Apply the time limit, and show the current stage of long work on standard error."""
    from ctxverify.cli.watchdog import enforce_time_limit

    start_time = last_update_time = time.monotonic()
    spinner = None

    def show_stage(stage: str) -> None:
        nonlocal last_update_time, spinner
        now = time.monotonic()
        if now - last_update_time < (_SPINNER_INTERVAL_SECONDS if sys.stderr.isatty() else _LOG_INTERVAL_SECONDS):
            return
        last_update_time = now
        text = f"{escape_control_characters(stage)} ({now - start_time:.0f} s)"
        if not sys.stderr.isatty():
            click.echo(text, err=True)
        elif spinner is None:
            from rich.console import Console

            spinner = stack.enter_context(Console(stderr=True).status(text))
        else:
            spinner.update(text)

    with (
        ExitStack() as stack,
        deadline.time_limit(time_limit),
        deadline.report_progress_to(show_stage),
        enforce_time_limit(time_limit),
    ):
        yield
