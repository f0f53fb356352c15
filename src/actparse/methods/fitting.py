"""Learning a model from labelled recordings, by any method."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.errors import DataError, ModelFileError, UsageError
from actparse.io.archive import restoring
from actparse.methods.registry import METHODS, find_method
from actparse.model.base import Model
from actparse.model.files import read_model_file
from actparse.model.schema import Schema

if TYPE_CHECKING:
    from actparse.grammar import Grammar


def fit(
    recordings: Recording | Iterable[Recording],
    grammar: Grammar | None = None,
    *,
    method: str = "default",
    detector: Any = None,
    **options: Any,
) -> Model:
    """Learn a task from labelled recordings, which may differ in rate and channel order.

    With no `grammar`, the order of the steps is learned too. `detector` is a scikit-learn
    classifier, an object with `scores(values)`, or one of "windows" and "scores" to overrule the
    choice between the default detector and that for another model's output. `options` go to the
    method. The same input always gives the same model.

    >>> from actparse import simulate
    >>> "sticker" in fit(simulate.assembly(3, seed=0)).actions  # doctest: +SKIP
    True
    """
    from actparse.grammar import Grammar
    from actparse.io.conform import common_channels, common_rate, conform

    train = find_method(method).train
    if detector is not None:
        options["detector"] = detector
    _check_options(method, train, options)
    if not (grammar is None or isinstance(grammar, Grammar)):
        raise UsageError(
            f"The grammar is a {type(grammar).__name__}. "
            "Make one with Grammar.from_text(text) or Grammar.read(path)."
        )
    given = _labelled(recordings)
    channels, rate = common_channels(given), common_rate(given)
    conformed = [conform(recording, channels, rate) for recording in given]
    _check_measured(conformed)
    named = {segment.label for recording in conformed for segment in recording.labels or ()}
    if not named - {BACKGROUND, UNKNOWN}:
        raise DataError("There are no labelled steps to learn from, only background or `?`.")
    named.update(grammar.actions if grammar is not None else ())
    actions = (*sorted(named - {BACKGROUND, UNKNOWN}), BACKGROUND)
    return train(conformed, Schema(actions, channels, rate), grammar, **options)


def load(path: str | PathLike[str], detector: Any = None) -> Model:
    """Read a model file. `detector` gives back a user's own detector, which files do not hold."""
    method, schema, stored = read_model_file(path)
    if method not in METHODS:
        raise ModelFileError(
            f"{path} uses the method {method!r}, which this actparse lacks. Upgrade actparse."
        )
    with restoring(path):
        return METHODS[method].model_class.from_stored(stored, schema, detector)


def _check_options(method: str, train: Callable[..., Model], options: Iterable[str]) -> None:
    parameters = list(inspect.signature(train).parameters.values())[3:]
    known = [each.name for each in parameters if each.kind is not each.VAR_KEYWORD]
    # A method whose options are all in `**options` checks them itself.
    if len(known) == len(parameters) and (unknown := sorted(set(options) - set(known))):
        raise UsageError(
            f"The method {method.lower()} has no option {unknown[0]!r}. "
            f"Its options are: {', '.join(known) or 'none'}."
        )


def _labelled(recordings: Any) -> list[Recording]:
    if isinstance(recordings, (str, PathLike)):
        raise UsageError(f"Read the files first: fit(read_recordings({str(recordings)!r})).")
    several = isinstance(recordings, Iterable) and not isinstance(recordings, np.ndarray)
    given = list(recordings) if several else [recordings]
    if not given:
        raise DataError("There are no recordings to learn from.")
    for recording in given:
        if not isinstance(recording, Recording):
            raise UsageError(
                f"fit takes labelled Recordings, not a {type(recording).__name__}. "
                "Use read_recordings(folder), or Recording(values, channels, rate, labels)."
            )
    if bare := [recording.name for recording in given if recording.labels is None]:
        others = f" and {len(bare) - 1} more have" if len(bare) > 1 else " has"
        raise DataError(
            f"{bare[0]}{others} no labels. Put them beside each recording as NAME.labels.csv, "
            "with start,end,label, or leave those recordings out."
        )
    return given


def _check_measured(recordings: Iterable[Recording]) -> None:
    for recording in recordings:
        if np.isnan(recording.values).all():
            raise DataError(f"{recording.name} has no measured values. Leave it out.")
