"""Forward and backward weights combined into probabilities of being at nodes."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.caching import cached_property
from actparse.inference._failure import no_parse_error
from actparse.inference._kernels import _simd as simd
from actparse.inference._kernels._simd import LOG_FLUSH, WIDTH
from actparse.inference._passes import ParseProblem, Pass, log_sum
from actparse.jit import bare_kernel

First = TypeVar("First")
Second = TypeVar("Second")

# Arcs x frames below which a second thread costs more than it saves.
_WORTH_A_THREAD = 30_000


class _Terms(NamedTuple):
    """Column c sums `factor[k]` times node `nodes[place[k]]`, for k in `first[c]:first[c + 1]`."""

    nodes: Ints
    first: Ints
    place: Ints
    factor: Floats


@bare_kernel
def _add_node_probabilities(
    forward: Floats,
    backward: Floats,
    total: float,
    floor: float,
    terms: _Terms,
    chances: Floats,
    out: Floats,
) -> None:
    """`backward` runs against time. `chances` is scratch space."""
    last = len(forward) - 1
    for time in range(len(out)):
        before, after = forward[time], backward[last - time]
        for place, node in enumerate(terms.nodes):
            log = min(before[node] + after[node] - total, 0.0)
            chances[place] = log if log > floor else -np.inf
        simd.exp_all(chances, len(terms.nodes), 0.0)
        if floor < LOG_FLUSH:
            for place, node in enumerate(terms.nodes):
                log = before[node] + after[node] - total
                if floor < log <= LOG_FLUSH:
                    chances[place] = math.exp(log)
        for column in range(out.shape[1]):
            added = 0.0
            for term in range(terms.first[column], terms.first[column + 1]):
                added += terms.factor[np.uint64(term)] * chances[terms.place[np.uint64(term)]]
            out[time, column] = added


class Posterior:
    """Runs each pass when first needed, and if `threaded` both at once where that pays."""

    def __init__(self, problem: ParseProblem, *, threaded: bool = True) -> None:
        self.problem, self._threaded = problem, threaded

    @cached_property
    def forward(self) -> Pass:
        """Weights of everything before each node."""
        return Pass(self.problem)

    @cached_property
    def backward(self) -> Pass:
        """Weights of everything after each node."""
        return Pass(self.problem, backward=True)

    @cached_property
    def log_evidence(self) -> float:
        """The log of the total weight."""
        total = log_sum(self.forward.endings)
        if not math.isfinite(total):
            raise no_parse_error(self.problem)
        return total

    def begun_earlier(self, arcs: Ints) -> float:
        """The probability that the recording begins inside one of `arcs`."""
        return float(np.exp(self.backward.unfinished[arcs] - self.log_evidence).sum())

    def cut_off(self, arcs: Ints) -> float:
        """The probability that the recording stops inside one of `arcs`."""
        return float(np.exp(self.forward.unfinished[arcs] - self.log_evidence).sum())

    def blocks(self) -> Iterator[tuple[int, Floats, Floats]]:
        """First frame, forward rows and backward rows of each block, the last block first."""
        problem, forward, backward = self.problem, self.forward, self.backward
        count = len(problem.blocks)
        if not problem.streamed and not (forward.done == backward.done == count):
            for done in range(count):
                self._together(forward.extend, backward.extend)
                forward.report("Weighing parses", done + 1)
        _ = self.log_evidence
        for block in reversed(range(count)):
            if not problem.streamed:
                yield problem.blocks[block][0], forward.rows(block), backward.rows(block)
                continue
            rows = self._together(partial(forward.rows, block), partial(backward.rows, block))
            yield problem.blocks[block][0], *rows
            del rows  # The next block needs the room.
            forward.report("Probabilities", count - block)

    def node_sums(
        self, added: Sequence[Ints], taken: Sequence[Ints] = (), *, floor: float = -700.0
    ) -> Floats:
        """(T + 1, len(added)): the probability of the nodes `added`, less that of `taken`.

        Terms whose log is under `floor` count as 0.
        """
        count = self.problem.network.graph.node_count
        plus, minus = (
            np.concatenate([np.empty(0, np.int64), *(n * count + g for n, g in enumerate(groups))])
            for groups in (added, taken)
        )
        # A node at which one arc hands over to the next is in both, and cancels.
        keys = np.setxor1d(plus, minus)
        terms = np.column_stack([keys % count, keys // count, 2 * np.isin(keys, plus) - 1])
        return self.term_sums(terms, len(added), floor=floor)

    def term_sums(self, terms: Ints, columns: int, *, floor: float) -> Floats:
        """(T + 1, columns): sums of probabilities of nodes, by rows of (node, column, factor)."""
        node, column, factor = terms[np.argsort(terms[:, 1], kind="stable")].T
        nodes, place = np.unique(node, return_inverse=True)
        first = column.searchsorted(np.arange(columns + 1))
        table = _Terms(nodes.astype(np.uint32), first, place.astype(np.uint32), factor * 1.0)
        chances = np.zeros(len(nodes) + WIDTH)
        sums = np.zeros((len(self.problem.begins), columns))
        for begin, before, after in self.blocks():
            # Neighbouring blocks share a boundary, which the later one has already written.
            last = begin + len(before)
            out = sums[begin : last if last == len(sums) else last - 1]
            total = self.log_evidence
            _add_node_probabilities(before, after[::-1], total, floor, table, chances, out)
            del before, after
        return sums

    def node_logs(self, before: Ints, after: Ints) -> tuple[Floats, Floats]:
        """Forward weights of the nodes `before` and backward weights of `after`, by boundary."""
        boundaries = len(self.problem.begins)
        forward, backward = np.empty((boundaries, len(before))), np.empty((boundaries, len(after)))
        for begin, forward_rows, backward_rows in self.blocks():
            forward[begin : begin + len(forward_rows)] = forward_rows[:, before]
            backward[begin : begin + len(forward_rows)] = backward_rows[:, after]
        return forward, backward

    def _together(
        self, first: Callable[[], First], second: Callable[[], Second]
    ) -> tuple[First, Second]:
        problem = self.problem
        work = len(problem.network.graph.arc_entry) * len(problem.evidence)
        # A user's interval scorer need not be safe in threads.
        if problem.banded or work < _WORTH_A_THREAD or not self._threaded:
            return first(), second()
        with ThreadPoolExecutor(1) as pool:
            other = pool.submit(second)
            return first(), other.result()
