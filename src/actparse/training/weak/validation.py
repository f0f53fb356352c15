"""Measuring a model that learned from aligned labels, on real labels alone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace

from actparse.model.held_out import HeldOut
from actparse.training.trials import Trials
from actparse.training.validation import Validator
from actparse.training.weak.orders import steps_of


def measure_on_real_labels(
    validator: Validator, timed: Sequence[int], groups: Sequence[Hashable] | None
) -> HeldOut:
    """`timed` are the places of the recordings whose labels are their own.

    With none, there is no accuracy and no step counts as checked. Agreeing with its own
    alignments can then only lower a model's confidence, from a ceiling.
    """
    trials = validator.trials
    data, settings = trials.data, trials.data.settings
    if not any(steps_of(data.labels[n]) for n in timed):
        agreement = validator.measure(has_accuracy=False, groups=0, checks=False)
        return replace(
            agreement,
            reliability=round(agreement.reliability * settings.weak.untimed_reliability, 4),
            checks=dict.fromkeys(trials.task.examples, 0.0),
        )
    if len(timed) < len(data.recordings):
        recordings, folds = [data.recordings[n] for n in timed], [data.folds[n] for n in timed]
        real = replace(data, recordings=recordings, folds=folds)
        counts = Counter(step.label for labels in real.labels for step in labels)
        task = replace(trials.task, examples={name: counts[name] for name in trials.task.examples})
        validator = replace(validator, trials=Trials(real, task, trials.tasks))
    tested = len({groups[n] for n in timed}) if groups else 0
    enough = tested > 1 or len(timed) >= settings.validation.least_recordings
    return validator.measure(has_accuracy=enough and data.holds_out_recordings, groups=tested)
