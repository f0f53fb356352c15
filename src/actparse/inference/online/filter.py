"""The forward pass as a filter: which arc the latest frame belongs to."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from actparse.arrays import Bools, Floats, Ints
from actparse.caching import cached_property
from actparse.data.durations import Duration
from actparse.errors import NoParseError
from actparse.inference._kernels._simd import WIDTH
from actparse.inference._kernels.arrays import (
    DurationTables,
    KernelScores,
    PassState,
    duration_tables,
    graph_arrays,
    initial_state,
    table_size,
)
from actparse.inference._kernels.filtering import normalise, part_done, take_frames
from actparse.inference._kernels.recurrence import (
    follow_links,
    list_entries,
)
from actparse.inference._kernels.traceback import (
    AT_NODE,
    DRAW,
    LIKELIEST,
    WALKER,
    traceback_index,
    walk_block,
)
from actparse.inference.network import IntervalNetwork
from actparse.jit import Prebound
from actparse.snapshots import restore_array

_LEAST_BLOCK = 128
_REMEMBERED = [name for name in PassState._fields if name != "scratch"]
_NEVER = np.full((2, _LEAST_BLOCK), -np.inf)


class FilterNetwork:
    """A network augmented for filtering: each arc gets a twin that leads nowhere.

    The twin's table is the survival function, so its exit weighs the arc still going on.
    """

    def __init__(self, network: IntervalNetwork) -> None:
        self.network = network
        graph, durations = network.graph, network.durations
        self.arcs, self.actions = len(graph.arc_entry), len(graph.actions)
        kinds = Duration.log_probabilities, Duration.log_survival
        self.tables = duration_tables(durations, network.tiles, *kinds)
        doubled = replace(
            graph,
            node_count=graph.node_count + self.arcs,
            arc_action=np.append(graph.arc_action, graph.arc_action + self.actions),
            arc_entry=np.tile(graph.arc_entry, 2),
            arc_exit=np.append(graph.arc_exit, graph.node_count + np.arange(self.arcs)),
        )
        self.arrays = graph_arrays(doubled, self.tables, twins=True)

    @cached_property
    def progress(self) -> DurationTables:
        """The chance of going on, times the expected share of the length that has passed."""
        return duration_tables(self.network.durations, self.network.tiles, _log_progress)


def _log_progress(duration: Duration, count: int) -> Floats:
    lengths = np.arange(count)
    per_frame = duration.probabilities(count)[1:] / lengths[1:]
    beyond = math.exp(duration.log_survival(count)[-1]) / (count - 1 + 1 / (1 - duration.decay))
    with np.errstate(divide="ignore"):
        return np.log(lengths * (np.append(np.cumsum(per_frame[::-1])[::-1], 0.0) + beyond))


class ForwardFilter:
    """The forward algorithm, a frame at a time, with fixed-lag traceback.

    Weights are rescaled to stay near 1, so a stream of any length loses no digits. `begins` are
    log weights on the task's start, and `earlier` is as in `initial_state`. The last `lag` frames
    can be traced back through.
    """

    def __init__(
        self, augmented: FilterNetwork, begins: Floats, earlier: Floats | None, lag: int
    ) -> None:
        self.augmented, self.lag, self._begins = augmented, lag, begins
        self._all_begins = begins  # `_begins` are those that no fact has ruled out
        self._waiting = np.logaddexp.accumulate(begins[::-1])[::-1]
        twice = None if earlier is None else np.tile(earlier, 2)
        self._routes = traceback_index(augmented.arrays, (), twice)
        self.state = state = initial_state(augmented.arrays, augmented.tables, twice)
        state.nodes[0] = begins[0]
        follow_links(augmented.arrays, state.nodes, state.scratch, False)
        self.shares = np.append(np.zeros(augmented.arcs + 1), 1.0)
        self._totals = np.array([-np.inf, self._waiting[0]])
        self._removed = 0.0  # the log weight divided out so far
        self._held = 0  # frames in the window
        room = lag + max(lag // 3, _LEAST_BLOCK)
        self._rows = np.zeros((room + 1, len(state.nodes)))
        self._scores = np.zeros((3, room, 2 * augmented.actions))
        self._band = np.zeros((room, 0, 0))
        self._column = np.arange(2 * augmented.actions, dtype=np.uint32)
        self._slot = np.full(2 * augmented.actions, -1)
        self._zeros = np.zeros((_LEAST_BLOCK, augmented.actions))
        self._take, self._part_done, self._walk = map(
            Prebound, (take_frames, part_done, walk_block)
        )

    @property
    def frames(self) -> int:
        """Frames seen."""
        return int(self.state.frame.item())

    def take(
        self,
        frames: Floats,
        starts: Floats | None,
        ends: Floats | None,
        intervals: Floats | None = None,
    ) -> Floats:
        """(n, actions) scores in; (n, arcs + 2) probabilities out, as `normalise` lists them.

        `intervals` is (actions, lengths), and goes with a single frame.
        """
        shares = np.empty((count := len(frames), self.augmented.arcs + 2))
        if count > _LEAST_BLOCK:
            for begin in range(0, count, _LEAST_BLOCK):
                part = slice(begin, begin + _LEAST_BLOCK)
                given = (None if each is None else each[part] for each in (starts, ends))
                shares[part] = self.take(frames[part], *given)
        elif count:
            self._make_room(count)
            if intervals is not None or self._band.size:
                self._file_intervals(slice(self._held, self._held + count), intervals)
            plain = self._plain
            self._advance((plain(frames, count), plain(starts, count), plain(ends, count)), shares)
            self.shares = shares[-1]
        return shares

    def _plain(self, scores: Floats | None, count: int) -> Floats:
        """Kernels trust the shape and the type."""
        if scores is None:
            return self._zeros
        return np.ascontiguousarray(scores, float).reshape(count, self.augmented.actions)

    def _advance(self, given: tuple[Floats, Floats, Floats], shares: Floats) -> None:
        arrays, tables, ahead = self.augmented.arrays, self.augmented.tables, _NEVER
        self._removed += self._totals.item(1)
        if len(self._begins) > 1 and self.frames + 1 < len(self._begins):
            coming, ahead = slice(self.frames + 1, self.frames + 1 + len(shares)), ahead.copy()
            weights = np.array([self._begins[coming], self._waiting[coming]])
            ahead[:, : weights.shape[1]] = weights - self._removed
        window = (self._scores, self._column, self._band, self._slot), self._rows, self._held
        self._take(arrays, tables, self.state, *window, given, ahead, self._totals, shares)
        self._held += len(shares)
        if not math.isfinite(self._totals[1]):
            raise NoParseError(
                f"No parse explains the first {self.frames} frames: each meets a score of minus "
                "infinity or a length of probability 0. Use finite scores, then reset()."
            )

    def _window(self, frames: slice) -> KernelScores:
        held, band = self._scores[:, frames], self._band[frames]
        return KernelScores(held[0], held[1], held[2], self._column, band, self._slot)

    def _make_room(self, count: int) -> None:
        if self._held + count > len(self._band):
            # NumPy would first copy a range that overlaps its target, so they move in parts.
            shift = self._held - self.lag
            for begin in range(0, self.lag, shift):
                end = min(begin + shift, self.lag)
                for table in (self._rows, *self._scores, self._band):
                    table[begin:end] = table[begin + shift : end + shift]
            self._held = self.lag

    def _file_intervals(self, window: slice, intervals: Floats | None) -> None:
        if intervals is not None and not self._band.size:
            self._add_band()
        if self._band.size:
            self._band[window] = 0.0
        if intervals is not None:
            within = intervals[:, : self._band.shape[2] - WIDTH]
            self._band[window.start, :, WIDTH : WIDTH + within.shape[1]] = within

    def _add_band(self) -> None:
        actions, width = self.augmented.actions, table_size(max(self.augmented.network.tiles))
        self._band = np.zeros((len(self._band), actions, width))
        self._slot[:actions] = np.arange(actions)

    def progress(self, arcs: Ints, before: Floats, share: Floats) -> tuple[float, int]:
        """The expected part done of a whole made of `arcs`, and the likeliest of them.

        Arc j is `share[j]` of the whole, and comes after `before[j]` of it.
        """
        graph = self.augmented.arrays, self.augmented.progress, self.state
        done, likeliest = self._part_done(*graph, arcs, before, share, self.shares, self._totals)
        return done, likeliest

    def trace(self, arc: int) -> tuple[Ints, bool]:
        """The likeliest way into `arc` within the lag, as rows of (arc, start, end).

        The flag says that its first arc began before the lag, where it is cut off.
        """
        twins = self.augmented.arrays.exit[[arc, self.augmented.arcs + arc]]
        return self._walk_back(twins[self.state.nodes[twins].argmax()], LIKELIEST, 0)

    def draw(self, count: int, rng: np.random.Generator) -> list[tuple[Ints, bool]]:
        """Like `trace`, at random, given that the task is under way. Not with interval scores."""
        exits = self.augmented.arrays.exit
        weights = np.exp(self.state.nodes[exits] - self.state.nodes[exits].max())
        nodes = rng.choice(exits, size=count, p=weights / weights.sum())
        return [self._walk_back(node, DRAW, int(rng.integers(2**32))) for node in nodes]

    def _walk_back(self, node: int, mode: int, seed: int) -> tuple[Ints, bool]:
        augmented, now, span = self.augmented, self.frames, min(self.lag, self._held)
        walkers = np.zeros(1, dtype=WALKER)
        walker = walkers[0]
        walker["arc"], walker["node"], walker["time"] = AT_NODE, node, now
        frames = slice(self._held - span, self._held)
        rows = self._rows[frames.start : frames.stop + 1]
        scores, tables = self._window(frames), augmented.tables
        path = self._walk(
            augmented.arrays,
            self._routes,
            tables,
            tables,
            scores,
            rows,
            now - span,
            walkers,
            seed,
            mode,
        )[::-1, 1:]
        if cut := bool(walker["arc"] >= 0):
            path = np.vstack([[walker["arc"], now - span, walker["end"]], path])
        path[:, 0] %= augmented.arcs
        return path, cut

    def entries(self, arc: int) -> Floats:
        """Logs of the weight of having entered `arc` d frames ago, as a share of the total."""
        augmented = self.augmented
        logs = np.full(table_size(augmented.tables.tiles[augmented.arrays.table[arc]]), -np.inf)
        list_entries(augmented.arrays, augmented.tables, self.state, arc, logs)
        return logs - self._totals[1]

    def just_ended(self, arcs: Ints) -> Floats:
        """The probability that the latest frame was the last of each of `arcs`."""
        return np.exp(self.state.nodes[self.augmented.arrays.exit[arcs]] - self._totals[1])

    def coming_starts(self) -> Floats:
        """The probability that the task begins 0, 1, ... frames from now."""
        return np.exp(self._begins[self.frames :] - self._removed - self._totals[1])

    def condition(self, allowed: Bools) -> bool:
        """Keep only the paths whose latest frame lies in an `allowed` arc. False if there are none.

        Scores cannot do this, since arcs of different steps may share a column. A traceback needs
        no mask either: the starts that are left explain all of an arc's weight.
        """
        arrays, state, wrong = self.augmented.arrays, self.state, ~np.tile(allowed, 2)
        if not np.isfinite(state.nodes[arrays.exit[~wrong]]).any():
            return False
        state.levels[np.repeat(~allowed, np.diff(arrays.first_level))] = -np.inf
        state.recent[~allowed] = state.scale[~allowed] = -np.inf
        state.nodes[arrays.exit[wrong]] = state.nodes[arrays.start] = -np.inf
        follow_links(arrays, state.nodes, state.scratch, False)
        self._rows[self._held], self._begins = state.nodes, self._begins[:1]
        self._totals[0], shares = -np.inf, np.empty((1, len(self.shares)))
        rows = np.array([np.full_like(state.nodes, -np.inf), state.nodes])
        normalise(rows, arrays.exit, _NEVER[0], self._totals, state.scratch, shares)
        self.shares = shares[0]
        return True

    def rewind(self, checkpoint: dict[str, Any]) -> None:
        """Go back to one of this filter's checkpoints, to take the same frames again."""
        frames = self.frames
        self._return_to(checkpoint)
        self._held = max(self._held - (frames - self.frames), 0)

    def checkpoint(self) -> dict[str, Any]:
        """A copy of all that changes, but for what only tracebacks need."""
        return {
            "memory": {name: getattr(self.state, name).copy() for name in _REMEMBERED},
            "shares": self.shares.copy(),
            "totals": np.append(self._totals, self._removed),
            "begins": len(self._begins),
        }

    def snapshot(self) -> dict[str, Any]:
        """A copy of all that changes."""
        kept = slice(max(self._held - self.lag, 0), self._held)
        return self.checkpoint() | {
            "rows": self._rows[kept].copy(),
            "scores": self._scores[:, kept].copy(),
            "band": self._band[kept].copy(),
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        """Continue from a snapshot of a filter with the same network and settings."""
        self._return_to(snapshot)
        self._held = held = min(max(self.frames, 0), self.lag)
        if snapshot["band"].shape[1]:
            self._add_band()
        restore_array(self._rows[:held], snapshot["rows"])
        restore_array(self._scores[:, :held], snapshot["scores"])
        restore_array(self._band[:held], snapshot["band"])
        self._rows[held] = self.state.nodes

    def _return_to(self, checkpoint: dict[str, Any]) -> None:
        for name in _REMEMBERED:
            restore_array(getattr(self.state, name), checkpoint["memory"][name])
        # Kernels trust these indices.
        ages = self.augmented.tables.tiles[self.augmented.network.graph.arc_action, None] + 1
        np.clip(self.state.in_reach, 0, ages, out=self.state.in_reach)
        restore_array(self.shares, checkpoint["shares"])
        restore_array(self._totals, checkpoint["totals"][:2])
        self._removed = float(checkpoint["totals"][2])
        self._begins = self._all_begins[: checkpoint.get("begins")]
