"""Timing the steps of weakly labelled recordings, by Monte Carlo expectation maximisation.

Each round learns simple models from parses drawn in the round before, and then draws new ones
from the exact posterior under what is known. Timed recordings keep their labels throughout.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from actparse import parallel, progress
from actparse.arrays import Floats, Ints
from actparse.data.evidence import Evidence
from actparse.data.known import Known
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, UNKNOWN, to_segments
from actparse.errors import DataError, NoParseError
from actparse.grammar import Grammar
from actparse.inference.parser import Parser
from actparse.training.settings import Settings
from actparse.training.targets import Labels
from actparse.training.weak.features import cell_features
from actparse.training.weak.graphs import PhaseGraph, StepGraphs, column_names
from actparse.training.weak.orders import marked_orders, steps_of
from actparse.training.weak.scoring import CellScorer, Draws
from actparse.training.weak.sequences import CellSequence, usual_step
from actparse.training.weak.timing import LEAST_GAP_SHARE, RoughTiming, rough_timing, step_sizes

_STAGE = "Timing the steps"
# The last parse is the valid one that agrees most with the posterior, at so many nats a cell.
# The most probable one would have too few steps, since each length has its cost.
_AGREEMENT = 10.0


class Round(NamedTuple):
    """`weight` is the most that scores of cells count. With a `gap_share`, gaps are not learned."""

    number: int
    phases: int
    weight: float
    gap_share: float | None
    is_last: bool


class _RoundModel(NamedTuple):
    """What a round has learned. Scores and orders are by recording."""

    frames: Sequence[Floats]
    starts: Sequence[Floats]
    timing: RoughTiming
    orders: Sequence[Sequence[str]]


class Aligner:
    """Finds timed labels that agree with all that is known of each recording."""

    def __init__(
        self,
        recordings: Sequence[Recording],
        actions: Sequence[str],
        grammar: Grammar | None,
        settings: Settings,
    ) -> None:
        self._recordings, self._actions, self._grammar = recordings, actions, grammar
        self._settings = weak = settings.weak
        frames = usual_step(recordings, grammar)
        stride = max(round(frames / weak.cells_per_step), 1)
        self._usual = frames / stride
        self._sequences = cells = [CellSequence.of(one, stride, weak.phases) for one in recordings]
        features = cell_features(recordings, [each.centres for each in cells], frames, settings)
        self._scorer = CellScorer(cells, features, actions, weak)
        self._timed = [each.labels for each in cells if each.labels is not None]
        self._marked = marked_orders(cells, self._usual, weak)
        self._repeat_costs = np.zeros((len(cells), len(actions)))
        self._gap_bonus = 0.0

    def run(self) -> list[Recording]:
        """The recordings, each with labels."""
        seeds: Draws = [[self._seed(each)] * self._settings.draws for each in self._sequences]
        draws, early = seeds, [turn for turn in self._schedule() if turn.gap_share]
        for turn in early:
            draws = self._improve(draws, turn)
        if early and not self._scorer.gaps_resemble_ends(draws):
            draws = seeds
            for turn in early:
                draws = self._improve(draws, turn._replace(gap_share=LEAST_GAP_SHARE))
        for turn in self._schedule()[len(early) :]:
            draws = self._improve(draws, turn)
        return [
            each if each.labels is not None else replace(each, labels=cells.in_frames(found[0]))
            for each, cells, found in zip(self._recordings, self._sequences, draws, strict=True)
        ]

    def _schedule(self) -> list[Round]:
        """Where no frame's label is known, faint scores and one phase keep guesses from setting."""
        settings = self._settings
        is_flat = not (self._timed or any(each.known.stretches for each in self._sequences))
        weights = np.geomspace(settings.first_weight, settings.weight, settings.flat_rounds)
        stages = [(1, weight) for weight in weights.tolist()] * is_flat
        assumed = 0 if self._timed else len(stages) + settings.gap_rounds
        stages += [(settings.phases, settings.weight)] * settings.rounds
        return [
            Round(n, *stage, settings.gap_share if n < assumed else None, n == len(stages) - 1)
            for n, stage in enumerate(stages)
        ]

    def _seed(self, sequence: CellSequence) -> Labels:
        """What the first round learns from: the facts, and a guess that the ends are idle."""
        if sequence.labels is not None:
            return sequence.labels
        labels = np.full(len(sequence), UNKNOWN, object)
        reach = max(round(self._usual * self._settings.seed_share), 1)
        if not self._timed:
            labels[:reach] = labels[-reach:] = BACKGROUND
        for label, cell in sequence.known.marks:
            labels[max(cell - reach, 0) : cell + reach + 1] = label
        for label, start, end in sequence.known.spans:
            labels[start:end] = label
        return to_segments(labels)

    def _improve(self, draws: Draws, turn: Round) -> Draws:
        with progress.listening(None):
            model = self._learn(draws, turn)
            draws = parallel.apply(partial(self._draw, model, turn), range(len(draws)))
        self._charge_repeats(draws)
        self._defend_gaps(draws)
        progress.report(_STAGE, turn.number + 1, len(self._schedule()))
        return draws

    def _learn(self, draws: Draws, turn: Round) -> _RoundModel:
        settings, scorer, phases, weight = self._settings, self._scorer, turn.phases, turn.weight
        frames = scorer.frames(draws, phases)
        starts = np.zeros((len(frames), frames.shape[1] + 1))
        if phases > 1:
            starts[:, :-1:phases] = scorer.starts(draws)
            fitted = scorer.frame_weight(frames, draws, phases) or settings.first_weight
            weight = min(weight, fitted * min(fitted / settings.doubted_weight, 1))
        idle = self._actions.index(BACKGROUND) * phases
        whole = [each[0] for each in draws] if turn.number else self._timed
        guessed = turn.number >= settings.order_rounds
        cuts = np.cumsum([len(each) for each in self._sequences])[:-1]
        frames = weight * frames
        frames[:, idle] += self._gap_bonus
        return _RoundModel(
            np.split(np.column_stack([frames, frames[:, idle]]), cuts),
            np.split(starts, cuts),
            rough_timing(whole, self._actions, self._usual, phases, turn.gap_share, settings),
            [
                cells.known.steps or marked or steps_of(each[0] if guessed else cells.labels or ())
                for cells, marked, each in zip(self._sequences, self._marked, draws, strict=True)
            ],
        )

    def _draw(self, model: _RoundModel, turn: Round, place: int) -> Sequence[Labels]:
        sequence, count = self._sequences[place], self._settings.draws
        if sequence.labels is not None:
            return [sequence.labels] * count
        graph, labels = self._graph(model, turn, place)
        parser = Parser(graph, model.timing.durations, labels=labels, lenient=True)
        names, known = column_names(self._actions, turn.phases), sequence.known
        # The graph already follows a list, but only facts let a step be shorter than its phases.
        crowded = turn.phases * len(known.steps or ()) > len(sequence)
        known = Known(known.spans, known.marks, known.steps if crowded else None)
        starts = model.starts[place].copy()
        starts[:, : -1 : turn.phases] -= self._repeat_costs[place]
        try:
            parse = parser.parse(Evidence(names, model.frames[place], starts), known=known)
            if not turn.is_last:
                return parse.sample(count, np.random.default_rng([turn.number, place]))
            agreement = Evidence(names, _AGREEMENT * parse.frame_probabilities)
            return [parser.parse(agreement, known=known).segments]
        except NoParseError:
            raise DataError(
                f"{sequence.name}: its steps do not fit between its marks and its ends. "
                "Check what is known of it, or leave it out."
            ) from None

    def _graph(self, model: _RoundModel, turn: Round, place: int) -> PhaseGraph:
        graphs = StepGraphs(self._actions, turn.phases, model.timing.gap_share)
        known = self._sequences[place].known
        if known.steps is not None:
            return graphs.chain(known.steps)
        if marked := self._marked[place]:
            return graphs.chain(marked, merges=True)
        # Facts may go against the grammar.
        if self._grammar is not None and not known.labels:
            return graphs.following(self._grammar.graph)
        others = [order for number, order in enumerate(model.orders) if order and number != place]
        return graphs.bigram(others, self._settings.jump)

    def _charge_repeats(self, draws: Draws) -> None:
        """A bigram cannot count, so an action costs more while it is more frequent than timed."""
        if not self._timed or self._grammar is not None:
            return
        most = np.max([self._counts(labels) for labels in self._timed], axis=0)
        longest = max(labels[-1].end for labels in self._timed)
        for costs, sequence, each in zip(self._repeat_costs, self._sequences, draws, strict=True):
            allowed = np.maximum(most, 1) * max(round(len(sequence) / longest), 1)
            too_often = np.mean([self._counts(labels) > allowed for labels in each], axis=0)
            costs += self._settings.repeat_cost * too_often

    def _defend_gaps(self, draws: Draws) -> None:
        """Steps learn the cells beside them, and so grow into the gaps. Background earns more while
        steps are both longer than timed ones, and longer against their gaps.
        """
        if not any(map(steps_of, self._timed)):
            return
        pairs = zip(self._sequences, draws, strict=True)
        guessed = [labels for cells, each in pairs if cells.labels is None for labels in each]
        growth = float(min(step_sizes(guessed) - step_sizes(self._timed)))
        self._gap_bonus = max(self._gap_bonus + self._settings.gap_bonus * growth, 0.0)

    def _counts(self, labels: Labels) -> Ints:
        steps = steps_of(labels)
        return np.array([steps.count(action) for action in self._actions])
