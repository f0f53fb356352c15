"""Choosing among ways of learning a grammar, by how well each predicts held-out sequences."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from actparse.arrays import Floats
from actparse.data.folds import hold_out
from actparse.grammar.grammar import Grammar
from actparse.grammar.induction.traces import Trace, alphabet
from actparse.grammar.settings import DEFAULT_INDUCTION, InductionSettings
from actparse.grammar.tree import is_helper
from actparse.grammar.weights import learn_weights, log_likelihoods

Learner = Callable[[list[Trace]], Grammar]


class HeldOutScore:
    """How well a learner's grammars, with learned weights, predict traces that it has not seen.

    Departures from a grammar are paid for at the rate that suits it best. Actions that are not in
    the training traces tell nothing about structure: they are left out, and so are traces with
    many of them.
    """

    def __init__(self, learner: Learner, settings: InductionSettings = DEFAULT_INDUCTION) -> None:
        self._learner, self._settings = learner, settings
        self._scores: Floats = np.zeros((2 * len(self._settings.slip_rates), 0))
        self._size_price = 0.0
        self.labels = 0
        self.has_transitions = False

    def add(self, training: list[Trace], test: list[Trace]) -> None:
        """Learn from one fold's training traces, and score its test traces."""
        known = set(alphabet(training))
        parts = [tuple(filter(known.__contains__, trace)) for trace in test]
        kept = [
            part
            for part, t in zip(parts, test, strict=True)
            if len(part) > self._settings.known_share * len(t)
        ]
        if not kept:
            return
        grammar = self._learner(training)
        stop = 1 / (1 + sum(map(len, training)) / len(training))
        noise_models = [
            (slip, chance) for slip in self._settings.slip_rates for chance in (0.0, stop)
        ]
        graph = learn_weights(grammar, training, settings=self._settings)
        scores = log_likelihoods(graph, kept, noise_models)
        self._scores = np.hstack([self._scores, scores])
        labels = sum(map(len, kept)) + len(kept)
        self.labels += labels
        self._size_price += labels * _price(grammar, self._settings)
        self.has_transitions |= any(map(is_helper, grammar.tree))

    @property
    def _noise_model(self) -> int:
        return int(self._scores.sum(axis=1).argmax())

    @property
    def slip(self) -> float:
        """The rate of departures that suits the grammars best."""
        return self._settings.slip_rates[self._noise_model // 2]

    @property
    def likelihood(self) -> float:
        """Nats per label. The end of a trace counts as a label."""
        return float(self._scores[self._noise_model].sum() / self.labels)

    @property
    def penalised(self) -> float:
        """The likelihood, less the price of the grammars' size and of their departures."""
        return (
            self.likelihood - self._size_price / self.labels - self._settings.slip_price * self.slip
        )

    def clearly_beats(self, other: HeldOutScore) -> bool:
        """Whether its lead rests on more than one odd trace."""
        leads = self._scores[self._noise_model] - other._scores[other._noise_model]
        return bool(leads.sum() > self._settings.clear_lead * np.linalg.norm(leads))


def best_learner(
    learners: Sequence[Learner], traces: list[Trace], enough: int, settings: InductionSettings
) -> int:
    """The number of the best learner. They are listed with the plainest first.

    Those that fall far behind drop out, and folds stop once `enough` labels have been tested.
    """
    running = {index: HeldOutScore(learner, settings) for index, learner in enumerate(learners)}
    leader = 0
    for training, test in _splits(list(filter(None, traces)), settings.folds):
        for trial in running.values():
            trial.add(training, test)
        if not (labels := running[leader].labels):
            continue
        scores = {
            index: trial.penalised - settings.rank_price * math.sqrt(index)
            for index, trial in running.items()
        }
        ranking = sorted(scores, key=scores.__getitem__, reverse=True)
        leader = ranking[0]
        least = scores[leader] - settings.elimination_margin / math.sqrt(labels)
        running = {
            index: running[index]
            for index in ranking
            if scores[index] >= least or not running[leader].clearly_beats(running[index])
        }
        if len(running) == 1 or labels >= enough:
            break
    if running[leader].has_transitions:
        for index, trial in running.items():
            fits = not trial.has_transitions and trial.slip <= settings.fitting_slip_rate
            if fits and not running[leader].clearly_beats(trial):
                return index
    return leader


def _price(grammar: Grammar, settings: InductionSettings) -> float:
    actions, states = len(grammar.actions), sum(map(is_helper, grammar.tree))
    return (
        settings.transitions_price * min(2 * states / actions, 1)
        + settings.states_price * math.log2(max(states / actions, 1))
        + settings.arcs_price * math.log2(len(grammar.graph.arc_action) / actions)
    )


def _splits(traces: list[Trace], folds: int) -> list[tuple[list[Trace], list[Trace]]]:
    """Training and test traces. Of a few long recordings, stretches are held out."""
    if len(traces) < 3:
        traces = [piece for trace in traces for piece in _stretches(trace)]
    folds = min(folds, len(traces))
    # Copies are neighbours. They are often one performance filmed twice, so they stay together.
    run = max(len(traces) // (8 * folds), 1)
    found = hold_out([index // run % folds for index in range(len(traces))]) if folds > 1 else []
    return [([traces[n] for n in train], [traces[n] for n in test]) for train, test in found]


def _stretches(trace: Trace) -> list[Trace]:
    count = min(len(trace) // len(set(trace)), 3)
    return [trace[len(trace) * n // count : len(trace) * (n + 1) // count] for n in range(count)]
