"""Draw a graphical model. Graphviz places the parts, and Matplotlib paints them.

Graphviz is given no text, so the picture does not depend on the fonts of the machine.
All lengths are in points.
"""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse, FancyBboxPatch, PathPatch, Polygon, Rectangle
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from pygraphviz import AGraph

from bayescourse.graphs.structure import Node, Plate
from bayescourse.plots import DATA, MUTED

SHADE = "#c5cad0"

_GREEK_NAMES = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda lam mu nu xi pi
    rho sigma tau phi chi psi omega Gamma Delta Theta Lambda Sigma Phi Psi Omega"""
_GREEK = dict(zip(_GREEK_NAMES.split(), "αβγδεζηθικλλμνξπρστφχψωΓΔΘΛΣΦΨΩ", strict=True))
_NODE_FONT, _PLATE_FONT = 13, 10.5
_NODE_HEIGHT = 40
_POINTS_PER_INCH = 72


def display_name(name: str) -> str:
    """Greek names as letters, and whatever follows a single letter as its subscript."""
    first, *rest = [_GREEK.get(word, word) for word in name.split("_") if word] or [name]
    if len(first) == 1 and first.isalpha() and all(word.isalnum() for word in rest):
        return f"${first}_\\mathrm{{{','.join(rest)}}}$" if rest else f"${first}$"
    return " ".join([first, *rest])


def draw_nodes(nodes: Sequence[Node], labels: Mapping[str, str]) -> Figure:
    if not nodes:
        raise ValueError("The model has no numpyro.sample statement, so there is nothing to draw.")
    plates = {plate for node in nodes for plate in node.plates}
    node_text = {node.name: labels.get(node.name, display_name(node.name)) for node in nodes}
    plate_text = {plate: labels.get(plate.name, f"{plate.name} ({plate.size})") for plate in plates}
    graph, boxes = _lay_out(nodes, node_text, plate_text)

    ax = _canvas(*_numbers(graph.graph_attr["bb"])[2:])
    for path, box in boxes.items():
        _paint_plate(ax, _numbers(box.graph_attr["bb"]), plate_text[path[-1]])
    for edge in graph.edges():
        _paint_arrow(ax, edge.attr["pos"])
    for node in nodes:
        _paint_node(ax, node, graph.get_node(node.name).attr, node_text[node.name])
    return plt.gcf()


def _lay_out(
    nodes: Sequence[Node], node_text: Mapping[str, str], plate_text: Mapping[Plate, str]
) -> tuple[AGraph, dict[tuple[Plate, ...], AGraph]]:
    """Plates that cross cannot nest, so the inner one gets a box on each side of the border."""
    graph = AGraph(directed=True, nodesep=0.25, ranksep=0.4)
    graph.node_attr.update(label="", fixedsize=True)
    graph.edge_attr.update(arrowsize=0.8)
    boxes: dict[tuple[Plate, ...], AGraph] = {}
    for node in nodes:
        parent = graph
        for depth, plate in enumerate(node.plates, start=1):
            path = node.plates[:depth]
            if path not in boxes:
                boxes[path] = parent.add_subgraph(
                    name=f"cluster_{len(boxes)}", label=_blank(plate_text[plate]), labelloc="b"
                )
            parent = boxes[path]
        width, height = _node_size(node, node_text[node.name])
        parent.add_node(
            node.name,
            shape="box" if node.discrete else "ellipse",
            width=width / _POINTS_PER_INCH,
            height=height / _POINTS_PER_INCH,
        )
    graph.add_edges_from((parent, node.name) for node in nodes for parent in sorted(node.parents))
    graph.layout("dot")
    return graph, boxes


def _text_width(text: str, size: float) -> float:
    # Matplotlib 3.10's TextPath would set all the lines end to end.
    lines = [TextPath((0, 0), line, size=size) for line in text.splitlines() if line]
    return max((float(line.get_extents().width) for line in lines), default=0.0)


def _blank(text: str) -> str:
    """A Graphviz label that keeps room for `text`."""
    width = round(_text_width(text, _PLATE_FONT))
    return f'<<table border="0"><tr><td width="{width}" height="6"></td></tr></table>>'


def _node_size(node: Node, text: str) -> tuple[float, float]:
    width = _text_width(text, _NODE_FONT)
    if node.kind == "constant":
        return width + 14, 26
    return max(_NODE_HEIGHT, width + (24 if node.kind == "deterministic" else 18)), _NODE_HEIGHT


def _numbers(text: str) -> list[float]:
    return [float(number) for number in text.split(",")]


def _canvas(width: float, height: float, margin: float = 4) -> Axes:
    inches = (np.array([width, height]) + 2 * margin) / _POINTS_PER_INCH
    ax = plt.figure(figsize=tuple(inches), layout="none").add_axes((0, 0, 1, 1))
    ax.set(xlim=(-margin, width + margin), ylim=(-margin, height + margin))
    ax.set_axis_off()
    return ax


def _paint_plate(ax: Axes, corners: Sequence[float], text: str) -> None:
    left, bottom, right, top = corners
    outline = FancyBboxPatch(
        (left, bottom), right - left, top - bottom, "round,pad=0,rounding_size=6"
    )
    outline.set(fill=False, edgecolor=MUTED, linewidth=1.1)
    ax.add_patch(outline)
    label = ax.text(right - 7, bottom + 5, text, size=_PLATE_FONT, ha="right", va="bottom")
    # An arrow may have to pass behind the label.
    label.set(color=DATA, bbox={"facecolor": "white", "linewidth": 0, "pad": 0.5})


def _paint_arrow(ax: Axes, spline: str) -> None:
    tip, *points = np.array([_numbers(point) for point in spline.removeprefix("e,").split()])
    codes = [Path.MOVETO] + [Path.CURVE4] * (len(points) - 1)
    ax.add_patch(PathPatch(Path(points, codes), fill=False, edgecolor=DATA, linewidth=1.1))
    base = points[-1]
    across = (tip - base)[::-1] * [0.35, -0.35]
    ax.add_patch(Polygon([tip, base + across, base - across], color=DATA, linewidth=0))


def _paint_node(ax: Axes, node: Node, place: Mapping[str, str], text: str) -> None:
    x, y = _numbers(place["pos"])
    insets = {"constant": [], "deterministic": [0, 7]}.get(node.kind, [0])
    for inset in insets:
        width, height = (
            float(place[side]) * _POINTS_PER_INCH - inset for side in ("width", "height")
        )
        border = (
            Rectangle((x - width / 2, y - height / 2), width, height)
            if node.discrete
            else Ellipse((x, y), width, height)
        )
        border.set(
            facecolor=SHADE if node.kind == "observed" else "white", edgecolor=DATA, linewidth=1.2
        )
        ax.add_patch(border)
    ax.text(x, y, text, size=_NODE_FONT, color=DATA, ha="center", va="center")
