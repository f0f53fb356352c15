"""Forward and backward weights combined into probabilities of being at nodes."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.caching import cached_property
from actparse.inference._failure import no_parse_error
from actparse.inference._passes import ParseProblem, Pass, log_sum
from actparse.jit import bare_kernel

First = TypeVar("First")
Second = TypeVar("Second")

# Arcs x frames below which a second thread costs more than it saves.
_WORTH_A_THREAD = 30_000


@bare_kernel
def _add_node_probabilities(
    forward: Floats, backward: Floats, total: float, floor: float, terms: Ints, out: Floats
) -> None:
    """Each row of `terms` is (node, column, factor). `backward` runs against time."""
    last = len(forward) - 1
    for time in range(len(out)):
        before, after, sums = forward[time], backward[last - time], out[time]
        for term in range(len(terms)):
            node = np.uint64(terms[term, 0])
            log = before[node] + after[node] - total
            if log > floor:
                sums[terms[term, 1]] += terms[term, 2] * math.exp(min(log, 0.0))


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
        if problem.kept and not (forward.done == backward.done == count):
            for done in range(count):
                self._together(forward.extend, backward.extend)
                forward.report("Weighing parses", done + 1)
        _ = self.log_evidence
        for block in reversed(range(count)):
            if problem.kept:
                yield problem.blocks[block][0], forward.rows(block), backward.rows(block)
                continue
            rows = self._together(partial(forward.rows, block), partial(backward.rows, block))
            yield problem.blocks[block][0], *rows
            forward.report("Probabilities", count - block)

    def node_sums(
        self, added: Sequence[Ints], taken: Sequence[Ints] = (), *, floor: float = -700.0
    ) -> Floats:
        """(T + 1, len(added)): the probability of the nodes `added`, less that of `taken`.

        Terms whose log is under `floor` count as 0.
        """
        terms = [np.empty((0, 3), dtype=np.int64)]
        for column, nodes in enumerate(added):
            negative = taken[column] if taken else nodes[:0]
            # A node at which one arc hands over to the next is in both, and cancels.
            for factor, group in (
                (1, np.setdiff1d(nodes, negative)),
                (-1, np.setdiff1d(negative, nodes)),
            ):
                terms.append(np.column_stack(np.broadcast_arrays(group, column, factor)))
        return self.term_sums(np.concatenate(terms), len(added), floor=floor)

    def term_sums(self, terms: Ints, columns: int, *, floor: float) -> Floats:
        """(T + 1, columns): sums of probabilities of nodes, by rows of (node, column, factor)."""
        table = terms[np.argsort(terms[:, 0], kind="stable")]
        sums = np.zeros((len(self.problem.begins), columns))
        for begin, before, after in self.blocks():
            # Neighbouring blocks share a boundary, which the later one has already written.
            last = begin + len(before)
            out = sums[begin : last if last == len(sums) else last - 1]
            _add_node_probabilities(before, after[::-1], self.log_evidence, floor, table, out)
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
