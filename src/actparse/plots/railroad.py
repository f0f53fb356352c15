"""Laying out a rule as a railroad diagram: follow any track from left to right.

Lengths are in points, and y grows downwards.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from actparse.grammar import tree
from actparse.plots.canvas import text_width

BOX_HEIGHT = 17.0

_GAP = 10.0
_BEND = 12.0
_BETWEEN = 6.0
_CAPTION = 12.0

Point = tuple[float, float]


class Shape(NamedTuple):
    """A box with its text, or a caption alone. `(x, y)` is its top left."""

    kind: Literal["action", "rule", "group", "caption"]
    text: str
    x: float
    y: float
    width: float
    height: float = BOX_HEIGHT


@dataclass
class Diagram:
    """The layout of one expression. Its track enters at (0, 0) and leaves at (width, drop)."""

    width: float = 0.0
    above: float = 0.0
    below: float = 0.0
    drop: float = 0.0
    shapes: list[Shape] = field(default_factory=list)
    tracks: list[list[Point]] = field(default_factory=list)

    def put(self, other: Diagram, x: float, y: float) -> Point:
        """Add `other` with its entrance at (x, y). Returns its exit."""
        self.shapes += [shape._replace(x=shape.x + x, y=shape.y + y) for shape in other.shapes]
        self.tracks += [[(a + x, b + y) for a, b in track] for track in other.tracks]
        self.width = max(self.width, x + other.width)
        self.above, self.below = max(self.above, other.above - y), max(self.below, other.below + y)
        return x + other.width, y + other.drop


def lay_out(expression: tree.Expression, room: float) -> Diagram:
    """The diagram of an expression. A series wider than `room` goes on in further lines."""
    inner = room - 4 * _BEND
    match expression:
        case tree.Action(name):
            return _box("action", name)
        case tree.Call(name):
            return _box("rule", name)
        case tree.Series(items):
            return _series([lay_out(item, inner) for item in items], room)
        case tree.Choice(options, weights):
            shown = any(weight is not None for weight in weights)
            captions = [f"{chance:.2g}" if shown else "" for chance in expression.probabilities]
            return _choice([lay_out(option, inner) for option in options], captions)
        case tree.AnyOrder(parts, before):
            names = [tree.part_name(part) for part in parts]
            limits = [f"{names[first]} before {names[second]}" for first, second in before]
            return _any_order([lay_out(part, inner) for part in parts], limits, inner)
        case tree.Repeat(body, least, most):
            piece = lay_out(body, inner)
            if most != 1:
                piece = _loop(piece, _times(least, most))
            return piece if least else _choice([piece, Diagram(above=2, below=2)], ["", ""])


def _box(kind: Literal["action", "rule"], name: str) -> Diagram:
    width, half = text_width(name) + 14, BOX_HEIGHT / 2
    return Diagram(width, half, half, shapes=[Shape(kind, name, 0, -half, width)])


def _series(items: Sequence[Diagram], room: float) -> Diagram:
    whole, (x, y) = Diagram(), (0.0, 0.0)
    for index, item in enumerate(items):
        if index and x + _GAP + item.width > room:
            back = whole.below + _BETWEEN
            down = back + _BETWEEN + max(later.above for later in items[index:])
            turn = x + _GAP
            whole.tracks.append(
                [(x, y), (turn, y), (turn, back), (0, back), (0, down), (_GAP, down)]
            )
            whole.width = max(whole.width, turn + _BETWEEN)
            x, y = _GAP, down
        elif index:
            whole.tracks.append([(x, y), (x + _GAP, y)])
            x += _GAP
        x, y = whole.put(item, x, y)
    whole.tracks.append([(x, y), (whole.width, y)])
    whole.drop = y
    return whole


def _choice(options: Sequence[Diagram], captions: Sequence[str]) -> Diagram:
    whole, fork = Diagram(), _BEND / 2
    left = _BEND + max(text_width(caption) + 4 if caption else 0 for caption in captions)
    width = left + max(option.width for option in options) + _BEND
    whole.drop = options[0].drop
    for index, (option, caption) in enumerate(zip(options, captions, strict=True)):
        y = whole.below + _BETWEEN + max(option.above, 8 if caption else 0) if index else 0.0
        x, out = whole.put(option, left, y)
        whole.tracks.append([(0, 0), (fork, 0), (fork, y), (left, y)])
        join = width - fork
        whole.tracks.append([(x, out), (join, out), (join, whole.drop), (width, whole.drop)])
        if caption:
            whole.shapes.append(Shape("caption", caption, fork + 4, y - 11, 0, _CAPTION))
    whole.width = width
    return whole


def _loop(body: Diagram, caption: str) -> Diagram:
    whole, fork = Diagram(), _BEND / 2
    x, y = whole.put(body, _BEND, 0)
    width = max(x, _BEND + text_width(caption)) + _BEND
    top, join = -body.above - _BETWEEN, width - fork
    whole.tracks += [[(0, 0), (_BEND, 0)], [(x, y), (width, y)]]
    whole.tracks.append([(x, y), (join, y), (join, top), (fork, top), (fork, 0), (_BEND, 0)])
    whole.shapes.append(Shape("caption", caption, _BEND, top - _CAPTION, 0, _CAPTION))
    whole.width, whole.above, whole.drop = width, _CAPTION - top, y
    return whole


def _times(least: int, most: int | None) -> str:
    if most is None:
        return "repeat" if least <= 1 else f"{least} or more times"
    return f"{most} times" if least == most else f"{max(least, 1)} to {most} times"


def _any_order(parts: Sequence[Diagram], limits: Sequence[str], room: float) -> Diagram:
    """The parts side by side in a frame, with no track between them."""
    whole, x, y = Diagram(), _BETWEEN, 0.0
    for index, part in enumerate(parts):
        if index and x + part.width > room:
            x, y = _BETWEEN, whole.below + _BETWEEN + max(later.above for later in parts[index:])
        x = whole.put(part, x, y)[0] + _GAP
    lines = [""] * bool(limits)
    for limit in limits:
        if lines[-1] and text_width(lines[-1] + limit) > max(whole.width, room / 2):
            lines.append("")
        lines[-1] += f"{limit};  "
    top = -whole.above - _CAPTION - 3
    placed = [("in any order", top + 1)]
    placed += [(line[:-3], whole.below + 3 + k * _CAPTION) for k, line in enumerate(lines)]
    whole.shapes += [Shape("caption", text, _BETWEEN, at, 0, _CAPTION) for text, at in placed]
    whole.width = max(whole.width, *(text_width(text) + _BETWEEN for text, _ in placed)) + _BETWEEN
    whole.above, whole.below = -top, whole.below + _BETWEEN + len(lines) * _CAPTION
    whole.shapes.insert(0, Shape("group", "", 0, top, whole.width, whole.above + whole.below))
    return whole
