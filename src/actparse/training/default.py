"""Training the default model."""

from __future__ import annotations

import logging
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from actparse.data.folds import Groups, groups_in_order
from actparse.data.recording import Recording
from actparse.grammar import Grammar
from actparse.model.default import DefaultModel
from actparse.model.expansion.size import is_lean
from actparse.model.schema import Schema
from actparse.training.detectors import choose_detector, train_detectors
from actparse.training.fold_tasks import learn_tasks
from actparse.training.folds import assign_folds, canonical_order
from actparse.training.large_grammars import affordable, for_tuning
from actparse.training.monitor import learn_monitor
from actparse.training.settings import Settings
from actparse.training.training_set import TrainingSet
from actparse.training.trials import Trials
from actparse.training.tuning import tune_live, tune_offline
from actparse.training.validation import Validator
from actparse.training.weak.mixing import MixedTrainer, RealLabels
from actparse.training.weak.validation import measure_on_real_labels


def train_default(
    recordings: Sequence[Recording],
    schema: Schema,
    grammar: Grammar | None,
    *,
    detector: Any = None,
    groups: Groups | None = None,
    settings: Settings | None = None,
) -> DefaultModel:
    """Learn the task from the labels, then the detectors, then how far to believe them."""
    given = None if groups is None else groups_in_order([each.name for each in recordings], groups)
    settings = affordable(settings or Settings(), grammar)
    train = partial(_train, schema, grammar, detector, settings)
    # A threaded BLAS sums in an order that depends on the number of cores.
    with threadpool_limits(1, "blas"):
        order = canonical_order(recordings)
        ordered = [recordings[place] for place in order]
        given = given and [given[place] for place in order]
        return MixedTrainer(train, schema.actions, grammar, settings).fit(ordered, given)


def _train(
    schema: Schema,
    grammar: Grammar | None,
    detector: Any,
    settings: Settings,
    recordings: Sequence[Recording],
    groups: Sequence[Hashable] | None,
    real: RealLabels,
) -> DefaultModel:
    groups = groups if groups and len(set(groups)) > 1 else None
    chosen = choose_detector(detector, recordings, schema.actions)
    of_signals = chosen != "scores"
    count = settings.sampling.folds if of_signals else settings.predictions.folds
    folds = assign_folds([recording.labels or () for recording in recordings], count, groups)
    data = TrainingSet(recordings, folds, schema.actions, settings)
    task, tasks = learn_tasks(data, grammar, phases=settings.sampling.phases if of_signals else 1)
    for note in task.notes:
        logging.getLogger("actparse").warning("%s", note)
    offline, live = train_detectors(chosen, data)
    parsing = tune_offline(offline, Trials(data, *for_tuning(task, tasks)))
    task = replace(task, rates=parsing.whole.rates)
    tasks = {fold: replace(tasks[fold], rates=parsing.by_fold[fold].rates) for fold in tasks}
    trials = Trials(data, task, dict.fromkeys(tasks, task) if is_lean(task) else tasks)
    tracking = tune_live(live, Trials(data, *for_tuning(task, tasks)))
    validator = Validator(trials, (offline, parsing), (live, tracking))
    held_out = measure_on_real_labels(validator, real, groups)
    return DefaultModel(
        schema,
        task,
        replace(offline.whole, weights=parsing.whole.weights),
        replace(live.whole, weights=tracking.whole.weights),  # type: ignore[arg-type]
        held_out,
        learn_monitor(data, of_signals=of_signals),
    )
