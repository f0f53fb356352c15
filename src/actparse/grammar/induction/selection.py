"""Choosing among ways of learning a grammar, by how well each predicts held-out sequences."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from actparse.arrays import Floats
from actparse.grammar.grammar import Grammar
from actparse.grammar.induction.traces import Trace, alphabet
from actparse.grammar.tree import is_helper
from actparse.grammar.weights import learn_weights, log_likelihoods

Learner = Callable[[list[Trace]], Grammar]

_FOLDS = 5
_SLIPS = (0.003, 0.03, 0.1, 0.25)
_FEW_SLIPS = 0.03
# What a grammar must gain, in nats per label, to make up for being harder to read or to run.
_PRICE_OF_RANK = 0.012  # times the root of the learner's place in the list
_PRICE_OF_TRANSITIONS = 0.04
_PRICE_OF_DOUBLE_STATES = 0.03
_PRICE_OF_DOUBLE_STEPS = 0.01
_PRICE_OF_SLIPS = 0.4  # a model would report each of them as a deviation


class HeldOut:
    """How well a learner's grammars, with learned weights, predict traces that it has not seen.

    Departures from a grammar are paid for at the rate that suits it best. Actions that are not in
    the training traces tell nothing about structure: they are left out, and so are traces with
    many of them.
    """

    def __init__(self, learner: Learner) -> None:
        self._learner = learner
        self._scores: Floats = np.zeros((2 * len(_SLIPS), 0))
        self._size_price = 0.0
        self.labels = 0
        self.has_transitions = False

    def add(self, training: list[Trace], test: list[Trace]) -> None:
        """Learn from one fold's training traces, and score its test traces."""
        known = set(alphabet(training))
        parts = [tuple(filter(known.__contains__, trace)) for trace in test]
        kept = [part for part, t in zip(parts, test, strict=True) if len(part) > 0.85 * len(t)]
        if not kept:
            return
        grammar = self._learner(training)
        stop = 1 / (1 + sum(map(len, training)) / len(training))
        habits = [(slip, chance) for slip in _SLIPS for chance in (0.0, stop)]
        scores = log_likelihoods(learn_weights(grammar, training), kept, habits)
        self._scores = np.hstack([self._scores, scores])
        labels = sum(map(len, kept)) + len(kept)
        self.labels += labels
        self._size_price += labels * _price(grammar)
        self.has_transitions |= any(map(is_helper, grammar.tree))

    @property
    def _habit(self) -> int:
        return int(self._scores.sum(axis=1).argmax())

    @property
    def slip(self) -> float:
        """The rate of departures that suits the grammars best."""
        return _SLIPS[self._habit // 2]

    @property
    def likelihood(self) -> float:
        """Nats per label. The end of a trace counts as a label."""
        return float(self._scores[self._habit].sum() / self.labels)

    @property
    def merit(self) -> float:
        """The likelihood, less the price of the grammars' size and of their departures."""
        return self.likelihood - self._size_price / self.labels - _PRICE_OF_SLIPS * self.slip

    def clearly_beats(self, other: HeldOut) -> bool:
        """Whether its lead rests on more than one odd trace."""
        leads = self._scores[self._habit] - other._scores[other._habit]
        return bool(leads.sum() > 1.3 * np.linalg.norm(leads))


def best(learners: Sequence[Learner], traces: list[Trace], enough: int) -> int:
    """The number of the best learner. They are listed with the plainest first.

    Those that fall far behind drop out, and folds stop once `enough` labels have been tested.
    """
    running, leader = dict(enumerate(map(HeldOut, learners))), 0
    for training, test in _splits(list(filter(None, traces))):
        for trial in running.values():
            trial.add(training, test)
        if not (labels := running[leader].labels):
            continue
        merits = {
            index: trial.merit - _PRICE_OF_RANK * math.sqrt(index)
            for index, trial in running.items()
        }
        ranking = sorted(merits, key=merits.__getitem__, reverse=True)
        leader = ranking[0]
        # Chance moves a merit by about a nat over the root of the number of labels.
        least = merits[leader] - 3 / math.sqrt(labels)
        running = {
            index: running[index]
            for index in ranking
            if merits[index] >= least or not running[leader].clearly_beats(running[index])
        }
        if len(running) == 1 or labels >= enough:
            break
    if running[leader].has_transitions:
        for index, trial in running.items():
            fits = not trial.has_transitions and trial.slip <= _FEW_SLIPS
            if fits and not running[leader].clearly_beats(trial):
                return index
    return leader


def _price(grammar: Grammar) -> float:
    actions, states = len(grammar.actions), sum(map(is_helper, grammar.tree))
    return (
        _PRICE_OF_TRANSITIONS * min(2 * states / actions, 1)
        + _PRICE_OF_DOUBLE_STATES * math.log2(max(states / actions, 1))
        + _PRICE_OF_DOUBLE_STEPS * math.log2(len(grammar.graph.arc_action) / actions)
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
