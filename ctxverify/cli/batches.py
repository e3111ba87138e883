"""The results of a batch in words, and its exit status."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import click

from ctxverify._util.formatting import escape_control_characters, format_count
from ctxverify.cli.output import BAD_INPUT, HOLDS, REFUTED, UNDECIDED, print_json, print_line, print_verdict
from ctxverify.cli.results import SUCCESS_STATUSES, format_indices
from ctxverify.contexts.episodes import Failure

_MAX_PRINTED_FAILURES = 10


def report_batch(results: Sequence[dict[str, Any]], output_directory: str | None, as_json: bool) -> NoReturn:
    """Print the JSON `results` of `learn_many` or `certify_many`, and exit."""
    counts = Counter(result["status"] for result in results)
    if as_json:
        print_json({"counts": counts, "episodes": results})
    else:
        for status, count in counts.most_common():
            text = f"{count:,} of {format_count(len(results), 'episode')}"
            if status not in SUCCESS_STATUSES:
                indices = [index for index, result in enumerate(results) if result["status"] == status]
                text += f" (counting from 0): {format_indices(indices)}"
            print_verdict(status, status in SUCCESS_STATUSES, text)
        if output_directory:
            print_line(f"certificates: {output_directory}")
    failures = {
        index: Failure(result["status"], result["message"])
        for index, result in enumerate(results)
        if result["status"] in ("error", "undecided")
    }
    exit_with_batch_status(label_failures(failures), HOLDS if counts.keys() <= SUCCESS_STATUSES else REFUTED)


def label_failures(failures: Mapping[int, Failure], prefix: str = "") -> dict[str, Failure]:
    """Return `failures` by their location in words."""
    return {f"{prefix}episode {index}": failure for index, failure in failures.items()}


def exit_with_batch_status(failures: Mapping[str, Failure], exit_status: int) -> NoReturn:
    """Print the `failures`, whose keys are locations, and exit with the most severe status or else `exit_status`."""
    for location, failure in list(failures.items())[:_MAX_PRINTED_FAILURES]:
        click.echo(escape_control_characters(f"{failure.status}: {location}: {failure.message}"), err=True)
    if len(failures) > _MAX_PRINTED_FAILURES:
        click.echo(f"and {len(failures) - _MAX_PRINTED_FAILURES:,} more (--json lists all)", err=True)
    if any(failure.status == "error" for failure in failures.values()):
        sys.exit(BAD_INPUT)
    sys.exit(UNDECIDED if failures else exit_status)
