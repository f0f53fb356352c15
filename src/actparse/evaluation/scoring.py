"""Metrics for labels that came from anywhere."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from os import PathLike

from actparse.data.clock import Clock
from actparse.data.recording import Recording
from actparse.data.segments import Segment
from actparse.errors import DataError, UsageError, listed
from actparse.evaluation import folds
from actparse.evaluation.metrics import Counts, Labelling, as_runs, compare, ignored_labels
from actparse.evaluation.results import Evaluation, Outcome
from actparse.evaluation.timetable import FixedTimetable
from actparse.model.segmentation import Segmentation

Labelled = Labelling | Recording | Segmentation


def score(
    truth: Labelled | Mapping[str, Labelled],
    predicted: Labelled | Mapping[str, Labelled],
    *,
    online: bool = False,
    ignore: Collection[str] = (),
) -> Evaluation:
    """Compare predicted labels with the true ones.

    Parameters
    ----------
    truth, predicted : labelling, or mapping from name to labelling
        A labelling is one label per frame, segments in frames that cover the recording, a
        labelled `Recording` or a model's parse. Mappings are paired by name.
    online : bool
        The predictions are live labels, so report earliness too.
    ignore : collection of str
        Labels that, like background, count for frame accuracy but not as steps.

    Returns
    -------
    Evaluation
        The pooled metrics, and one outcome per recording.

    Raises
    ------
    DataError
        If the names or the lengths of the two sides differ, or no true label is known.
    UsageError
        If an argument holds no labels, as when it is a path.

    Examples
    --------
    >>> score(["a", "a", "b", "b"], ["a", "a", "a", "b"]).metrics["accuracy"]
    75.0
    """
    truths, predictions = _by_name(truth), _by_name(predicted)
    if unpaired := sorted(truths.keys() ^ predictions.keys()):
        raise DataError(f"Only the truth or only the prediction has {listed(unpaired)}.")
    ignored = ignored_labels(ignore)
    timetables = _timetables(truths, ignored)
    outcomes = []
    for name, labels in truths.items():
        try:
            counts = compare(labels, predictions[name], ignore=ignored)
        except DataError as error:
            raise DataError(f"{name}: {error}") from error
        outcomes.append(Outcome(name, predictions[name], counts, timetables.get(name)))
    if not any(outcome.counts.frames for outcome in outcomes):
        raise DataError("The truth has no frame with a known label, so there is nothing to score.")
    return Evaluation(outcomes, ignored, online)


def _by_name(given: Labelled | Mapping[str, Labelled]) -> dict[str, list[Segment]]:
    named = given if isinstance(given, Mapping) else {"recording": given}
    return {name: _runs(labels) for name, labels in named.items()}


def _runs(given: Labelled) -> list[Segment]:
    if isinstance(given, Segmentation):
        return as_runs(given.spans)
    labels = given.labels if isinstance(given, Recording) else given
    if isinstance(labels, (str, PathLike)) or not isinstance(labels, Iterable):
        raise UsageError(f"{given!r} holds no labels. For files, see io.read_label_pairs.")
    return as_runs(labels)


def _timetables(truths: Mapping[str, list[Segment]], ignored: Collection[str]) -> dict[str, Counts]:
    """How each recording fares under a timetable learned from the truth of others."""
    names, labels, clock = list(truths), list(truths.values()), Clock()
    found = {}
    for train, test in folds.by_turns(len(names)) if len(names) > 1 else ():
        timetable = FixedTimetable.learn([(labels[place], clock) for place in train])
        for place in test:
            length = labels[place][-1].end if labels[place] else 0
            predicted = timetable.label(length, clock)
            found[names[place]] = compare(labels[place], predicted, ignore=ignored)
    return found
