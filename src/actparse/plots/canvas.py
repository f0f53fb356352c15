"""What all plots share: their axes, their time unit and their text style."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING, Any

from actparse.data.clock import Clock
from actparse.data.recording import Recording
from actparse.inference.forecast import Forecast
from actparse.model.segmentation import Segmentation

if TYPE_CHECKING:
    from matplotlib.axes import Axes

INK = "#16202c"
MUTED = "#5f6b7a"
LINE = "#d5dae1"
ERROR = "#cc3340"
WIDTH = 10.0
FONT_SIZE = 8.5

# For users' text, in which `$` and `_` mean nothing.
AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}

_detached = ContextVar("detached", default=False)


@contextmanager
def detached() -> Iterator[None]:
    """Keep new figures away from pyplot, which would show them and hold on to them."""
    token = _detached.set(True)
    try:
        yield
    finally:
        _detached.reset(token)


def axes(ax: Axes | None, height: float, width: float = WIDTH) -> Axes:
    """`ax`, or the axes of a new figure with this size in inches."""
    if ax is not None:
        return ax
    if _detached.get():
        from matplotlib.figure import Figure

        return Figure((width, height), layout="constrained").add_subplot()
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height), layout="constrained").add_subplot()


def clock_of(*sources: object) -> Clock:
    """The clock of the first source that has one. The engine's parses and lists count frames."""
    timed = (each for each in sources if isinstance(each, Segmentation | Forecast | Recording))
    return next((each.clock for each in timed), Clock())


def unit(clock: Clock) -> str:
    """For an axis label."""
    return "s" if clock.rate else "frames"


def label_rows(ax: Axes, names: Sequence[str], xlabel: str) -> None:
    """Name the rows at 0, 1, 2... from the top down, and strip the frame to its bottom line."""
    size = min(FONT_SIZE, 0.85 * size_in_points(ax)[1] / max(len(names), 1))
    ax.set_yticks(range(len(names)), names, fontsize=size, **AS_TYPED)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.set_xlabel(xlabel, fontsize=FONT_SIZE + 0.5)
    ax.tick_params(axis="y", length=0)
    ax.tick_params(axis="x", labelsize=FONT_SIZE, color=MUTED)
    ax.spines[["left", "top", "right"]].set_visible(False)
    ax.spines["bottom"].set_color(MUTED)


def note(ax: Axes, text: str) -> None:
    """A line above the plot that says how to read it. It leaves the title free."""
    ax.set_title(text, loc="right", fontsize=FONT_SIZE, color=MUTED, **AS_TYPED)


def size_in_points(ax: Axes) -> tuple[float, float]:
    """The width and height of the axes as they stand."""
    scale = 72 / ax.figure.dpi
    return ax.bbox.width * scale, ax.bbox.height * scale


@cache
def text_width(text: str) -> float:
    """In points, at `FONT_SIZE`."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font = FontProperties(size=FONT_SIZE)
    return max(
        text_to_path.get_text_width_height_descent(line, font, ismath=False)[0]
        for line in text.split("\n")
    )
