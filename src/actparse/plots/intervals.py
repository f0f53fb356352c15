"""Heat maps over an action's start and end."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from actparse.arrays import Floats
from actparse.errors import UsageError
from actparse.inference.parse import Parse
from actparse.model.parse import ModelParse
from actparse.plots import canvas
from actparse.plots.palette import colors
from actparse.plots.ribbons import steps_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LEFT_OUT = 0.002


def joint(source: Any, name: str, truth: Any = None, *, ax: Axes | None = None) -> Axes:
    """Draw the joint probability of an action's start (down) and end (across).

    The plot is cropped to where the action is likely.

    Parameters
    ----------
    source : parse, or array_like of shape (frames + 1, frames + 1)
        A parse that has `joint`, or any table of weights by start and end, such as a detector's.
    name : str
        An action or a rule.
    truth : Recording, sequence of Segment or sequence of str, optional
        The true labels: a labelled recording, segments in frames, or one label per frame.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure of a fitting size.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Raises
    ------
    UsageError
        If `source` is neither such a parse nor a table of non-negative weights.
    """
    from matplotlib.colors import LinearSegmentedColormap, PowerNorm

    is_parse = isinstance(source, ModelParse | Parse)
    table = source.joint(name) if is_parse else _as_table(source)
    clock = canvas.clock_of(source)
    marks = [step[1:] for step in ([] if truth is None else steps_of(truth)) if step[0] == name]
    top, bottom = _window(table.sum(axis=1), [start for start, _ in marks])
    left, right = _window(table.sum(axis=0), [end for _, end in marks])
    actions = source.actions if is_parse else [name]
    color = colors(actions)[name] if name in actions else canvas.MUTED

    ax = canvas.axes(ax, 4.2, 5.2)
    left_edge, right_edge, bottom_edge, top_edge = (
        clock.seconds(edge - 0.5) for edge in (left, right, bottom, top)
    )
    image = ax.imshow(
        table[top:bottom, left:right],
        extent=(left_edge, right_edge, bottom_edge, top_edge),
        cmap=LinearSegmentedColormap.from_list("", ["white", color, canvas.INK]),
        norm=PowerNorm(0.5, vmin=0, vmax=table.max() or 1.0),
        aspect="auto",
    )
    for start, end in marks:
        ax.plot(clock.seconds(end), clock.seconds(start), "+", color=canvas.ERROR, ms=12, mew=1.6)
    bar = ax.figure.colorbar(image, ax=ax, fraction=0.05)
    bar.set_label("probability" if is_parse else "weight", fontsize=canvas.FONT_SIZE + 0.5)
    ax.set_xlabel(f"end ({canvas.unit(clock)})", fontsize=canvas.FONT_SIZE + 0.5)
    ax.set_ylabel(f"start ({canvas.unit(clock)})", fontsize=canvas.FONT_SIZE + 0.5)
    ax.set_title(name, loc="left", fontsize=10, **canvas.AS_TYPED)
    for each in (ax, bar.ax):
        each.tick_params(labelsize=canvas.FONT_SIZE)
    if marks:
        canvas.note(ax, "the cross is the truth")
    return ax


def _as_table(source: Any) -> Floats:
    table = np.asarray(source)
    if table.ndim != 2 or not np.issubdtype(table.dtype, np.number) or (table < 0).any():
        raise UsageError("Give a parse that has `joint(name)`, or a table of weights, not logs.")
    return np.nan_to_num(table)


def _window(weights: Floats, marks: list[int]) -> tuple[int, int]:
    """The boundaries that hold nearly all the weight and the marks, with a margin."""
    if not weights.any():
        return 0, len(weights)
    shares = np.cumsum(weights) / weights.sum()
    inside = [*np.searchsorted(shares, [_LEFT_OUT, 1 - _LEFT_OUT]).tolist(), *marks]
    margin = max((max(inside) - min(inside)) // 4, 5)
    return max(min(inside) - margin, 0), min(max(inside) + margin + 1, len(weights))
