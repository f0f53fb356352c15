"""Cross-validation: fit on some recordings and measure on the others, in turn."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from actparse import parallel
from actparse.arrays import Bools, Floats
from actparse.data.folds import Fold, Groups, groups_in_order
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.data.supervision import named_labels
from actparse.errors import DataError, UsageError, listed
from actparse.evaluation import folds
from actparse.evaluation.metrics import compare, ignored_labels
from actparse.evaluation.online import live_labels
from actparse.evaluation.results import Evaluation, Outcome
from actparse.evaluation.timetable import FixedTimetable
from actparse.evaluation.uncleaned import uncleaned_steps
from actparse.model.segmentation import Segmentation

if TYPE_CHECKING:
    from actparse.grammar import Grammar
    from actparse.model.base import Model

Keep = Callable[[Recording, Segmentation, "Model"], Any]


def evaluate(
    recordings: Recording | Iterable[Recording],
    groups: Groups | None = None,
    *,
    grammar: Grammar | None = None,
    method: str = "default",
    online: bool = False,
    ignore: Collection[str] = (),
    keep: Keep | None = None,
    **options: Any,
) -> Evaluation:
    """Cross-validate a method, holding out one group at a time, and pool the results.

    Parameters
    ----------
    recordings : Recording or iterable of Recording
        Those with timed labels are tested. The others are only learned from, except while their
        own group is held out.
    groups : mapping or sequence, optional
        Each recording's group, such as who performed it: by recording name, or in the recordings'
        order. Without groups, recordings are assigned round-robin to five folds, and a single
        recording is cut into five parts.
    grammar : Grammar, optional
        The task's grammar. By default each fold induces its own.
    method : str
        As in `fit`.
    online : bool
        Score the label that a tracker first gives each frame, in place of the offline parse.
    ignore : collection of str
        Labels that, like background, count for frame accuracy but not as steps.
    keep : callable, optional
        Called as `keep(recording, parse, model)` on each test recording. What it returns is in
        that outcome's `kept`.
    **options
        Passed to `fit`.

    Returns
    -------
    Evaluation
        The metrics, pooled and by split, and one outcome per recording in the order given.

    Raises
    ------
    DataError
        If no recording has timed labels, or one has no group, or there is only one group.
    UsageError
        If `recordings` are not `Recording` objects.

    Warns
    -----
    UserWarning
        If an action occurs in one fold only, so that it cannot be learned while that fold is out.
    """
    given = [recordings] if isinstance(recordings, Recording) else list(recordings)
    labelled, chosen, protocol = _plan(given, groups)
    _warn_of_unseen_actions(labelled, chosen)
    ignored = ignored_labels(ignore)
    trial = _FoldRunner({"grammar": grammar, "method": method, **options}, online, ignored, keep)
    work = [[[labelled[place] for place in side] for side in fold] for fold in chosen]
    results = parallel.apply(trial, work, stage="Cross-validating")
    placed: dict[int, Outcome] = {}
    for fold, split, outcomes in zip(
        chosen, _names(chosen, labelled, groups), results, strict=True
    ):
        placed.update(zip(fold.test, (replace(x, split=split) for x in outcomes), strict=True))
    return Evaluation([placed[place] for place in sorted(placed)], ignored, online, protocol)


def _plan(
    recordings: list[Recording], groups: Groups | None
) -> tuple[list[Recording], list[Fold], str]:
    """The recordings to use, their folds, and both in words."""
    if not (recordings and all(isinstance(each, Recording) for each in recordings)):
        raise UsageError("Evaluating needs labelled Recordings, as from read_recordings(folder).")
    timed = [each for each in recordings if each.labels is not None]
    others = [each for each in recordings if each.labels is None]
    if not timed:
        raise DataError(
            f"Evaluating needs labels with times, and {listed([x.name for x in others])} have "
            "none. Time the steps of at least one."
        )
    note = f"; {len(others)} without timed labels are only learned from" * bool(others)
    if groups is not None:
        chosen = [
            Fold(train, tested)
            for train, test in folds.by_groups([each.name for each in recordings], groups)
            if (tested := [place for place in test if recordings[place].labels is not None])
        ]
        return recordings, chosen, f"{len(chosen)} groups, each held out in turn{note}"
    if len(timed) == 1:
        timed, protocol = (
            folds.stretches(timed[0]),
            "stretches of one recording, each held out in turn",
        )
    else:
        protocol = "folds dealt in turn, with no groups"
    always = range(len(timed), len(timed) + len(others))
    chosen = [Fold([*train, *always], test) for train, test in folds.by_turns(len(timed))]
    return timed + others, chosen, f"{len(chosen)} {protocol}{note}"


def _names(chosen: Sequence[Fold], recordings: list[Recording], groups: Groups | None) -> list[str]:
    """Each fold's group, or its number."""
    if groups is None:
        return [f"fold {number}" for number in range(1, len(chosen) + 1)]
    in_order = groups_in_order([recording.name for recording in recordings], groups)
    return [str(in_order[fold.test[0]]) for fold in chosen]


def _warn_of_unseen_actions(recordings: Sequence[Recording], chosen: Sequence[Fold]) -> None:
    actions = [set(named_labels(each)) for each in recordings]
    unseen: set[str] = set()
    for fold in chosen:
        train, test = (set().union(*(actions[place] for place in side)) for side in fold)
        unseen |= test - train - {BACKGROUND, UNKNOWN}
    if unseen:
        warnings.warn(
            f"Holding out a fold leaves no example of {listed(sorted(unseen))} to learn "
            "from, so that counts as wrong. Label more recordings.",
            stacklevel=3,
        )


@dataclass(frozen=True)
class _FoldRunner:
    """Fits on one fold's training recordings, and scores its test recordings."""

    fitting: Mapping[str, Any]
    online: bool
    ignored: Collection[str]
    keep: Keep | None

    def __call__(self, fold: Sequence[Sequence[Recording]]) -> list[Outcome]:
        from actparse.methods.fitting import fit

        train, test = fold
        model = fit(train, **self.fitting)
        timetable = FixedTimetable.learn(
            [(each.labels, each.clock) for each in train if each.labels]
        )
        return parallel.apply(lambda recording: self._test(model, timetable, recording), test)

    def _test(self, model: Model, timetable: FixedTimetable, recording: Recording) -> Outcome:
        truth = recording.labels or ()
        unlabelled = replace(recording, labels=None, known=None)
        parse = live_labels(model, unlabelled) if self.online else model.parse(unlabelled)
        given = uncleaned_steps(model, unlabelled)
        return Outcome(
            recording.name,
            list(parse.spans),
            compare(truth, parse.spans, ignore=self.ignored),
            compare(truth, timetable.label(len(recording), recording.clock), ignore=self.ignored),
            *_confidences(recording, parse),
            kept=self.keep(recording, parse, model) if self.keep else None,
            uncleaned=None if given is None else compare(truth, given, ignore=self.ignored),
        )


def _confidences(recording: Recording, parse: Segmentation) -> tuple[Floats, Bools]:
    """For each frame with a known truth, the probability of its label and whether that is right."""
    truth, given = (np.array(each.frame_labels(), object) for each in (recording, parse))
    known = truth != UNKNOWN
    return parse.frame_confidence()[known], (truth == given)[known]
