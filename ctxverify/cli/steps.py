"""`ctxverify steps`: list the units of a paper, write placeholder tests for them, and accept changes to their text."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from textwrap import indent, shorten
from typing import TYPE_CHECKING, Any

import click

from ctxverify._util.formatting import escape_control_characters, format_count
from ctxverify.cli.output import json_option, print_json, print_line, print_table
from ctxverify.errors import InputError

if TYPE_CHECKING:
    from ctxverify.steps.model import Document, Unit

proofs_argument = click.argument("proofs", type=click.Path(path_type=Path), required=False)
only_option = click.option("--only", metavar="ID", multiple=True, help="Only this unit or theorem. May be repeated.")
tests_option = click.option(
    "--tests",
    "test_paths",
    type=click.Path(exists=True, path_type=Path),
    multiple=True,
    help="Where to look for tests, if not where pytest does. May be repeated.",
)


@click.group("steps")
def command() -> None:
    """List a paper's theorems, proof steps and equations, start their tests, and track changes.

    PROOFS is a .tex file or a directory. It defaults to `proofs` if that directory exists, else to the current one.
    To run the tests, use `pytest --steps PROOFS`.
    """


@command.command("list")
@proofs_argument
@only_option
@json_option
def list_units(proofs: Path | None, only: tuple[str, ...], as_json: bool) -> None:
    """List the units in PROOFS, with their dependencies."""
    from ctxverify.steps.lock import compute_staleness

    document = _read_paper(proofs)
    units = document.select_units(only)
    staleness = compute_staleness(document)
    _print_warnings(staleness.warnings + staleness.text_changes)
    if as_json:
        entries = [unit.to_json() | {"stale": unit.id in staleness.reasons} for unit in units]
        warnings = document.warnings + staleness.warnings
        print_json({"steps": entries, "warnings": warnings, "text_changes": staleness.text_changes})
        return
    rows = []
    for unit in units:
        names = document.get_display_names(unit.dependencies, unit)
        dependencies = ", ".join(name.removeprefix(f"{unit.theorem}/") for name in names)
        statement = shorten(unit.statement[:200], 60, placeholder=" ...") or "Q.E.D." * unit.is_qed
        unit_name = unit.id + " (stale)" * (unit.id in staleness.reasons)
        rows.append((unit_name, unit.kind, unit.location.line, dependencies, statement))
    print_table(("unit", "kind", "line", "needs", "statement"), rows)
    print_line(_format_totals(units))


def _format_totals(units: list[Unit]) -> str:
    steps = [unit for unit in units if unit.kind == "step"]
    theorems = [unit for unit in units if unit.kind == "theorem"]
    equation_count = len(units) - len(steps) - len(theorems)
    totals = []
    if steps:
        proof_count = len({step.theorem for step in steps})
        totals.append(f"{format_count(len(steps), 'step')} in {format_count(proof_count, 'proof')}")
    if theorems:
        proved_count = sum(bool(theorem.proof_locations) for theorem in theorems)
        totals.append(f"{format_count(len(theorems), 'theorem')} ({proved_count:,} with a proof)")
    if equation_count:
        totals.append(format_count(equation_count, "labelled equation"))
    return ", ".join(totals)


@command.command("show")
@click.argument("unit_id", metavar="ID")
@proofs_argument
@tests_option
@json_option
def show_unit(unit_id: str, proofs: Path | None, test_paths: tuple[Path, ...], as_json: bool) -> None:
    """Show one unit with its dependencies and its tests. pytest imports the tests, and runs none."""
    from ctxverify.steps.lock import compute_staleness
    from ctxverify.steps.status import EVIDENCE_NAMES

    document = _read_paper(proofs)
    unit = document.get_unit(unit_id)
    stale_reason = compute_staleness(document).reasons.get(unit_id)
    dependent_ids = [other.id for other in document.units.values() if unit_id in other.dependencies + other.equations]
    claims = _collect_claims(document, unit_id, test_paths)
    _print_warnings(claims["problems"])
    if as_json:
        print_json(unit.to_json() | {"stale": bool(stale_reason), "needed_by": dependent_ids} | claims)
        return
    print_line(f"{unit.id}  ({unit.location})")
    case_counts = Counter(test_id.partition("[")[0] for test_id in claims["tests"])
    tests = [name + f" ({count:,} cases)" * (count > 1) for name, count in case_counts.items()]
    evidence = [(EVIDENCE_NAMES[entry["kind"]], entry["note"]) for entry in claims["evidence"]]
    sections = {
        "Stale": [stale_reason],
        "Statement": [unit.statement or "Q.E.D." * unit.is_qed],
        "Proof": [unit.proof],
        "Needs": unit.dependencies,
        "Equations": unit.equations,
        "Needed by": dependent_ids,
        "Tests": tests or [f"none; name one {unit.test_prefix}..."],
        "Declared evidence": [f"{name}: {note}" if note else name for name, note in evidence],
        "False variants": claims["variants"],
    }
    for heading, entries in sections.items():
        if any(entries):
            print_line(f"\n{heading}")
            for entry in entries:
                print_line(indent(entry, "  "))


def _collect_claims(document: Document, unit_id: str, test_paths: tuple[Path, ...]) -> dict[str, Any]:
    """Return the unit's `tests`, `evidence` and `variants`, and the `problems` in collecting them."""
    from ctxverify.steps.collect import collect_report

    try:
        report = collect_report(document.path, test_paths, only=unit_id)
    except InputError as error:
        report = {"steps": [], "problems": [str(error)]}
    # An equation that no test claims has no entry.
    entry: dict[str, Any] = next((entry for entry in report["steps"] if entry["id"] == unit_id), {})
    return {
        "tests": [test["id"] for test in entry.get("tests", [])],
        "evidence": [{"kind": evidence["kind"], "note": evidence["note"]} for evidence in entry.get("evidence", [])],
        "variants": list(dict.fromkeys(variant["description"] for variant in entry.get("variants", []))),
        "problems": report["problems"],
    }


