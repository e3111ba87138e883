"""The output that all commands share: exit statuses, JSON, text and tables."""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NoReturn

import click

from ctxverify._util.formatting import escape_control_characters

HOLDS = 0
REFUTED = 1
BAD_INPUT = 2
UNDECIDED = 3
INTERRUPTED = 130  # 128 + SIGINT, as a shell reports it
PIPE_CLOSED = 141  # 128 + SIGPIPE

_REDIRECTED_TABLE_WIDTH = 160

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def print_line(text: str = "") -> None:
    click.echo(escape_control_characters(text))


def print_verdict(word: str, holds: bool, text: str) -> None:
    click.echo(f"{click.style(word, fg='green' if holds else 'red', bold=True)}: {escape_control_characters(text)}")


def get_source_fields(context: object, key: str = "table") -> dict[str, Any]:
    """Return the JSON field that says how the context's table was read, or no field if it is not from a table."""
    source = getattr(context, "source", None)
    return {key: source.to_json()} if source else {}


def print_source(context: object, title: str = "table", *, err: bool = False) -> None:
    """Print how the context's table was read, if it is from a table."""
    if source := getattr(context, "source", None):
        click.echo(escape_control_characters(f"{title}: {source.describe()}"), err=err)


def print_report_paths(csv_path: str | None, plot_path: str | None) -> None:
    if csv_path:
        print_line(f"CSV: {csv_path}")
    if plot_path:
        print_line(f"plot: {plot_path}")


def print_json(result: object) -> None:
    click.echo(json.dumps(result))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(Text(name), overflow="fold") for name in columns), box=box.SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(*(Text(escape_control_characters(str(cell))) for cell in row))
    # Not printed by rich, which answers a closed pipe with exit status 1.
    console = Console(width=None if sys.stdout.isatty() else _REDIRECTED_TABLE_WIDTH)
    with console.capture() as captured:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))


def exit_with_failure(message: str, exit_status: int, status: str) -> NoReturn:
    report_failure(message, status, click.get_current_context().meta.get("json", False))
    flush_and_exit(exit_status)


def report_failure(message: str, status: str, as_json: bool) -> None:
    with suppress(OSError):
        click.echo(f"{status}: {escape_control_characters(message)}", err=True)
        if as_json:
            print_json({"status": status, "message": message})


def flush_and_exit(exit_status: int) -> NoReturn:
    """Discard output that cannot be flushed. Otherwise Python retries at shutdown and changes the exit status."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(exit_status)
