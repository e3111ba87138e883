"""The dependency graph of one theorem, laid out as an arc diagram: the nodes are in one row, in source order."""

from collections.abc import Sequence
from dataclasses import dataclass

from ctxverify.steps.model import Document, Unit, format_step_number
from ctxverify.steps.status import UnitResult

# All lengths are in CSS pixels.
NODE_HEIGHT = 28
_MIN_NODE_WIDTH = 56
_NODE_PADDING = 20
_NODE_SPACING = 22
_MARGIN = 4
_CHARACTER_WIDTH = 7.5
_MAX_CONTROL_POINT_OFFSET = 90
#: The height of a cubic Bézier arc, relative to the offset of its two control points.
_ARC_HEIGHT_RATIO = 0.75


@dataclass(frozen=True)
class Node:
    #: The ID of a unit, or the name of another theorem that the proof uses.
    key: str
    label: str
    x: float
    width: float


@dataclass(frozen=True)
class Edge:
    source: str
    #: An SVG path, in which y = 0 is the top of the row.
    path: str
    is_from_sub_step: bool


@dataclass(frozen=True)
class Graph:
    nodes: list[Node]
    edges: list[Edge]
    top: float
    width: float
    height: float


def compute_layout(results: Sequence[UnitResult], document: Document) -> Graph:
    """Arcs above the row are references. Arcs below it lead from sub-steps to the step that they prove."""
    sources_by_id = {result.unit.id: document.get_display_names(result.dependencies, result.unit) for result in results}
    own_labels = {result.unit.id: _format_label(result.unit) for result in results}
    external_labels = {key: key for sources in sources_by_id.values() for key in sources if key not in own_labels}
    nodes = {}
    x = float(_MARGIN)
    for key, label in (external_labels | own_labels).items():
        nodes[key] = Node(key, label, x, max(_MIN_NODE_WIDTH, _NODE_PADDING + _CHARACTER_WIDTH * len(label)))
        x += nodes[key].width + _NODE_SPACING
    edges = []
    height_above = height_below = 0.0
    for unit_id, sources in sources_by_id.items():
        for key in sources:
            is_sub_step = key in document.units and document.units[key].parent == unit_id
            path, arc_height = _compute_arc(nodes[key], nodes[unit_id], is_below=is_sub_step)
            if is_sub_step:
                height_below = max(height_below, arc_height)
            else:
                height_above = max(height_above, arc_height)
            edges.append(Edge(key, path, is_sub_step))
    height = height_above + NODE_HEIGHT + height_below + 2 * _MARGIN
    return Graph(list(nodes.values()), edges, top=-height_above - _MARGIN, width=x, height=height)


def _format_label(unit: Unit) -> str:
    return format_step_number(unit.step_path[-1]) if unit.kind == "step" else unit.id


def _compute_arc(source: Node, target: Node, *, is_below: bool) -> tuple[str, float]:
    """Return the SVG path and the height of the arc between two nodes."""
    distance = target.x - source.x
    # An arc ends on the sides that face each other, and a longer one nearer the centres, so that arcs nest.
    # The offset falls from 22 for neighbours to 4.
    offset = (1 if distance > 0 else -1) * (4 + 1400 / max(abs(distance), _MIN_NODE_WIDTH + _NODE_SPACING))
    start = source.x + source.width / 2 + offset
    end = target.x + target.width / 2 - offset
    control_offset = min(_MAX_CONTROL_POINT_OFFSET, 16 + abs(end - start) / 9)
    y, control_y = (NODE_HEIGHT, NODE_HEIGHT + control_offset) if is_below else (0, -control_offset)
    path = f"M{start:.0f} {y}C{start:.0f} {control_y:.0f} {end:.0f} {control_y:.0f} {end:.0f} {y}"
    return path, _ARC_HEIGHT_RATIO * control_offset
