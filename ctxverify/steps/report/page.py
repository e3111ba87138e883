"""Renders the report as one HTML page that needs no network and runs no script. CSS folds and filters it."""

from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from ctxverify._util.formatting import escape_control_characters, format_count
from ctxverify.steps.report.graph import NODE_HEIGHT, compute_layout
from ctxverify.steps.report.summary import Report, format_unit_count
from ctxverify.steps.report.typeset import typeset_claim, typeset_text
from ctxverify.steps.status import EVIDENCE_NAMES, strip_module_path

#: In a report with more units, or more theorems than `_MAX_VISIBLE_ENTRIES`, every theorem starts folded.
_MAX_UNFOLDED_UNITS = 40
#: A longer list is folded after this many entries.
_MAX_VISIBLE_ENTRIES = 8


def render_page(report: Report) -> str:
    statuses = {unit_id: result.display_status for unit_id, result in report.results.items()}
    # A theorem that is one unit shares its name with that unit, whose own status is the one that links show.
    statuses = {theorem.name: theorem.display_status for theorem in report.theorems} | statuses
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters["css_class"] = lambda status: status.replace(" ", "-")
    resources = files("ctxverify.steps.report")
    page = environment.from_string(resources.joinpath("page.html").read_text("utf-8")).render(
        report=report,
        title=report.document.path.resolve().name,
        style=resources.joinpath("page.css").read_text("utf-8"),
        unit_count=format_unit_count(result.unit for result in report.results.values()),
        is_large=len(report.results) > _MAX_UNFOLDED_UNITS,
        max_visible_entries=_MAX_VISIBLE_ENTRIES,
        statuses=statuses,
        # Anchors are numbered, so that no link is built from the paper's text.
        anchors={key: f"s{number}" for number, key in enumerate(statuses)},
        node_height=NODE_HEIGHT,
        evidence_names=EVIDENCE_NAMES,
        compute_layout=compute_layout,
        format_count=format_count,
        strip_module_path=strip_module_path,
        typeset_claim=typeset_claim,
        typeset_text=typeset_text,
    )
    return escape_control_characters(page)
