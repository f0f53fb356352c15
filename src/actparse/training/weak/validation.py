"""Measuring a model that learned from aligned labels, on real labels alone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

from actparse.data.recording import Recording
from actparse.model.held_out import HeldOut
from actparse.training.trials import Trials
from actparse.training.validation import Validator
from actparse.training.weak.orders import steps_of


def measure_on_real_labels(
    validator: Validator, real: Mapping[int, Recording], groups: Sequence[Hashable] | None
) -> HeldOut:
    """`real` has the recordings that have any such labels, with only those, by their place.

    With none, there is no accuracy and no step counts as checked. Agreeing with its own
    alignments can then only lower a model's confidence, from a ceiling.
    """
    trials = validator.trials
    data, settings = trials.data, trials.data.settings
    counts = Counter(step for each in real.values() for step in steps_of(each.labels or ()))
    if not counts:
        agreement = validator.measure(has_accuracy=False, groups=0, checks=False)
        return replace(
            agreement,
            reliability=round(agreement.reliability * settings.weak.untimed_reliability, 4),
            checks=dict.fromkeys(trials.task.examples, 0.0),
        )
    if list(real.values()) != list(data.recordings):
        # A listed or marked step is a real example of its action, and a guessed one is not.
        for place, each in enumerate(data.recordings):
            if place not in real and each.known:
                counts.update(each.known.steps or steps_of(each.known.stretches))
        data = replace(data, recordings=list(real.values()), folds=[data.folds[n] for n in real])
        task = replace(trials.task, examples={name: counts[name] for name in trials.task.examples})
        validator = replace(validator, trials=Trials(data, task, trials.tasks))
    tested = len({groups[n] for n in real}) if groups else 0
    enough = tested > 1 or len(real) >= settings.validation.least_recordings
    return validator.measure(has_accuracy=enough and data.holds_out_recordings, groups=tested)
