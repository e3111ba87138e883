"""The command line. Each command parses its options, calls a public function and prints the result."""

import gc
import io
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from ctxverify._util.formatting import escape_control_characters
from ctxverify.cli.output import BAD_INPUT, INTERRUPTED, PIPE_CLOSED, UNDECIDED, exit_with_failure, flush_and_exit
from ctxverify.errors import InputError, Undecided

# Each is the `command` of the module with its name, and imports numpy and the like only when it runs.
COMMANDS = [
    "demo",
    "sample",
    "learn",
    "certify",
    "repair",
    "predict",
    "forced",
    "count",
    "grade",
    "check",
    "bounds",
    "curve",
    "steps",
]
# Imports and readers allocate many objects and almost no cyclic garbage, so collect rarely.
_GC_THRESHOLD = 100_000


class _LazyCommandGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command = import_module(f"ctxverify.cli.{cmd_name}").command
        command.short_help = command.get_short_help_str(limit=200)  # wrapped in the list, and not cut off
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["json"] = "--json" in args  # known even if the rest cannot be parsed
        for name in ("stdout", "stderr"):
            if (stream := getattr(sys, name)) is None:  # closed, as by 2>&-
                setattr(sys, name, stream := open(os.devnull, "w"))  # noqa: SIM115
                os.set_inheritable(stream.fileno(), True)
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        with _map_exceptions_to_exit_codes(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        from ctxverify.cli.watchdog import watch_for_interrupts

        # Not inside another program, such as a test runner, which has its own streams and must keep running.
        if sys.stdout is sys.__stdout__ and threading.current_thread() is threading.main_thread():
            ctx.with_resource(watch_for_interrupts(ctx.meta["json"]))
            gc.set_threshold(_GC_THRESHOLD)
        with _map_exceptions_to_exit_codes(ctx):
            return super().invoke(ctx)


@contextmanager
def _map_exceptions_to_exit_codes(ctx: click.Context) -> Iterator[None]:
    """No exception gives a traceback, or exit status 1, which would read as a refutation."""
    try:
        yield
    except click.UsageError as error:
        if ctx.meta["json"]:
            exit_with_failure(error.format_message(), BAD_INPUT, "error")
        if isinstance(error, click.exceptions.NoArgsIsHelpError):
            raise
        raise click.UsageError(escape_control_characters(error.format_message()), error.ctx) from None
    except click.ClickException, click.exceptions.Exit:
        raise
    except InputError as error:
        exit_with_failure(str(error), BAD_INPUT, "error")
    except Undecided as error:
        exit_with_failure(str(error), UNDECIDED, "undecided")
    except MemoryError:
        exit_with_failure("out of memory", UNDECIDED, "undecided")
    except KeyboardInterrupt:
        exit_with_failure("stopped by Ctrl-C", INTERRUPTED, "interrupted")
    except BrokenPipeError:  # the reader has closed the pipe, as `head` does
        flush_and_exit(PIPE_CLOSED)
    except OSError as error:
        exit_with_failure(f"{error.filename}: {error.strerror}" if error.filename else str(error), BAD_INPUT, "error")
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        advice = "PYTHONDEVMODE=1 shows where"
        exit_with_failure(f"a fault in ctxverify ({type(error).__name__}: {error}); {advice}", UNDECIDED, "undecided")


@click.group(cls=_LazyCommandGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="ctxverify")
def main() -> None:
    """Exact, certified answers about learned predictors, and a paper's proofs as tests.

    Exit status: 0 the property holds, 1 it is refuted, 2 bad input, 3 undecided within a limit.
    """
