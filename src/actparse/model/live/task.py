"""What a forecasting tracker follows: the default's expanded graph, or a strict parser's."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from actparse.arrays import Ints
from actparse.data.step_scores import StepScores
from actparse.inference.arc_labels import ArcLabels
from actparse.inference.online.decoder import DecodingGraph, OnlineDecoder
from actparse.inference.online.pace import PaceEstimator
from actparse.inference.online.settings import DEFAULT_TRACKING, TrackingSettings
from actparse.inference.parser import Parser
from actparse.model.expansion.graph import ExpandedGraph, expand
from actparse.model.expansion.size import is_lean
from actparse.model.task.task import Task

# A strict graph is tracked as `Parser.track` does by default, with forecasts exact to rounding.
_STRICT_LAG = 300
_STRICT_FLOOR, _STRICT_TOLERANCE = 1e-15, 1e-10

# What a large grammar's tracker may spend on the frames that it revises.
_LAG_BYTES = 256 << 20

# All of a model's trackers share one graph.
_graphs: WeakKeyDictionary[Parser, DecodingGraph] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class LiveTask:
    """A graph for the online decoder, and the way from a model's scores to it and back.

    `to_engine` turns a detector's scores into the graph's columns. For a strict task, `places`
    has each of the decoder's `actions` among the model's. `forecast_floor` and `forecast_tolerance`
    are as in `ParseSettings`. Only a task that is `expanded` has deviations.
    `identity` is made of stored numbers alone, so that a snapshot can move between machines.
    """

    graph: DecodingGraph
    actions: tuple[str, ...]
    to_engine: Callable[[StepScores], StepScores]
    identity: str
    lag: int
    forecast_floor: float
    forecast_tolerance: float
    tracking: TrackingSettings = DEFAULT_TRACKING
    places: Ints | None = None
    pace: PaceEstimator | None = None
    expanded: ExpandedGraph | None = None
    least_onset: float = 0.0  # as in `LiveSupport`

    def decoder(self) -> OnlineDecoder:
        """A decoder that has seen nothing yet."""
        open_start = None if self.expanded is None else self.expanded.open_start
        return OnlineDecoder(self.graph, open_start=open_start, lag=self.lag)


def expanded_live_task(task: Task, *, lag: int | None = None, pace: bool = False) -> LiveTask:
    """Cycle after cycle of `task`, from any point of it and with any deviations."""
    expanded, settings = expand(task, live=True), task.settings
    if expanded.parser not in _graphs:
        nominal = expanded.nominal.network
        _graphs[expanded.parser] = DecodingGraph(expanded.parser.network, expanded.labels, nominal)
    if lag is None:
        usual_lag = settings.lag_steps * task.timing.usual
        room = _LAG_BYTES // (8 * _graphs[expanded.parser].augmented.arrays.node_count)
        most_lag = min(settings.most_lag, room) if is_lean(task) else settings.most_lag
        lag = int(np.clip(usual_lag, settings.least_lag, most_lag))
    return LiveTask(
        _graphs[expanded.parser],
        task.actions,
        expanded.columns.block,
        repr((task.grammar_text, sorted(task.lengths.items()))),
        lag,
        settings.forecast_floor,
        settings.forecast_tolerance,
        settings.tracking,
        pace=PaceEstimator(task.durations, settings.tracking) if pace else None,
        expanded=expanded,
    )


def strict_live_task(parser: Parser, actions: Sequence[str]) -> LiveTask:
    """One cycle of exactly what `parser` allows, for scores in the order of a model's `actions`."""
    if parser not in _graphs:
        _graphs[parser] = DecodingGraph(parser.network, ArcLabels.plain(parser.graph))
    places = np.array([actions.index(action) for action in parser.actions])
    tables = [len(duration.table) for duration in parser.durations.values()]
    return LiveTask(
        _graphs[parser],
        parser.actions,
        partial(_select, places),
        repr((parser.actions, parser.graph.arc_action.tolist(), tables)),
        _STRICT_LAG,
        _STRICT_FLOOR,
        _STRICT_TOLERANCE,
        places=places,
    )


def _select(places: Ints, scores: StepScores) -> StepScores:
    """The columns `places` of scores that have one phase."""
    frames, starts, ends = scores.frames, scores.starts, scores.ends
    intervals = scores.intervals_by_length
    return StepScores(
        frames.reshape(frames.shape[:2])[:, places],
        None if starts is None else starts[:, places],
        None if ends is None else ends[:, places],
        intervals_by_length=None if intervals is None else intervals[:, places],
    )
