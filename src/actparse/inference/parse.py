"""Everything that can be asked about one recording."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from actparse import display
from actparse.arrays import Floats, Ints
from actparse.caching import cached_property
from actparse.data.segments import BACKGROUND, Segment
from actparse.errors import UsageError
from actparse.grammar.graph import Graph
from actparse.inference._failure import no_parse_error
from actparse.inference._joint import joint
from actparse.inference._passes import ParseProblem, Pass, log_sum
from actparse.inference._posterior import Posterior
from actparse.inference.arc_labels import ArcLabels
from actparse.inference.facts.step_list import copies_of
from actparse.inference.levels import arcs_at_depth, likeliest
from actparse.inference.paths import Path, trace_paths

# Occupancy is a running sum, in which terms under exp(-50) are lost to rounding.
_OCCUPANCY_FLOOR = -50.0


class Parse:
    """The exact posterior over the parses of T frames, given whatever is known.

    Get one from `Parser.parse`. Each result is computed on first use, and raises `NoParseError` if
    nothing explains the scores. A name that is neither an action nor a rule raises `UsageError`.
    Where the recording may begin or stop inside a step, that step counts as starting at 0 or
    ending at T.

    Attributes
    ----------
    actions : tuple of str
        The columns of `frame_probabilities`, which are those of the evidence.
    graph : Graph
        The parser's graph.
    length : int
        T.

    Examples
    --------
    >>> import actparse as ap
    >>> grammar, half = ap.Grammar.from_text("Task -> cut mix?"), [0, 0.5, 0.5]
    >>> parser = ap.Parser(grammar, {"cut": half, "mix": half})
    >>> parse = parser.parse(ap.Evidence(["cut", "mix"], frames=[[2, 0], [0, 2]]))
    >>> round(parse.happens("mix"), 2), parse.labels()
    (0.79, ['cut', 'mix'])
    """

    def __init__(
        self, problem: ParseProblem, actions: Sequence[str], graph: Graph, labels: ArcLabels
    ) -> None:
        self.actions = tuple(actions)
        self.graph = graph
        self.length = len(problem.evidence)
        self.problem, self._labels = problem, labels
        # Known facts can make this differ from `graph`. It has the same actions and rules.
        self._searched = problem.network.graph
        self._posterior = Posterior(problem)
        self._timings: dict[str, Floats] = {}

    @property
    def log_evidence(self) -> float:
        """The natural log of the total weight of all parses: the marginal likelihood."""
        return self._posterior.log_evidence

    @cached_property
    def best(self) -> Path:
        """The Viterbi path: the single most probable derivation, with its arcs and timings."""
        forward = Pass(self.problem, best=True)
        if not math.isfinite(forward.endings.max()):
            raise no_parse_error(self.problem)
        return trace_paths(forward, 1, np.random.default_rng(0))[0]

    @cached_property
    def segments(self) -> list[Segment]:
        """The steps of the best parse, in frames."""
        return self.best.segments(self._labels)

    @cached_property
    def frame_probabilities(self) -> Floats:
        """(T, actions): the probability of each action in each frame.

        A row sums to less than 1 where the task may not be under way.
        """
        return self.activity(self.actions)

    def activity(self, names: Sequence[str]) -> Floats:
        """The probability that each of several actions or rules is going on.

        Parameters
        ----------
        names : sequence of str
            Actions or rules.

        Returns
        -------
        (T, len(names)) array
        """
        return self._activity([self._members(name) for name in names])

    def arc_activity(self, members: Sequence[Ints]) -> Floats:
        """The probability that an arc of each of several groups is going on.

        Parameters
        ----------
        members : sequence of int array
            Each group's arcs of `graph`.

        Returns
        -------
        (T, len(members)) array
        """
        if (originals := self.problem.original_arcs) is not None:
            members = [copies_of(arcs, originals) for arcs in members]
        return self._activity(members)

    def active(self, name: str) -> Floats:
        """The probability that an action or rule is going on, in each frame.

        Parameters
        ----------
        name : str
            An action or a rule.

        Returns
        -------
        (T,) array
        """
        return self.activity([name])[:, 0]

    def start(self, name: str) -> Floats:
        """When an action or rule starts.

        Parameters
        ----------
        name : str
            An action or a rule.

        Returns
        -------
        (T + 1,) array
            The probability at each frame boundary. It sums to the expected count.
        """
        return self._timing(name)[:, 0].copy()

    def end(self, name: str) -> Floats:
        """When an action or rule ends.

        Parameters
        ----------
        name : str
            An action or a rule.

        Returns
        -------
        (T + 1,) array
            The probability at each frame boundary. It sums to the expected count.
        """
        return self._timing(name)[:, 1].copy()

    def expected_count(self, name: str) -> float:
        """The posterior mean of the number of occurrences.

        Parameters
        ----------
        name : str
            An action or a rule.

        Returns
        -------
        float
        """
        return float(self._timing(name)[:, 0].sum())

    def happens(self, name: str) -> float:
        """The probability of at least one occurrence.

        Parameters
        ----------
        name : str
            An action or a rule.

        Returns
        -------
        float
        """
        graph, arcs = self._searched, self._members(name)
        if name not in graph.members or not graph.repeats(name):
            return min(self.expected_count(name), 1.0)
        without = self.problem.avoiding(np.append(graph.first_nodes(name), graph.arc_entry[arcs]))
        return max(0.0, -math.expm1(log_sum(Pass(without).endings) - self.log_evidence))

    def joint(self, name: str) -> Floats:
        """The joint posterior of an occurrence's start and end.

        Parameters
        ----------
        name : str
            An action or a rule.

        Returns
        -------
        (T + 1, T + 1) array
            The probability of an occurrence on `[start, end)`, by start and end. Occurrences that
            the recording cuts off are left out.

        Raises
        ------
        LimitError
            Past 30,000 frames.
        """
        self._members(name)
        if name not in self.graph.members:
            return np.zeros((self.length + 1, self.length + 1))
        return joint(self._posterior, name)

    def sample(self, n: int, rng: np.random.Generator | int | None = None) -> list[list[Segment]]:
        """Draw parses from the posterior.

        Parameters
        ----------
        n : int
            How many.
        rng : numpy.random.Generator or int, optional
            A generator or a seed.

        Returns
        -------
        list of list of Segment
            The steps of each, in frames.
        """
        return [path.segments(self._labels) for path in self.sample_paths(n, rng, rules=False)]

    def sample_paths(
        self, n: int, rng: np.random.Generator | int | None = None, *, rules: bool = True
    ) -> list[Path]:
        """Draw parses from the posterior, with their arcs and rules.

        Parameters
        ----------
        n : int
            How many.
        rng : numpy.random.Generator or int, optional
            A generator or a seed.
        rules : bool
            Whether to fill in each path's `rules`, which takes most of the time.

        Returns
        -------
        list of Path
        """
        if n < 0:
            raise UsageError(f"The number of samples must be 0 or more, not {n}.")
        _ = self.log_evidence
        return trace_paths(self._posterior.forward, n, np.random.default_rng(rng), rules=rules)

    def labels(self, level: int | Sequence[str] | None = None) -> list[str]:
        """The most probable label of each frame. Together they need not form a valid parse.

        Parameters
        ----------
        level : int or sequence of str, optional
            A depth in the hierarchy (0 is the task itself), or the actions and rules to choose
            among. The default is actions.

        Returns
        -------
        list of str
            T labels. Where none of the choices is likeliest, it is background.
        """
        if level is None:
            return likeliest(self.actions, self.frame_probabilities, BACKGROUND)
        if not isinstance(level, int):
            return likeliest(level, self.activity(level), BACKGROUND)
        graph = self.graph
        arcs = zip(graph.arc_rules, graph.arc_action, strict=True)
        groups = arcs_at_depth(((*rules, graph.actions[n]) for rules, n in arcs), level)
        return likeliest(groups, self.arc_activity(list(groups.values())), BACKGROUND)

    def release(self) -> None:
        """Free the tables of a long recording. The next query that needs them makes them again."""
        self._posterior.forward.release()
        self._posterior.backward.release()

    def _repr_html_(self) -> str:
        return display.html("parse", self)

    def _members(self, name: str) -> Ints:
        """An action that has scores but is not in the grammar has no arcs."""
        if name in self.actions and name not in self.graph.members:
            return np.empty(0, dtype=np.int64)
        return self._searched.arcs_of(name)

    def _activity(self, members: Sequence[Ints]) -> Floats:
        entries = [self._searched.arc_entry[arcs] for arcs in members]
        exits = [self._searched.arc_exit[arcs] for arcs in members]
        changes = self._posterior.node_sums(entries, exits, floor=_OCCUPANCY_FLOOR)[:-1]
        changes[:1] += [self._posterior.begun_earlier(arcs) for arcs in members]
        return np.clip(np.cumsum(changes, axis=0, out=changes), 0.0, 1.0, out=changes)

    def _timing(self, name: str) -> Floats:
        if name not in self._timings:
            arcs, graph = self._members(name), self._searched
            known = name in graph.members
            nodes = [graph.first_nodes(name), graph.last_nodes(name)] if known else [arcs, arcs]
            timing = self._posterior.node_sums(nodes)
            timing[0, 0] += self._posterior.begun_earlier(arcs)
            timing[-1, 1] += self._posterior.cut_off(arcs)
            self._timings[name] = timing
        return self._timings[name]