@command.command("init")
@proofs_argument
@click.option(
    "-o",
    "--output",
    "output_path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to create. It must not exist. Default: an unused name such as tests/test_proofs.py.",
)
@only_option
@tests_option
@json_option
def create_placeholder_tests(
    proofs: Path | None, output_path: Path | None, only: tuple[str, ...], test_paths: tuple[Path, ...], as_json: bool
) -> None:
    """Write a placeholder test for each theorem and step that no test claims. No file is overwritten.

    A labelled equation gets a test only if --only names it.
    """
    from ctxverify.steps.collect import collect_report
    from ctxverify.steps.scaffold import find_unused_path, write_placeholder_tests

    document = _read_paper(proofs)
    units = [unit for unit in document.select_units(only) if unit.kind != "equation" or unit.id in only]
    report = collect_report(document.path, test_paths)
    _print_warnings(report["problems"])
    claimed_ids = {entry["id"] for entry in report["steps"] if entry["tests"]} | set(report["placeholders"])
    units = [unit for unit in units if unit.id not in claimed_ids]
    path = output_path or find_unused_path(document)
    if units:
        write_placeholder_tests(document, units, path)
    if as_json:
        print_json({"path": str(path) if units else None, "added": [unit.id for unit in units]})
    elif units:
        print_line(f"wrote {path}: {format_count(len(units), 'test')}")
    else:
        print_line("every unit has a test; wrote nothing")


@command.command("accept")
@proofs_argument
@only_option
@click.option(
    "--running-text", is_flag=True, help="Only the mathematics outside any unit. May be combined with --only."
)
@json_option
def accept_paper(proofs: Path | None, only: tuple[str, ...], running_text: bool, as_json: bool) -> None:
    """Record the paper's current text in steps.lock, so that its units are no longer stale."""
    from ctxverify.steps.lock import accept_changes, get_lock_path

    document = _read_paper(proofs)
    changes = accept_changes(document, only, running_text=running_text)
    lock_path = get_lock_path(document)
    if as_json:
        print_json({"lock": str(lock_path)} | asdict(changes))
        return
    ids_by_change = {"added": changes.added, "changed": changes.changed, "removed": changes.removed}
    for change, unit_ids in ids_by_change.items():
        for unit_id in unit_ids:
            print_line(f"{change}: {unit_id}")
    for message in changes.text_changes:
        print_line(f"accepted: {message}")
    counts = ", ".join(f"{len(unit_ids):,} {change}" for change, unit_ids in ids_by_change.items())
    print_line(f"{lock_path}: {counts}")


def _read_paper(proofs: Path | None) -> Document:
    from ctxverify.steps.latex import read_document

    document = read_document(proofs or ("proofs" if Path("proofs").is_dir() else "."))
    _print_warnings(document.warnings)
    return document


def _print_warnings(messages: list[str]) -> None:
    for message in messages:
        click.echo(f"warning: {escape_control_characters(message)}", err=True)
