"""From a parse problem to the one whose parses are those that agree with some facts."""

from __future__ import annotations

import difflib
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from actparse.arrays import Bools, Floats, Ints
from actparse.data.known import Known, describe
from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.errors import NoParseError, UsageError, listed
from actparse.inference._failure import no_parse_error
from actparse.inference._passes import ParseProblem, Pass
from actparse.inference.arc_labels import ArcLabels
from actparse.inference.facts.leniency import impossible_scores, of_any_length
from actparse.inference.facts.masks import ANY_LABEL, MaskedScores, split_by_label
from actparse.inference.facts.step_list import ListedGraph, follow_list
from actparse.inference.network import IntervalNetwork

# Training meets the same lists in every round, so their products are kept, up to so many nodes.
_KEPT_NODES = 500_000


class Conditioner:
    """Applies facts to problems on one network. If `lenient`, they overrule lengths and scores."""

    def __init__(self, network: IntervalNetwork, labels: ArcLabels, *, lenient: bool) -> None:
        self._labels, self._lenient = labels, lenient
        network = of_any_length(network, labels) if lenient else network
        self._network, self._actions = split_by_label(network, labels)
        self._action_labels = np.full(len(self._actions), ANY_LABEL)
        self._action_labels[self._network.graph.arc_action] = labels.action
        self._products: dict[object, tuple[ListedGraph, IntervalNetwork]] = {}
        self._kept_nodes = 0

    def given(self, problem: ParseProblem, known: Known) -> ParseProblem:
        """`problem` with only the parses that agree with the spans, marks and steps."""
        self._check_names(known.labels)
        if contradiction := known.contradiction(len(problem.evidence)):
            raise NoParseError(contradiction)
        return replace(self._apply(problem, known), explain=partial(self._explain, problem, known))

    def _check_names(self, names: Sequence[str]) -> None:
        labels = self._labels
        unknown_step = [UNKNOWN] * bool((labels.action == len(labels.actions)).any())
        allowed = [*labels.actions, *unknown_step]
        for name in names:
            if name not in allowed and name != BACKGROUND:
                close = difflib.get_close_matches(name, allowed, n=1)
                hint = f"Did you mean {close[0]!r}?" if close else f"Use {listed(allowed)}."
                raise UsageError(f"A known fact names {name!r}, which is not an action. {hint}")

    def _apply(self, problem: ParseProblem, known: Known) -> ParseProblem:
        labels, graph = self._labels, self._network.graph
        required = np.full(len(problem.evidence), ANY_LABEL)
        begins, finishes = problem.begins.copy(), problem.finishes.copy()
        for label, start, end in known.stretches:
            required[start:end] = labels.index(label)
        # Frames before and after the task are background.
        busy = np.flatnonzero((required != ANY_LABEL) & (required != labels.index(BACKGROUND)))
        if len(busy):
            begins[busy[0] + 1 :] = finishes[: busy[-1] + 1] = -np.inf
        scores = MaskedScores(
            problem.evidence,
            graph.actions,
            problem.column[self._actions],
            self._action_labels,
            required,
            impossible_scores(graph, labels, known.labels) if self._lenient else None,
        )
        masked = replace(
            problem,
            network=self._network,
            evidence=scores,
            column=np.arange(len(graph.actions)),
            begins=begins,
            finishes=finishes,
        )
        return masked if known.steps is None else self._following(masked, known.steps)

    def _following(self, problem: ParseProblem, steps: Sequence[str]) -> ParseProblem:
        open_start, open_end = (
            np.zeros(len(self._labels.action), dtype=bool) if weights is None else weights > -np.inf
            for weights in (problem.earlier, problem.later)
        )
        key = steps, open_start.tobytes(), open_end.tobytes()
        if (kept := self._products.get(key)) is None:
            made = follow_list(self._network.graph, self._labels, steps, open_start, open_end)
            if self._kept_nodes > _KEPT_NODES:
                self._products, self._kept_nodes = {}, 0
            self._products[key] = kept = made, self._network.on(made.graph)
            self._kept_nodes += made.graph.node_count
        product, network = kept
        return replace(
            problem,
            network=network,
            earlier=_where(product.first, problem.earlier, product.arcs),
            later=_where(product.last, problem.later, product.arcs),
            original_arcs=product.arcs,
            original_links=product.links,
        )

    def _explain(self, problem: ParseProblem, known: Known) -> NoParseError:
        """Blame the first fact that leaves no parse, taking the list first and then time order."""
        stretches = known.stretches

        def fails(count: int) -> bool:
            return _has_no_parse(self._apply(problem, Known(stretches[:count], steps=known.steps)))

        count = bisect_left(range(len(stretches)), True, key=fails)
        cause = "the grammar, the durations or a score of minus infinity"
        if count:
            others = [
                *["the list of steps"] * (known.steps is not None),
                *[f"the facts up to {describe(stretches[count - 2])}"] * (count > 1),
            ]
            together = f", together with {' and '.join(others)}" if others else ""
            return NoParseError(
                f"No parse has the known {describe(stretches[count - 1])}{together}: {cause} "
                "rules it out."
            )
        if known.steps is None or _has_no_parse(problem):
            return no_parse_error(problem)
        return NoParseError(
            f"The {len(known.steps)} known steps cannot fill the {len(problem.evidence)} frames: "
            f"{cause} rules that out."
        )


def _has_no_parse(problem: ParseProblem) -> bool:
    return bool(Pass(problem, best=True).endings.max() == -np.inf)


def _where(allowed: Bools, weights: Floats | None, arcs: Ints) -> Floats | None:
    return None if weights is None else np.where(allowed, weights[arcs], -np.inf)
