"""A grammar and durations, ready to parse scores offline or live."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from actparse.arrays import Ints
from actparse.caching import cached_property
from actparse.data.durations import Duration
from actparse.data.evidence import PaddedEvidence, ScoreSource
from actparse.data.known import Known
from actparse.errors import ActparseError, DurationError, EvidenceError, UsageError
from actparse.grammar.grammar import Grammar
from actparse.grammar.graph import Graph
from actparse.inference._failure import check_long_enough
from actparse.inference._passes import ParseProblem
from actparse.inference._weights import log_weights
from actparse.inference.arc_labels import ArcLabels
from actparse.inference.facts.conditioning import Conditioner
from actparse.inference.network import IntervalNetwork
from actparse.inference.parse import Parse

# Online inference is imported on first use, so that an offline parse starts sooner.
if TYPE_CHECKING:
    from actparse.inference.online.decoder import DecodingGraph
    from actparse.inference.online.tracker import Tracker


class Parser:
    """Exact inference on your own scores, doing strictly what the grammar says.

    Parameters
    ----------
    grammar : Grammar or Graph
        The task. A `Graph` comes from `learn_weights`.
    durations : mapping of str to Duration, SciPy distribution or array_like
        For each action, its length in frames. A SciPy distribution must be frozen. An array holds
        probabilities indexed by length, and is used as given.
    labels : ArcLabels, optional
        For a graph in which a step takes several arcs: how they join into the steps that known
        facts and segments name.
    lenient : bool
        Whether known facts overrule durations, and frame, start and end scores of minus infinity.
        Otherwise such a conflict leaves no parse. They never overrule the grammar.

    Attributes
    ----------
    actions : tuple of str
        The grammar's actions.
    graph : Graph
        The compiled grammar.
    durations : dict of str to Duration
        Each action's duration.
    labels : ArcLabels
        How arcs join into steps.

    Raises
    ------
    DurationError
        If an action has no duration, or one is not a distribution over lengths.

    Examples
    --------
    >>> import actparse as ap
    >>> half = [0, 0.5, 0.5]
    >>> parser = ap.Parser(ap.Grammar.from_text("Task -> cut mix"), {"cut": half, "mix": half})
    >>> parser.parse(ap.Evidence(["cut", "mix"], frames=[[2, 0], [1, 0], [0, 1]])).segments
    [Segment(label='cut', start=0, end=2), Segment(label='mix', start=2, end=3)]
    >>> scores = ap.Evidence(["cut", "mix"], frames=[[2, 0], [1, 0], [0, 1]])
    >>> parser.parse(scores, known=ap.Known(marks=[("mix", 1)])).labels()
    ['cut', 'mix', 'mix']
    """

    def __init__(
        self,
        grammar: Grammar | Graph,
        durations: Mapping[str, Any],
        *,
        labels: ArcLabels | None = None,
        lenient: bool = False,
    ) -> None:
        self.graph = grammar if isinstance(grammar, Graph) else grammar.graph
        self.actions = self.graph.actions
        if absent := [action for action in self.actions if action not in durations]:
            raise DurationError(
                f"No duration for {', '.join(map(repr, absent))}. Give every action of the "
                "grammar a SciPy distribution or a table; a name with no rule is an action."
            )
        self.durations = {action: _duration(action, durations[action]) for action in self.actions}
        self.network = IntervalNetwork(self.graph, list(self.durations.values()))
        self.labels, self._lenient = labels or ArcLabels.plain(self.graph), lenient

    def parse(
        self,
        evidence: ScoreSource,
        start_weights: ArrayLike | None = None,
        end_weights: ArrayLike | None = None,
        *,
        open_start: ArrayLike | None = None,
        open_end: ArrayLike | None = None,
        known: Known | None = None,
    ) -> Parse:
        """Parse a whole recording of T frames.

        Parameters
        ----------
        evidence : Evidence
            Log scores, with a column for each of `actions`. Any `ScoreSource` will do.
        start_weights, end_weights : (T + 1,) array_like, optional
            Weights, not logs, on the task starting and ending at each frame boundary. By default
            it spans the recording.
        open_start, open_end : (arcs,) array_like, optional
            Weights on the recording beginning, or stopping, inside each arc of `graph`. By default
            it cannot.
        known : Known, optional
            Hard facts. Only the parses that agree with them count, also in `log_evidence`.
            Background lies where the grammar has that action, and before and after the task.
            `whole` cancels `open_start` and `open_end`.

        Returns
        -------
        Parse
            The posterior, whose results are computed on first use.

        Raises
        ------
        EvidenceError
            If an action has no scores, or weights are negative or of the wrong shape.
        NoParseError
            If the recording is shorter than any parse, or if known facts lie outside it or
            contradict each other or the grammar.
        UsageError
            If a known fact names no action.
        """
        if not isinstance(known, Known | None):
            raise UsageError(f"known must be an actparse.Known, not {type(known).__name__}.")
        if known and known.whole:
            open_start = open_end = None
        length, arcs = len(evidence), len(self.graph.arc_entry)
        columns = self._columns(evidence)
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
            columns,
            begins,
            finishes,
            earlier=None if open_start is None else network.entered_earlier(open_start),
            later=None if open_end is None else log_weights(open_end, "open_end", arcs),
        )
        if known and (known.labels or known.steps is not None):
            problem = self._conditioner_of(network).given(problem, known)
        else:
            check_long_enough(problem)
        return Parse(problem, evidence.actions, self.graph, self.labels)

    def parse_so_far(
        self, evidence: ScoreSource, horizon: int, start_weights: ArrayLike | None = None
    ) -> Parse:
        """Parse the beginning of a recording, with its future: SIN's streaming view (section 5.3).

        Parameters
        ----------
        evidence : Evidence
            Log scores of the T frames seen.
        horizon : int
            How many unobserved frames follow. The task is assumed to end within all T + horizon.
        start_weights : array_like, optional
            As in `parse`. Boundaries past its end have the weight 0.

        Returns
        -------
        Parse
            Over T + horizon frames.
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
        """Follow a stream, one frame's scores at a time.

        Parameters
        ----------
        start_weights : (n,) array_like, optional
            Weights, not logs, on the task starting at each frame. By default it starts at once.
        open_start : (arcs,) array_like, optional
            As in `parse`.
        lag : int
            For how many frames the steps so far are revised.
        pace : bool
            Whether forecasts follow how slow the steps so far were.

        Returns
        -------
        Tracker

        Raises
        ------
        UsageError
            If `lag` is not from 0 to 100,000, or all start weights are 0.
        """
        from actparse.inference.online.pace import PaceEstimator
        from actparse.inference.online.tracker import Tracker

        paced = PaceEstimator(self.durations) if pace else None
        return Tracker(self._decoding_graph, start_weights, open_start, lag, paced)

    def _columns(self, evidence: ScoreSource) -> Ints:
        """Where each action's scores are."""
        columns = {action: column for column, action in enumerate(evidence.actions)}
        if absent := [action for action in self.actions if action not in columns]:
            raise EvidenceError(
                f"No scores for {', '.join(map(repr, absent))}. Give every action of the grammar "
                "a column in the evidence; a column of NaN means unobserved."
            )
        return np.array([columns[action] for action in self.actions], dtype=np.int64)

    def _conditioner_of(self, network: IntervalNetwork) -> Conditioner:
        if network is self.network:
            return self._conditioner
        return Conditioner(network, self.labels, lenient=self._lenient)

    @cached_property
    def _conditioner(self) -> Conditioner:
        return Conditioner(self.network, self.labels, lenient=self._lenient)

    @cached_property
    def _decoding_graph(self) -> DecodingGraph:
        from actparse.inference.online.decoder import DecodingGraph

        return DecodingGraph(self.network, self.labels)


def _duration(action: str, given: Any) -> Duration:
    try:
        return Duration.of(given)
    except ActparseError as error:
        raise type(error)(f"The duration of {action!r}: {error}") from error
