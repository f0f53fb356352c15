"""Steps as coloured ribbons along time."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from actparse.data.clock import Clock
from actparse.data.recording import Recording
from actparse.data.runs import true_runs
from actparse.data.segments import BACKGROUND, UNKNOWN, Segment, fill_gaps, to_segments
from actparse.errors import UsageError
from actparse.inference.parse import Parse
from actparse.model.segmentation import Segmentation
from actparse.plots import canvas
from actparse.plots.palette import colors, ink_on

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HEIGHT = 0.74
_LINE_SPACING = 1.2
_SMALLEST_TEXT = 6.0  # points
_LEGEND_LINE = 0.19  # inches


def segments(result: Any, truth: Any = None, *, ax: Axes | None = None) -> Axes:
    """Draw steps as coloured ribbons along time.

    Parameters
    ----------
    result : parse, Recording, sequence or mapping
        A parse, a labelled recording, segments in frames, or one label per frame. To compare
        several, give a mapping from their names.
    truth : Recording, sequence of Segment or sequence of str, optional
        The true labels: a labelled recording, segments in frames, or one label per frame.
        A red line under a ribbon marks where it differs.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure of a fitting size.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Raises
    ------
    UsageError
        If a recording has no labels.
    """
    rows = dict(result) if isinstance(result, Mapping) else {"parsed": result}
    if truth is None and isinstance(result, Recording):
        rows = {"labels": result}
    sources = [*rows.values(), *([] if truth is None else [truth])]
    ribbons = [steps_of(source) for source in sources]
    clock = canvas.clock_of(*sources)
    parses = [source for source in sources if isinstance(source, Segmentation | Parse)]
    known = [action for parse in parses for action in parse.actions]
    palette = colors([*known, *(step.label for ribbon in ribbons for step in ribbon)])
    length = max((step.end for ribbon in ribbons for step in ribbon), default=1)

    is_new = ax is None
    ax = canvas.axes(ax, 0.6 + 0.72 * len(ribbons))
    names = [*map(str, rows), *([] if truth is None else ["truth"])]
    canvas.label_rows(ax, names, f"time ({canvas.unit(clock)})")
    ax.set_xlim(clock.seconds(0), clock.seconds(length))
    if is_new:
        # Names are fitted to the axes' final size.
        ax.figure.canvas.figure.draw_without_rendering()
    for row, ribbon in enumerate(ribbons):
        _draw_bars(ax, ribbon, clock, row - _HEIGHT / 2, _HEIGHT, [palette[s[0]] for s in ribbon])
        if truth is not None and row < len(rows):
            wrong = _differences(ribbon, ribbons[-1], length)
            _draw_bars(ax, wrong, clock, row + _HEIGHT / 2 + 0.05, 0.07, [canvas.ERROR])
    named = {label for row, ribbon in enumerate(ribbons) for label in _name(ax, ribbon, clock, row)}
    used = dict.fromkeys(step.label for ribbon in ribbons for step in ribbon)
    unnamed = [label for label in used if label not in named and label != BACKGROUND]
    if unnamed:
        _add_legend(ax, {label: palette[label] for label in unnamed}, grow=is_new)
    return ax


def steps_of(source: Any) -> list[Segment]:
    """The segments of a parse, a labelled recording, a list of them, or one label per frame."""
    if isinstance(source, Segmentation):
        return source.spans
    if isinstance(source, Parse):
        return source.segments
    if isinstance(source, Recording):
        if source.labels is None:
            raise UsageError(f"{source.name} has no labels to plot.")
        return list(source.labels)
    items = list(source)
    if items and np.isscalar(items[0]):
        return to_segments(items)
    return [Segment(*item) for item in items]


def _draw_bars(
    ax: Axes, steps: Sequence[Segment], clock: Clock, top: float, height: float, fills: list[str]
) -> None:
    bars = [(clock.seconds(start), (end - start) * clock.period) for _, start, end in steps]
    gap = 0.6 if len(steps) < 100 and len(fills) > 1 else 0.0
    ax.broken_barh(bars, (top, height), facecolors=fills, edgecolors="white", linewidth=gap)


def _name(ax: Axes, steps: Sequence[Segment], clock: Clock, row: int) -> list[str]:
    """Write names inside the steps with room, upright if need be. Returns those written."""
    width, height = canvas.size_in_points(ax)
    per_frame = width * clock.period / np.ptp(ax.get_xlim())
    tall = _HEIGHT * height / np.ptp(ax.get_ylim())
    written = []
    for label, start, end in steps:
        wide = (end - start) * per_frame
        along = canvas.FONT_SIZE * (max(wide, tall) - 3) / max(canvas.text_width(label), 1)
        size = min(along, min(wide, tall) / _LINE_SPACING, canvas.FONT_SIZE)
        if label != BACKGROUND and size >= _SMALLEST_TEXT:
            ax.text(
                clock.seconds((start + end) / 2),
                row,
                label,
                fontsize=size,
                rotation=0 if wide >= min(tall, canvas.text_width(label) + 3) else 90,
                color=ink_on(colors([label])[label]),
                ha="center",
                va="center",
                clip_on=True,
                **canvas.AS_TYPED,
            )
            written.append(label)
    return written


def _differences(steps: Sequence[Segment], truth: Sequence[Segment], length: int) -> list[Segment]:
    codes = {UNKNOWN: 0}

    def by_frame(segments: Sequence[Segment]) -> np.ndarray:
        filled = fill_gaps(segments, length)
        numbers = [codes.setdefault(step.label, len(codes)) for step in filled]
        return np.repeat(numbers, [step.end - step.start for step in filled])[:length]

    given, actual = by_frame(steps), by_frame(truth)
    return [Segment("", *ends) for ends in true_runs((given != actual) & (actual != 0)).tolist()]


def _add_legend(ax: Axes, fills: Mapping[str, str], *, grow: bool) -> None:
    """A key, above the plot, to the actions whose names fit nowhere."""
    from matplotlib.patches import Patch

    widest = max(map(canvas.text_width, fills)) + 30
    columns = max(int(canvas.size_in_points(ax)[0] / widest), 1)
    legend = ax.legend(
        [Patch(color=fill) for fill in fills.values()],
        # Legends drop labels that begin with an underscore, so the real ones go in afterwards.
        ["-"] * len(fills),
        ncols=columns,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        frameon=False,
        fontsize=canvas.FONT_SIZE,
        handlelength=0.9,
        handletextpad=0.5,
        columnspacing=1.4,
        borderpad=0,
        borderaxespad=0,
    )
    for text, label in zip(legend.get_texts(), fills, strict=True):
        text.set(text=label, **canvas.AS_TYPED)
    if grow:
        figure: Any = ax.figure
        figure.set_figheight(figure.get_figheight() + _LEGEND_LINE * -(-len(fills) // columns))
