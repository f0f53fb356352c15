"""A picture of a grammar."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from actparse.errors import UsageError
from actparse.grammar import Grammar, tree
from actparse.grammar.successors import successors
from actparse.model.base import Model
from actparse.plots import canvas
from actparse.plots.palette import colors, ink_on
from actparse.plots.railroad import BOX_HEIGHT, Diagram, Point, Shape, lay_out

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from actparse.grammar.graph import Graph

_MOST_BOXES = 160
_ROOM = 620.0
_MARGIN = 6.0
_RADIUS = 5.0


def grammar(source: Grammar | Model, *, ax: Axes | None = None) -> Axes:
    """Draw a grammar as a railroad diagram, in which each way from left to right is a valid order.

    Past 160 boxes, it is drawn as a table of which action follows which.

    Parameters
    ----------
    source : Grammar or Model
        The grammar, or a model that has one.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure of a fitting size.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Raises
    ------
    UsageError
        If the model has no grammar.
    """
    task = source.grammar if isinstance(source, Model) else source
    if task is None:
        raise UsageError("This model has no grammar to draw.")
    palette = colors(task.actions)
    if _has_too_many_boxes(list(task.tree.values())):
        return _draw_successors(task.graph, ax)
    return _draw_rules(task.tree, palette, ax)


def _has_too_many_boxes(pending: list[tree.Expression]) -> bool:
    boxes = 0
    while pending and boxes <= _MOST_BOXES:
        expression = pending.pop()
        boxes += isinstance(expression, tree.Action | tree.Call)
        pending += tree.children(expression)
    return boxes > _MOST_BOXES


def _draw_rules(rules: tree.Rules, palette: Mapping[str, str], ax: Axes | None) -> Axes:
    page, ends = Diagram(), []
    names: list[tuple[str, float]] = []
    left = 1.15 * max(map(canvas.text_width, rules)) + 12
    for name, expression in rules.items():
        piece = lay_out(expression, _ROOM)
        y = page.below + max(piece.above, BOX_HEIGHT / 2) + 11 * bool(names)
        x, out = page.put(piece, left + 10, y)
        page.tracks += [[(left, y), (left + 10, y)], [(x, out), (x + 10, out)]]
        names.append((name, y))
        ends += [(left, y), (x + 10, out)]
    width, height = page.width + 10 + 2 * _MARGIN, page.below + 2 * _MARGIN

    is_new = ax is None
    ax = canvas.axes(ax, height / 72, width / 72)
    if is_new:
        figure: Any = ax.figure
        figure.set_layout_engine("none")
        ax.set_position((0, 0, 1, 1))
    scale = min(np.divide(canvas.size_in_points(ax), (width, height)))
    ax.set(xlim=(-_MARGIN, width - _MARGIN), ylim=(height - _MARGIN, -_MARGIN), aspect="equal")
    ax.set_axis_off()
    style = {"fontsize": canvas.FONT_SIZE * scale, "va": "center_baseline", **canvas.AS_TYPED}
    for track in page.tracks:
        _draw_track(ax, track, scale)
    ax.plot(*zip(*ends, strict=True), "o", color=canvas.MUTED, markersize=3.5 * scale)
    for name, y in names:
        ax.text(left - 8, y, name, ha="right", weight="bold", color=canvas.INK, **style)
    for shape in page.shapes:
        _draw_shape(ax, shape, palette, style)
    return ax


def _draw_shape(ax: Axes, shape: Shape, palette: Mapping[str, str], style: dict[str, Any]) -> None:
    from matplotlib.patches import FancyBboxPatch

    kind, text, x, y, width, height = shape
    if kind == "caption":
        smaller = {**style, "fontsize": 0.88 * style["fontsize"]}
        ax.text(x, y + height / 2, text, color=canvas.MUTED, **smaller)
        return
    fill = palette[text] if kind == "action" else "white" if kind == "rule" else "#f4f6f8"
    box = FancyBboxPatch(
        (x, y),
        width,
        height,
        boxstyle=f"round,pad=0,rounding_size={height / 2 if kind == 'action' else 2}",
        facecolor=fill,
        edgecolor="none" if kind == "action" else canvas.MUTED,
        linestyle=(0, (3, 2)) if kind == "group" else "-",
        linewidth=0.7,
        zorder=0 if kind == "group" else 2,
    )
    ax.add_patch(box)
    ink = ink_on(fill) if kind == "action" else canvas.INK
    ax.text(x + width / 2, y + height / 2, text, ha="center", color=ink, **style)


def _draw_track(ax: Axes, track: Sequence[Point], scale: float) -> None:
    """A line with rounded corners."""
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    points = np.array([point for point, _ in groupby(track)], dtype=float)
    vertices, codes = [points[0]], [Path.MOVETO]
    for before, corner, after in zip(points, points[1:], points[2:], strict=False):
        near = [
            corner + (other - corner) * min(_RADIUS / math.dist(other, corner), 0.5)
            for other in (before, after)
        ]
        vertices += [near[0], corner, near[1]]
        codes += [Path.LINETO, Path.CURVE3, Path.CURVE3]
    path = Path(np.array([*vertices, points[-1]]), [*codes, Path.LINETO])
    ax.add_patch(PathPatch(path, fill=False, edgecolor="#8794a5", linewidth=0.9 * scale))


def _draw_successors(graph: Graph, ax: Axes | None) -> Axes:
    from matplotlib.colors import PowerNorm

    count = len(graph.actions)
    side = 2.0 + 0.2 * count
    ax = canvas.axes(ax, side, side + 0.8)
    weights = np.roll(successors(graph), 1, axis=0)[:, :-1]
    chances = weights / np.maximum(weights.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    image = ax.imshow(chances, cmap="Blues", norm=PowerNorm(0.6, 0, 1), aspect="auto")
    canvas.label_rows(ax, ["(start)", *graph.actions], "next action")
    size = ax.get_yticklabels()[0].get_fontsize()
    ax.set_xticks(range(count), graph.actions, rotation=90, fontsize=size, **canvas.AS_TYPED)
    fills = list(colors(graph.actions).values())
    ax.scatter([-1] * count, range(1, count + 1), s=30, c=fills, marker="s")
    ax.set_xlim(-1.5, count - 0.5)
    bar = ax.figure.colorbar(image, ax=ax, fraction=0.04, aspect=30)
    bar.set_label("probability", fontsize=canvas.FONT_SIZE + 0.5)
    bar.ax.tick_params(labelsize=canvas.FONT_SIZE)
    return ax
