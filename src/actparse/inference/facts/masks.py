"""Spans and marks, as scores of minus infinity for every other label on their frames."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.data.evidence import ScoreSource
from actparse.data.step_scores import IntervalScorer, StepScores
from actparse.inference.arc_labels import ArcLabels
from actparse.inference.network import IntervalNetwork

ANY_LABEL = -1


def split_by_label(network: IntervalNetwork, labels: ArcLabels) -> tuple[IntervalNetwork, Ints]:
    """The network with one label to each action, and the original of each of its actions.

    Arcs of different steps can share an action, as pauses do. Each label then gets a copy of it,
    under the same name, which can be masked alone.
    """
    graph = network.graph
    originals, arc_action = list(range(len(graph.actions))), graph.arc_action.copy()
    copies: dict[int, dict[int, int]] = {}
    for arc, pair in enumerate(zip(graph.arc_action.tolist(), labels.action.tolist(), strict=True)):
        action, label = pair
        by_label = copies.setdefault(action, {label: action})
        if label not in by_label:
            by_label[label] = len(originals)
            originals.append(action)
        arc_action[arc] = by_label[label]
    if len(originals) == len(graph.actions):
        return network, np.array(originals)
    names = tuple(graph.actions[action] for action in originals)
    durations = [network.durations[action] for action in originals]
    reach = [network.reach[action] for action in originals]
    split = replace(graph, actions=names, arc_action=arc_action)
    return IntervalNetwork(split, durations, reach), np.array(originals)


@dataclass(frozen=True, eq=False)
class MaskedScores:
    """Scores with one column for each action of a graph, which rule out what breaks a fact."""

    source: ScoreSource
    actions: Sequence[str]
    column: Ints  # of each action in `source`
    label: Ints  # of each action
    required: Ints  # (T,): the label of each frame, or ANY_LABEL
    impossible: Floats | None  # per action: what a score of minus infinity in `source` counts as

    @property
    def intervals(self) -> Mapping[str, IntervalScorer]:
        """Those of `source`."""
        return self.source.intervals

    def __len__(self) -> int:
        return len(self.source)

    def block(self, begin: int, end: int) -> StepScores:
        """The scores of frames `[begin, end)`."""
        block, required = self.source.block(begin, end), self.required[begin:end, None]
        frames = self._columns(block.frames)
        frames[(required != ANY_LABEL) & (required != self.label)] = -np.inf
        return StepScores(
            frames,
            None if block.starts is None else self._columns(block.starts),
            None if block.ends is None else self._columns(block.ends),
        )

    def _columns(self, scores: Floats) -> Floats:
        scores = scores.take(self.column, axis=1)
        if self.impossible is None:
            return scores
        return np.where(scores == -np.inf, self.impossible, scores)
