"""Timing the steps of weakly labelled recordings, by Monte Carlo expectation maximisation.

Each round learns a simple model from parses drawn in the round before, and then draws new ones
from the exact posterior under what is known. Timed recordings keep their labels throughout.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from actparse import parallel, progress
from actparse.arrays import Floats, Ints
from actparse.caching import cached_property
from actparse.data.evidence import Evidence
from actparse.data.folds import in_blocks, in_turns
from actparse.data.known import Known
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, UNKNOWN, to_segments
from actparse.errors import DataError, NoParseError
from actparse.grammar import Grammar
from actparse.inference.parser import Parser
from actparse.training.settings import Settings, WeakSettings
from actparse.training.targets import Labels, classes_of
from actparse.training.weak.discriminant import Discriminant
from actparse.training.weak.graphs import PhaseGraph, StepGraphs, column_names
from actparse.training.weak.orders import marked_orders, steps_of
from actparse.training.weak.sequences import CellSequence, to_cells, usual_step
from actparse.training.weak.timing import RoughTiming, rough_timing

_STAGE = "Timing the steps"

# For each recording, several labellings of its cells.
Draws = Sequence[Sequence[Labels]]


def align(
    recordings: Sequence[Recording],
    actions: Sequence[str],
    grammar: Grammar | None,
    settings: Settings,
) -> list[Recording]:
    """The recordings, each with timed labels that agree with all that is known of it."""
    sequences, usual = to_cells(recordings, usual_step(recordings, grammar), settings)
    found = Aligner(sequences, actions, grammar, usual, settings.weak).run()
    return [
        each if each.labels is not None else replace(each, labels=cells.in_frames(labels))
        for each, cells, labels in zip(recordings, sequences, found, strict=True)
    ]


class Round(NamedTuple):
    """One pass over the recordings. `weight` is the factor on the scores of cells."""

    number: int
    phases: int
    weight: float
    is_last: bool


class _RoundModel(NamedTuple):
    """What a round has learned. Scores and orders are by recording."""

    frames: Sequence[Floats]
    starts: Sequence[Floats]
    timing: RoughTiming
    orders: Sequence[Sequence[str]]


@dataclass(frozen=True, eq=False)
class Aligner:
    """`usual` is a rough length of a step in cells."""

    sequences: Sequence[CellSequence]
    actions: Sequence[str]
    grammar: Grammar | None
    usual: float
    settings: WeakSettings

    def run(self) -> list[Labels]:
        """The best labels of each recording's cells."""
        draws: Draws = [[self._seed(each)] * self.settings.samples for each in self.sequences]
        for turn in (schedule := self._schedule()):
            progress.report(_STAGE, turn.number, len(schedule))
            draws = self.improve(draws, turn)
        progress.report(_STAGE, len(schedule), len(schedule))
        return [each[0] for each in draws]

    def improve(self, draws: Draws, turn: Round) -> Draws:
        """Learn from `draws`, and draw again. The last round takes the best parse."""
        model = self._learn(draws, turn)
        with progress.listening(None):
            return parallel.apply(partial(self._draw, model, turn), range(len(draws)))

    def _schedule(self) -> list[Round]:
        """With nothing timed, faint scores and one phase keep early guesses from setting."""
        settings = self.settings
        plain = 0 if self._timed else settings.plain_rounds
        weights = np.geomspace(settings.first_weight, settings.weight, plain).tolist()
        stages = [(1, weight) for weight in weights]
        stages += [(settings.phases, settings.weight)] * settings.rounds
        return [Round(n, *stage, n == len(stages) - 1) for n, stage in enumerate(stages)]

    def _seed(self, sequence: CellSequence) -> Labels:
        """What the first round learns from: the facts, and a guess that the ends are idle."""
        if sequence.labels is not None:
            return sequence.labels
        labels = np.full(len(sequence), UNKNOWN, object)
        reach = max(round(self.usual * self.settings.seed_share), 1)
        if not self._timed:
            labels[:reach] = labels[-reach:] = BACKGROUND
        for label, cell in sequence.known.marks:
            labels[max(cell - reach, 0) : cell + reach + 1] = label
        for label, start, end in sequence.known.spans:
            labels[start:end] = label
        return to_segments(labels)

    def _learn(self, draws: Draws, turn: Round) -> _RoundModel:
        settings, actions, phases = self.settings, self.actions, turn.phases
        classes: Ints = np.concatenate(
            [[classes_of(labels, actions, phases, 0) for labels in each] for each in draws], axis=2
        )
        idle = actions.index(BACKGROUND) * phases
        frames = turn.weight * self._discriminant.log_ratios(classes[:, 0], len(actions) * phases)
        frames = np.column_stack([frames, frames[:, idle]])
        starts = np.zeros_like(frames)
        if phases > 1:
            ratios = self._discriminant.log_ratios(classes[:, 1], len(actions) + 1)
            starts[:, :-1:phases] = settings.start_weight * (ratios[:, :-1] - ratios[:, -1:])
            starts[:, idle] = 0
        whole = [each[0] for each in draws] if turn.number else self._timed
        cuts = np.cumsum([len(each) for each in self.sequences])[:-1]
        return _RoundModel(
            np.split(frames, cuts),
            np.split(starts, cuts),
            rough_timing(whole, actions, self.usual, phases, settings),
            [
                sequence.known.steps or marked or steps_of(each[0])
                for sequence, marked, each in zip(self.sequences, self._marked, draws, strict=True)
            ],
        )

    def _draw(self, model: _RoundModel, turn: Round, place: int) -> Sequence[Labels]:
        sequence, count = self.sequences[place], self.settings.samples
        if sequence.labels is not None:
            return [sequence.labels] * count
        graph, labels = self._graph(model, turn, place)
        parser = Parser(graph, model.timing.durations, labels=labels, lenient=True)
        names, known = column_names(self.actions, turn.phases), sequence.known
        # The graph already follows a list, but only facts let a step be shorter than its phases.
        crowded = turn.phases * len(known.steps or ()) > len(sequence)
        try:
            parse = parser.parse(
                Evidence(names, model.frames[place], model.starts[place]),
                known=Known(known.spans, known.marks, known.steps if crowded else None),
            )
            rng = np.random.default_rng([turn.number, place])
            return [parse.segments] if turn.is_last else parse.sample(count, rng)
        except NoParseError:
            raise DataError(
                f"{sequence.name}: its steps do not fit between its marks and its ends. "
                "Check what is known of it, or leave it out."
            ) from None

    def _graph(self, model: _RoundModel, turn: Round, place: int) -> PhaseGraph:
        graphs = StepGraphs(self.actions, turn.phases, model.timing.gap_share)
        known = self.sequences[place].known
        if known.steps is not None:
            return graphs.chain(known.steps)
        if marked := self._marked[place]:
            return graphs.chain(marked, merges=True)
        # Facts may go against the grammar.
        if self.grammar is not None and not known.labels:
            return graphs.following(self.grammar.graph)
        others = [order for number, order in enumerate(model.orders) if order and number != place]
        return graphs.bigram(others, self.settings.jump)

    @cached_property
    def _timed(self) -> list[Labels]:
        return [each.labels for each in self.sequences if each.labels is not None]

    @cached_property
    def _marked(self) -> list[list[str] | None]:
        return marked_orders(self.sequences, self.usual, self.settings)

    @cached_property
    def _discriminant(self) -> Discriminant:
        sizes, count = [len(each) for each in self.sequences], self.settings.folds
        if len(sizes) > 2:
            folds = np.repeat(in_turns(len(sizes), count), sizes)
        else:
            folds = np.concatenate([in_blocks(size, count) for size in sizes])
        features = np.concatenate([each.features for each in self.sequences])
        return Discriminant(features, folds, self.settings)
