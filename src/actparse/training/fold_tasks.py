"""Learning the task, and for each fold the task that the other folds show."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from actparse.grammar import Grammar
from actparse.grammar.alignment import Edit
from actparse.model.expansion.size import is_lean
from actparse.model.task.order import DeviationRates
from actparse.model.task.task import Task
from actparse.training.mistakes import step_places
from actparse.training.task.learning import learn_task
from actparse.training.task.order import labelled_edits, learn_rates
from actparse.training.training_set import TrainingSet


def learn_tasks(
    data: TrainingSet, grammar: Grammar | None, *, phases: int
) -> tuple[Task, dict[int, Task]]:
    """Stretches of time do not show a task's order, so folds of those share the whole task."""
    settings = data.settings

    def learn(kept: list[int]) -> Task:
        return learn_task(
            [data.labels[number] for number in kept],
            data.actions,
            grammar,
            phases=phases,
            names=[data.recordings[number].name for number in kept],
            settings=settings.task,
            parse_settings=settings.parsing,
            induction_settings=settings.induction,
        )

    whole = learn(list(range(len(data.recordings))))
    tasks, rates = dict.fromkeys(data.fold_numbers, whole), whole.rates
    if data.holds_out_recordings and not is_lean(whole):
        for fold in tasks:
            kept = [number for number, own, _, _ in data.parts if own != fold]
            if any(step_places(data.labels[number]) for number in kept):
                tasks[fold] = learn(kept)
        # An induced grammar fits its own labels better than it will fit new ones. One new order
        # takes many edits, but only one jump to begin.
        edits = [each[:1] for each in held_out_edits(data, tasks)]
        new = learn_rates(edits, sum(whole.examples.values()), settings.task)
        rates = DeviationRates(*map(max, rates, new))
    if data.has_few_examples and grammar is None:
        rates = rates._replace(jump=max(rates.jump, settings.task.few_jump_rate))
    shortest = min(length.median for length in whole.lengths.values())
    stride = max(min(data.unit, int(shortest / settings.sampling.least_cells)), 1)
    tasks = {fold: replace(task, rates=rates, stride=stride) for fold, task in tasks.items()}
    return replace(whole, rates=rates, stride=stride), tasks


def held_out_edits(data: TrainingSet, tasks: Mapping[int, Task]) -> list[list[Edit]]:
    """How each recording's labels depart from the task of the fold in which it begins."""
    pairs = zip(data.labels, data.folds, strict=True)
    return [labelled_edits(tasks[int(folds[0])], labels) for labels, folds in pairs]
