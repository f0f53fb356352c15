"""Probabilities along time, with one named row for each action so that many stay legible."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from actparse.arrays import Floats
from actparse.data.clock import Clock
from actparse.data.durations import Duration
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, Segment
from actparse.errors import UsageError
from actparse.inference.forecast import Forecast
from actparse.inference.parse import Parse
from actparse.inference.parser import Parser
from actparse.model.base import Model
from actparse.model.parse import ModelParse
from actparse.model.segmentation import Segmentation
from actparse.plots import canvas
from actparse.plots.palette import colors
from actparse.plots.ribbons import steps_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS = 3000
_WORTH_A_ROW = 0.02
_NEUTRAL = "#8794a5"
_LACKS = "This plot needs `{}(name)`, which this method's result lacks."


def probabilities(
    parse: Segmentation | Parse,
    truth: Any = None,
    *,
    names: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the probability, frame by frame, that each action is going on.

    Parameters
    ----------
    parse : Segmentation or Parse
        From any model, or from a `Parser`.
    truth : Recording, sequence of Segment or sequence of str, optional
        The true labels: a labelled recording, segments in frames, or one label per frame.
    names : sequence of str, optional
        The actions or rules to show, one row each. By default, the actions that are in the truth
        or reach a probability of 2%.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure of a fitting size.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Raises
    ------
    UsageError
        If a rule is named, and the parse has no `active`.
    """
    clock, actual = canvas.clock_of(parse), [] if truth is None else steps_of(truth)
    curves = dict(zip(parse.actions, parse.frame_probabilities.T, strict=True))
    if names is None:
        true = {step.label for step in actual}
        likely = [n for n, curve in curves.items() if curve.max() >= _WORTH_A_ROW or n in true]
        names = sorted(likely, key=lambda name: (name == BACKGROUND, _onset(curves[name])))
    ax = _rows(ax, names, f"time ({canvas.unit(clock)})")
    for row, (name, color) in enumerate(_colors(names, parse.actions)):
        curve = curves[name] if name in curves else _rule_curve(parse, name)
        _fill(ax, curve, Clock(clock.rate, clock.seconds(0.5)), row + 0.35, -0.8, color)
        spans = np.array([step[1:] for step in actual if step.label == name]).reshape(-1, 2)
        starts, ends = clock.origin + spans.T * clock.period
        ax.hlines([row + 0.42] * len(starts), starts, ends, color=canvas.INK, linewidth=1.4)
    ax.set_xlim(clock.seconds(0), clock.seconds(len(parse.frame_probabilities)))
    canvas.note(ax, "each row runs from 0 to 1" + ("; black lines are the truth" if actual else ""))
    return ax


