"""Choosing a grammar's structure by how well it predicts held-out sequences."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from actparse.grammar.grammar import Grammar
from actparse.grammar.induction.draft import Draft, camel_case
from actparse.grammar.induction.landmarks import common_ends, trimmed
from actparse.grammar.induction.mining import Miner, Style
from actparse.grammar.induction.numbering import can_be_numbered
from actparse.grammar.induction.order import RARE
from actparse.grammar.induction.traces import Trace, Traces, alphabet, checked
from actparse.grammar.induction.transitions import weighted
from actparse.grammar.induction.variants import find_variants
from actparse.grammar.tree import Action, Expression, is_helper, series
from actparse.grammar.weights import learn_weights, log_likelihoods

Learner = Callable[[list[Trace]], Grammar]

_TRANSITIONS = Style(depth=0)
_TEST_LABELS = 1200
_SMALL = 150  # steps
_FOLDS = 5
_SLIPS = (0.003, 0.03, 0.1, 0.25)
# What a grammar must gain, in nats per label, to make up for being harder to read or to run.
_PRICE_OF_TRANSITIONS = 0.04
_PRICE_OF_DOUBLE_STATES = 0.03
_PRICE_OF_DOUBLE_STEPS = 0.01
_PRICE_OF_SLIPS = 0.4  # a model would report each of them as a deviation


def induce(sequences: Iterable[Sequence[str]]) -> Grammar:
    """A grammar learned from label sequences without background. It has all their actions.

    It has sequences, optional steps, any-order groups, loops and variants where held-out
    sequences bear them out, and smoothed transitions where they do not.

    >>> print(induce([["a", "b", "c", "d"], ["a", "c", "b", "d"], ["a", "b", "c"]] * 2), end="")
    Task -> a (b & c) d?
    """
    traces = list(filter(None, checked(sequences)))
    # A longer memory must pay more on more data, or its states would have no end.
    least_gain = max(2.5, sum(map(len, traces)) / 400)
    learners: list[Learner] = [partial(_mined, style) for style in _styles(traces, least_gain)]
    variant_of = find_variants(Counter(traces))
    groups: dict[int, list[Trace]] = defaultdict(list)
    head, tail = common_ends(Counter(traces), RARE)
    for trace in traces:
        groups[variant_of[trace]].append(trimmed(trace, head, tail))
    if sum(len(group) > 1 for group in groups.values()) > 1 and _are_distinct(groups.values()):
        own = {}
        for key, group in groups.items():
            styles = _styles(group, least_gain)
            trials: list[Learner] = [partial(_mined, style) for style in styles]
            own[key] = styles[_best(trials, group, 3 * _TEST_LABELS // len(groups))]
        learners.append(partial(_with_variants, variant_of, own))
    return learners[_best(learners, traces, _TEST_LABELS)](traces)


def _styles(traces: list[Trace], least_gain: float) -> list[Style]:
    """The ways of mining that are worth trying, the plainest first."""
    styles = [Style(), Style(0.1), Style(0.25)]
    if can_be_numbered(Counter(traces)):
        styles += [Style(0.1, numbered=True)]
    return [*styles, _TRANSITIONS, Style(depth=0, memory=4, least_gain=least_gain)]


def _are_distinct(groups: Iterable[list[Trace]]) -> bool:
    """Whether variants would together stay small, as they do if they share few actions."""
    sets = [alphabet(group) for group in groups]
    return sum(map(len, sets)) <= max(_SMALL, 1.5 * len(alphabet(map(tuple, sets))))


def smoothed_transitions(sequences: Iterable[Sequence[str]]) -> Grammar:
    """A grammar in which any action can follow any other, about as often as it was seen to."""
    return _mined(_TRANSITIONS, list(filter(None, checked(sequences))))


def task_network(sequences: Iterable[Sequence[str]]) -> Grammar:
    """A clique/chain task network, as FOSAPT uses. It accepts each of the sequences.

    Chains are sequences and cliques are `&` groups, nested in each other. Actions that form
    neither keep the transitions that were seen between them.
    """
    return _mined(Style(exact=True), list(filter(None, checked(sequences))))


class HeldOut:
    """How well a learner's grammars, with learned weights, predict traces that it has not seen.

    Departures from a grammar are paid for at the rate that suits it best. Actions that are not in
    the training traces tell nothing about structure, and are left out.
    """

    def __init__(self, learner: Learner) -> None:
        self._learner = learner
        self._totals, self.labels = np.zeros(2 * len(_SLIPS)), 0
        self.grammar: Grammar | None = None

    def add(self, training: list[Trace], test: list[Trace]) -> None:
        """Learn from one fold's training traces, and score its test traces."""
        known = set(alphabet(training))
        parts = [tuple(filter(known.__contains__, trace)) for trace in test]
        kept = [part for part, t in zip(parts, test, strict=True) if len(part) > 0.85 * len(t)]
        if kept:
            self.grammar = self._learner(training)
            stop = 1 / (1 + sum(map(len, training)) / len(training))
            habits = [(slip, chance) for slip in _SLIPS for chance in (0.0, stop)]
            graph = learn_weights(self.grammar, training)
            self._totals += log_likelihoods(graph, kept, habits).sum(axis=1)
            self.labels += sum(map(len, kept)) + len(kept)

    @property
    def likelihood(self) -> float:
        """Nats per label so far. The end of a trace counts as a label."""
        return float(self._totals.max() / max(self.labels, 1))

    @property
    def slip(self) -> float:
        """The rate of departures that suits the grammars best."""
        return _SLIPS[self._totals.argmax() // 2]


def _best(learners: list[Learner], traces: list[Trace], enough: int) -> int:
    """The number of the best learner, the first on a tie.

    Those that fall far behind drop out, and folds stop once `enough` labels have been tested.
    """
    running = dict(enumerate(map(HeldOut, learners)))
    scores = {0: 0.0}
    for training, test in _splits(list(filter(None, traces))):
        for trial in running.values():
            trial.add(training, test)
        if not (labels := trial.labels):
            continue
        scores = {
            index: round(trial.likelihood - _price(trial.grammar, trial.slip), 3)
            for index, trial in running.items()
            if trial.grammar
        }
        # Chance moves a score by about a nat over the root of the number of labels.
        least = max(scores.values()) - 3 / math.sqrt(labels)
        running = {index: running[index] for index in running if scores[index] >= least}
        if len(running) == 1 or labels >= enough:
            break
    return max(scores, key=scores.__getitem__)


def _price(grammar: Grammar, slip: float) -> float:
    actions, states = len(grammar.actions), sum(map(is_helper, grammar.tree))
    return (
        _PRICE_OF_SLIPS * slip
        + _PRICE_OF_TRANSITIONS * min(2 * states / actions, 1)
        + _PRICE_OF_DOUBLE_STATES * math.log2(max(states / actions, 1))
        + _PRICE_OF_DOUBLE_STEPS * math.log2(len(grammar.graph.step_action) / actions)
    )


def _splits(traces: list[Trace]) -> list[tuple[list[Trace], list[Trace]]]:
    """Training and test traces. Of a few long recordings, stretches are held out."""
    if len(traces) < 3:
        traces = [piece for trace in traces for piece in _stretches(trace)]
    folds = min(_FOLDS, len(traces))
    # Neighbours are often one person, or one performance filmed twice, so they stay together.
    run = max(len(traces) // (8 * folds), 1)
    fold_of = [index // run % folds for index in range(len(traces))]
    return [
        (
            [trace for trace, own in zip(traces, fold_of, strict=True) if own != fold],
            [trace for trace, own in zip(traces, fold_of, strict=True) if own == fold],
        )
        for fold in range(folds if folds > 1 else 0)
    ]


def _stretches(trace: Trace) -> list[Trace]:
    count = min(len(trace) // len(set(trace)), 3)
    return [trace[len(trace) * n // count : len(trace) * (n + 1) // count] for n in range(count)]


def _mined(style: Style, traces: list[Trace]) -> Grammar:
    draft = Draft(alphabet(traces))
    return draft.finish(Miner(style, draft).mine(Counter(traces)))


def _with_variants(
    variant_of: dict[Trace, int], styles: dict[int, Style], traces: list[Trace]
) -> Grammar:
    """A choice among variants, each mined in its own style, between the labels that all share."""
    draft = Draft(alphabet(traces))
    head, tail = common_ends(Counter(traces), RARE)
    groups: dict[int, Traces] = defaultdict(Counter)
    for trace in traces:
        groups[variant_of[trace]][trimmed(trace, head, tail)] += 1
    ways: dict[Expression, float] = {}
    everywhere = Counter(label for trace in traces for label in set(trace))
    for key, group in groups.items():
        own = Counter(label for trace in group.elements() for label in dict.fromkeys(trace))
        typical = max(own, key=lambda label: own[label] ** 2 / everywhere[label], default="nothing")
        body = Miner(styles[key], draft).mine(group)
        ways[draft.named(body, camel_case(f"with {typical}"))] = group.total() + 0.5
    return draft.finish(series([*map(Action, head), weighted(ways), *map(Action, tail)]))
