"""A padded batch as the engine's parses, and their loss and its gradient, all in NumPy."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from actparse.arrays import Floats
from actparse.data.evidence import Evidence
from actparse.data.known import Known
from actparse.errors import ActparseError, EvidenceError, NoParseError
from actparse.inference.gradients import Gradients
from actparse.inference.parse import Parse
from actparse.inference.parser import Parser

Result = TypeVar("Result")


class Wanted(NamedTuple):
    """Which gradients to compute. `table_sizes` are those of the durations that are learned."""

    scores: bool
    table_sizes: Sequence[int] | None
    links: bool


class SampleLoss(NamedTuple):
    """One sample's loss, and its gradients, of which an absent one is 0."""

    value: float = 0.0
    scores: Floats | None = None  # (3, frames, the graph's actions): frames, starts and ends
    durations: Floats | None = None
    links: Floats | None = None


@dataclass(frozen=True, eq=False)
class Batch:
    """Scores of (samples, frames, actions), with each sample's length and facts."""

    parser: Parser
    actions: Sequence[str]
    tables: Sequence[Floats | None]  # frames, starts and ends
    lengths: Sequence[int]
    known: Sequence[Known | None]
    threads: int

    def parse(self, sample: int, known: Known | None) -> Parse:
        """One sample without its padding."""
        frames, starts, ends = (
            None if table is None else table[sample, : self.lengths[sample]]
            for table in self.tables
        )
        if frames is not None and np.isnan(frames).all():
            raise EvidenceError("All its scores are NaN. Check the network's input and weights.")
        return self.parser.parse(Evidence(self.actions, frames, starts, ends), known=known)

    def each(self, job: Callable[[int], Result]) -> list[Result]:
        """`job(sample)` for all samples, on all threads. An error names its sample.

        A training step takes milliseconds, which is less than `parallel.apply` needs to start.
        """

        def named(sample: int) -> Result:
            try:
                return job(sample)
            except ActparseError as error:
                raise type(error)(f"Sample {sample} of the batch: {error}") from None

        samples = range(len(self.lengths))
        if (threads := min(self.threads, len(samples))) < 2:
            return list(map(named, samples))
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(named, samples))

    def loss(self, sample: int, *, wanted: Wanted, zero_infinity: bool) -> SampleLoss:
        """The log weight of all parses, less that of those which agree with the facts."""
        try:
            given = self._log_evidence(sample, self.known[sample], wanted)
        except NoParseError as error:
            if zero_infinity:
                return SampleLoss()
            raise NoParseError(f"{error} To skip such samples, pass zero_infinity=True.") from None
        free = self._log_evidence(sample, None, wanted)
        gradients = map(_difference, free[1:], given[1:])
        return SampleLoss(max(free.value - given.value, 0.0), *gradients)

    def _log_evidence(self, sample: int, known: Known | None, wanted: Wanted) -> SampleLoss:
        gradients = Gradients(self.parse(sample, known).problem, self.parser.graph)
        value, scores, durations = gradients.log_evidence, None, None
        if wanted.scores or wanted.table_sizes:
            scores = gradients.of_scores()
            if wanted.table_sizes:
                durations = gradients.of_durations(wanted.table_sizes, scores[1].sum(axis=0))
        return SampleLoss(value, scores, durations, gradients.of_links() if wanted.links else None)


def _difference(first: Floats | None, second: Floats | None) -> Floats | None:
    return None if first is None or second is None else first - second
