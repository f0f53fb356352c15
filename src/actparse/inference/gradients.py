"""The gradient of the log evidence, which is the posterior's expected counts."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from actparse.arrays import Floats
from actparse.grammar.graph import Graph
from actparse.inference._kernels._simd import WIDTH
from actparse.inference._kernels.counts import NEGLIGIBLE, add_length_counts, add_link_counts
from actparse.inference._passes import ParseProblem
from actparse.inference._posterior import Posterior


class Gradients:
    """Derivatives of one parse's log evidence. `graph` is its parser's, which must be strict.

    The recording may not be cut off inside a step, and has no interval scores. All work stays on
    the calling thread, since a batch brings threads of its own.
    """

    def __init__(self, problem: ParseProblem, graph: Graph) -> None:
        self._problem, self._graph = problem, graph
        self._posterior = Posterior(problem, threaded=False)
        self._searched = searched = problem.network.graph
        index = {name: action for action, name in enumerate(graph.actions)}
        self._arc_action = np.array([index[name] for name in searched.actions])[searched.arc_action]

    @property
    def log_evidence(self) -> float:
        """The log of the total weight. It needs only the forward pass."""
        return self._posterior.log_evidence

    def of_scores(self) -> Floats:
        """(3, T, actions): by the frame, start and end scores of the graph's actions."""
        searched, count = self._searched, len(self._graph.actions)
        nodes = np.append(searched.arc_entry, searched.arc_exit)
        columns = np.append(self._arc_action, self._arc_action + count)
        terms = np.column_stack([nodes, columns, np.ones_like(nodes)])
        sums = self._posterior.term_sums(terms, 2 * count, floor=NEGLIGIBLE)
        starts, ends = sums[:, :count], sums[:, count:]
        frames = np.cumsum(starts[:-1] - ends[:-1], axis=0).clip(0.0, 1.0)
        return np.stack([frames, starts[:-1], ends[1:]])

    def of_durations(self, sizes: Sequence[int], steps: Floats) -> Floats:
        """(actions, max(sizes)): by the log of each entry of tables that have these sizes.

        A table's last entry also scales its tail. `steps` is each action's expected count.
        """
        problem, searched, length = self._problem, self._searched, len(self._problem.evidence)
        before, after = self._posterior.node_logs(searched.arc_entry, searched.arc_exit)
        scores = problem.scores(0, length)
        frames, starts, ends = (
            np.where(np.isnan(table), 0.0, table).T.copy()
            for table in (scores.frames, scores.starts, scores.ends)
        )
        tables, rest = problem.network.tables, np.empty(2 * length + WIDTH)
        counts = np.zeros((len(sizes), max(sizes) + WIDTH))
        for arc, table in enumerate(searched.arc_action.tolist()):
            column, first = problem.column[table], tables.zero[table] + 1
            reach = min(tables.tiles[table], -(-length // WIDTH)) * WIDTH
            add_length_counts(
                before[:-1, arc] + starts[column] - self.log_evidence,
                frames[column],
                after[1:, arc] + ends[column],
                tables.logs[first : first + reach],
                rest,
                counts[self._arc_action[arc], 1:],
            )
        for row, size, total in zip(counts, sizes, steps, strict=True):
            row[size - 1], row[size:] = total - row[: size - 1].sum(), 0.0
        return counts[:, : max(sizes)]

    def of_links(self) -> Floats:
        """(links,): by the log weight of each of the graph's links."""
        searched, originals = self._searched, self._problem.original_links
        ends, counts = (
            (searched.link_source, searched.link_target),
            np.zeros(len(searched.link_weight)),
        )
        logs, seen = searched.link_weight - self.log_evidence, 0
        for _, before, after in self._posterior.blocks():
            # Neighbouring blocks share a boundary, which the later one has already counted.
            rows = len(before) - seen
            add_link_counts(before[:rows], after[:rows][::-1], *ends, logs, counts)
            seen = 1
        if originals is None:
            return counts
        return np.bincount(originals, counts, len(self._graph.link_weight)).astype(float)