def timing(
    *results: ModelParse | Parse | Forecast,
    truth: Any = None,
    names: Sequence[str] | None = None,
    now: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw when each action starts (above its line) and ends (below it).

    As in the figures of the SIN paper, a curve is as high as the probability that the action
    happens at all.

    Parameters
    ----------
    *results : ModelParse, Parse or Forecast
        For the past and the future together, give the parse of the frames so far and the
        forecast, or one parse that looks ahead.
    truth : Recording, sequence of Segment or sequence of str, optional
        The true labels: a labelled recording, segments in frames, or one label per frame.
    names : sequence of str, optional
        The actions or rules to show. By default, the actions with a probability of 2% or more.
    now : float, optional
        Where to mark the present, in the unit of the time axis. By default, a forecast's time.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure of a fitting size.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Raises
    ------
    UsageError
        If there is no result, or one has no `start` and `end`.
    """
    if not results:
        raise UsageError("Give a parse, a forecast or both.")
    forecasts = [result for result in results if isinstance(result, Forecast)]
    if now is None and forecasts:
        now = forecasts[0].clock.origin
    actions = list(dict.fromkeys(action for result in results for action in result.actions))
    wanted = [action for action in actions if action != BACKGROUND] if names is None else names
    curves = {name: list(_timing_curves(name, results, forecasts)) for name in wanted}
    if names is None:
        names = sorted(filter(curves.get, wanted), key=lambda name: _first_peak(curves[name]))
    clock, actual = canvas.clock_of(results[0]), [] if truth is None else steps_of(truth)
    ax = _rows(ax, names, f"time ({canvas.unit(clock)})", pitch=0.3)
    reach = [clock.origin + clock.period, *([] if now is None else [now])]
    for row, (name, color) in enumerate(_colors(names, actions)):
        for is_start, curve, own_clock in curves[name]:
            height = min(curve.sum(), 1.0) * (-0.62 if is_start else 0.34)
            _fill(ax, curve / curve.max(), own_clock, row + 0.14, height, color, pale=not is_start)
            reach.append(own_clock.seconds(np.searchsorted(curve.cumsum(), 0.97 * curve.sum())))
        for step in (step for step in actual if step.label == name):
            times = [clock.seconds(step.start), clock.seconds(step.end)]
            ax.plot(times, [row + 0.14] * 2, "|-", color=canvas.INK, markersize=4, linewidth=0.8)
            reach.append(times[1])
    if now is not None:
        ax.axvline(now, color=canvas.ERROR, linewidth=1)
    ax.set_xlim(clock.origin, clock.origin + 1.03 * (max(reach) - clock.origin))
    extras = ["black is the truth"] * bool(actual) + ["red is now"] * (now is not None)
    canvas.note(ax, "; ".join(["starts above each line, ends below", *extras]))
    return ax


def durations(
    model: Model | Parser | Mapping[str, Any],
    recordings: Iterable[Recording | Segmentation | Parse] = (),
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw the distribution of each action's length.

    Parameters
    ----------
    model : Model, Parser or mapping
        What holds the durations. A mapping goes from actions to durations in frames.
    recordings : iterable of Recording or parse
        Their steps' lengths are marked with ticks.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure of a fitting size.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Raises
    ------
    UsageError
        If the model has no durations.
    """
    given = model if isinstance(model, Mapping) else model.durations
    lengths = {name: Duration.of(each) for name, each in given.items() if name != BACKGROUND}
    if not lengths:
        raise UsageError("This model has no durations to plot.")
    clock = Clock(model.rate if isinstance(model, Model) else None)
    seen = _seen_lengths(recordings, clock)
    names = sorted(lengths, key=lambda name: lengths[name].quantile(0.5))
    longest = math.ceil(1.15 * max(duration.quantile(0.95) for duration in lengths.values())) + 1
    ax = _rows(ax, names, f"length ({canvas.unit(clock)})", width=7.0)
    for row, (name, color) in enumerate(_colors(names, names)):
        curve = lengths[name].probabilities(longest + 1)
        _fill(ax, curve / curve.max(), clock, row + 0.35, -0.85, color)
        ax.vlines(seen.get(name, []), row + 0.1, row + 0.35, color=canvas.INK, linewidth=0.6)
    ax.set_xlim(0, max([clock.seconds(longest), *(1.02 * max(seen.get(n, [0])) for n in names)]))
    if seen:
        canvas.note(ax, "ticks are the lengths in the recordings")
    return ax


def _timing_curves(
    name: str, results: Sequence[Any], forecasts: Sequence[Forecast]
) -> Iterable[tuple[bool, Floats, Clock]]:
    for result in results:
        if not isinstance(result, ModelParse | Parse | Forecast):
            raise UsageError(_LACKS.format("start"))
        for is_start, curve in (True, result.start(name)), (False, result.end(name)):
            if forecasts and result not in forecasts:
                # A parse ends the running step at its last frame; the forecast knows better.
                curve = curve[:-1]
            if curve.sum() >= _WORTH_A_ROW:
                yield is_start, curve, canvas.clock_of(result)


def _seen_lengths(
    recordings: Iterable[Recording | Segmentation | Parse], clock: Clock
) -> dict[str, list[float]]:
    seen: dict[str, list[float]] = {}
    for recording in recordings:
        own = canvas.clock_of(recording)
        period = own.period if own.rate and clock.rate else clock.period
        steps: list[Segment] = steps_of(recording)
        for label, start, end in steps:
            seen.setdefault(label, []).append((end - start) * period)
    return seen


def _rule_curve(parse: Segmentation | Parse, name: str) -> Floats:
    if not isinstance(parse, ModelParse | Parse):
        raise UsageError(_LACKS.format("active"))
    return parse.active(name)


def _onset(curve: Floats) -> int:
    return int(np.argmax(curve >= 0.9 * curve.max()))


def _first_peak(curves: Sequence[tuple[bool, Floats, Clock]]) -> float:
    _, curve, clock = max(curves, key=lambda each: (each[0], each[1].sum()))
    return clock.seconds(_onset(curve))


def _colors(names: Sequence[str], actions: Sequence[str]) -> list[tuple[str, str]]:
    """Rules are grey, and so is background, whose own colour is too pale for a curve."""
    palette = colors(action for action in actions if action != BACKGROUND)
    return [(name, palette.get(name, _NEUTRAL)) for name in names]


def _rows(
    ax: Axes | None,
    names: Sequence[str],
    xlabel: str,
    *,
    pitch: float = 0.24,
    width: float = canvas.WIDTH,
) -> Axes:
    ax = canvas.axes(ax, max(0.85 + pitch * len(names), 2.0), width)
    canvas.label_rows(ax, names, xlabel)
    return ax


def _fill(
    ax: Axes,
    curve: Floats,
    clock: Clock,
    base: float,
    height: float,
    color: str,
    pale: bool = False,
) -> None:
    """Draw `curve`, from 0 to 1, over the line `base`. A long one keeps its peaks."""
    stride = math.ceil(len(curve) / _MOST_POINTS)
    firsts = np.arange(0, len(curve), stride)
    times = clock.origin + (firsts + (stride - 1) / 2) * clock.period
    levels = np.maximum.reduceat(curve, firsts)
    visible = np.convolve(levels > 0.015, np.ones(3))[1:-1] > 0
    ax.axhline(base, color=canvas.LINE, linewidth=0.6, zorder=0)
    style: dict[str, Any] = {"facecolor": (color, 0.3 if pale else 0.85), "edgecolor": color}
    ax.fill_between(times, base, base + height * levels, where=visible, linewidth=0.8, **style)
