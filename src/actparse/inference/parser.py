"""A grammar and durations, ready to parse scores offline or live."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from actparse.caching import cached_property
from actparse.data.durations import Duration
from actparse.data.evidence import PaddedEvidence, ScoreSource
from actparse.errors import ActparseError, DurationError, EvidenceError
from actparse.grammar.graph import Graph
from actparse.inference._failure import check_long_enough
from actparse.inference._passes import ParseProblem
from actparse.inference._weights import log_weights
from actparse.inference.arc_labels import ArcLabels
from actparse.inference.network import IntervalNetwork
from actparse.inference.parse import Parse

if TYPE_CHECKING:
    from actparse.grammar import Grammar
    from actparse.inference.online.decoder import DecodingGraph
    from actparse.inference.online.tracker import Tracker


class Parser:
    """Exact inference that does strictly what the grammar says.

    `durations` maps each action to a `Duration`, a frozen SciPy distribution over frames, or an
    array of probabilities indexed by length in frames, which is used as given.

    >>> import actparse as ap
    >>> half = [0, 0.5, 0.5]
    >>> parser = ap.Parser(ap.Grammar.from_text("Task -> cut mix"), {"cut": half, "mix": half})
    >>> parser.parse(ap.Evidence(["cut", "mix"], frames=[[2, 0], [1, 0], [0, 1]])).segments
    [Segment(label='cut', start=0, end=2), Segment(label='mix', start=2, end=3)]
    """

    def __init__(self, grammar: Grammar | Graph, durations: Mapping[str, Any]) -> None:
        self.graph = grammar if isinstance(grammar, Graph) else grammar.graph
        self.actions = self.graph.actions
        if absent := [action for action in self.actions if action not in durations]:
            raise DurationError(
                f"No duration for {', '.join(map(repr, absent))}. Give every action of the "
                "grammar a SciPy distribution or a table; a name with no rule is an action."
            )
        self.durations = {action: _duration(action, durations[action]) for action in self.actions}
        self.network = IntervalNetwork(self.graph, list(self.durations.values()))

    def parse(
        self,
        evidence: ScoreSource,
        start_weights: ArrayLike | None = None,
        end_weights: ArrayLike | None = None,
        *,
        open_start: ArrayLike | None = None,
        open_end: ArrayLike | None = None,
    ) -> Parse:
        """The posterior over parses of T frames.

        `start_weights` and `end_weights` are (T + 1,) weights, not logs, on where the task starts
        and ends; by default it spans the recording. `open_start` and `open_end` are weights, one
        per step of `graph`, on the recording beginning or stopping inside that step.
        """
        length, arcs = len(evidence), len(self.graph.arc_entry)
        columns = {action: column for column, action in enumerate(evidence.actions)}
        if absent := [action for action in self.actions if action not in columns]:
            raise EvidenceError(
                f"No scores for {', '.join(map(repr, absent))}. Give every action of the grammar "
                "a column in the evidence; a column of NaN means unobserved."
            )
        begins, finishes = np.full((2, length + 1), -np.inf)
        begins[0] = finishes[-1] = 0.0
        if start_weights is not None:
            begins = log_weights(start_weights, "start_weights", length + 1)
        if end_weights is not None:
            finishes = log_weights(end_weights, "end_weights", length + 1)
        network = self.network
        if evidence.intervals:
            # An interval score can single out any start, so a tail may not lump them together.
            reach = [length if action in evidence.intervals else 0 for action in self.actions]
            network = IntervalNetwork(self.graph, network.durations, reach)
        problem = ParseProblem(
            network,
            evidence,
            np.array([columns[action] for action in self.actions], dtype=np.int64),
            begins,
            finishes,
            earlier=None if open_start is None else network.entered_earlier(open_start),
            later=None if open_end is None else log_weights(open_end, "open_end", arcs),
        )
        check_long_enough(problem)
        return Parse(problem)

    def parse_so_far(
        self, evidence: ScoreSource, horizon: int, start_weights: ArrayLike | None = None
    ) -> Parse:
        """SIN's streaming view (section 5.3): past and future from the start of a recording.

        The result covers the frames seen and `horizon` unobserved ones, and assumes that the task
        ends somewhere within them. `start_weights` may be shorter than that.
        """
        padded = PaddedEvidence(evidence, horizon)
        boundaries = len(padded) + 1
        if start_weights is not None:
            given = np.ravel(start_weights)[:boundaries]
            start_weights = np.pad(given, (0, boundaries - len(given)))
        parser = Parser(self.graph.normalised(), self.durations)
        return parser.parse(padded, start_weights, np.ones(boundaries))

    def track(
        self,
        start_weights: ArrayLike | None = None,
        *,
        open_start: ArrayLike | None = None,
        lag: int = 300,
        pace: bool = False,
    ) -> Tracker:
        """A tracker that takes one frame's scores at a time.

        `start_weights[k]` weighs the task starting at frame k; by default it starts at once.
        `open_start` is as in `parse`. The steps so far are revised for `lag` frames. With `pace`,
        forecasts follow how slow the steps so far were.
        """
        from actparse.inference.online.pace import PaceEstimator
        from actparse.inference.online.tracker import Tracker

        paced = PaceEstimator(self.durations) if pace else None
        return Tracker(self._live, start_weights, open_start, lag, paced)

    @cached_property
    def _live(self) -> DecodingGraph:
        from actparse.inference.online.decoder import DecodingGraph

        return DecodingGraph(self.network, ArcLabels.plain(self.graph))


def _duration(action: str, given: Any) -> Duration:
    try:
        return Duration.of(given)
    except ActparseError as error:
        raise type(error)(f"The duration of {action!r}: {error}") from error
