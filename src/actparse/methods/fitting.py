"""Getting a model of any method: by learning it, or from its file."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np

from actparse.data.folds import Groups
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.data.supervision import named_labels
from actparse.errors import DataError, ModelFileError, UsageError
from actparse.io.archive import restoring
from actparse.io.datasets.requirements import prepare_for_learning, require_labels
from actparse.methods.registry import METHODS, find_method
from actparse.model.base import Model
from actparse.model.files import read_model_file
from actparse.model.schema import Schema

if TYPE_CHECKING:
    from actparse.grammar import Grammar
    from actparse.methods.sin import SinModel
    from actparse.model.default import DefaultModel


@overload
def fit(
    recordings: Recording | Iterable[Recording],
    grammar: Grammar | None = None,
    *,
    method: Literal["default"] = "default",
    detector: Any = None,
    groups: Groups | None = None,
    **options: Any,
) -> DefaultModel: ...
@overload
def fit(
    recordings: Recording | Iterable[Recording],
    grammar: Grammar | None = None,
    *,
    method: Literal["sin"],
    detector: Any = None,
    groups: Groups | None = None,
    **options: Any,
) -> SinModel: ...
@overload
def fit(
    recordings: Recording | Iterable[Recording],
    grammar: Grammar | None = None,
    *,
    method: str,
    detector: Any = None,
    groups: Groups | None = None,
    **options: Any,
) -> Model: ...
def fit(
    recordings: Recording | Iterable[Recording],
    grammar: Grammar | None = None,
    *,
    method: str = "default",
    detector: Any = None,
    groups: Groups | None = None,
    **options: Any,
) -> Model:
    """Learn a task from recordings. The same input always gives the same model.

    Parameters
    ----------
    recordings : Recording or iterable of Recording
        Any mix of recordings with timed `labels`, with `known` facts and with neither. The papers'
        methods need timed labels. Rates and the order of channels may differ.
    grammar : Grammar, optional
        The order of the steps. By default it is learned too.
    method : {"default", "sin", "fosapt", "cpd", "tsc"}
        The default, or one of the papers' methods.
    detector : optional
        A scikit-learn classifier, an object with `scores(values)`, or one of "windows" and "scores"
        to overrule the choice between the default detector and that for another model's output.
    groups : sequence or mapping, optional
        Who performed each recording, in their order or by name. The default method then holds out
        whole groups, so that its weights, confidences and accuracy are those for someone new.
    **options
        The method's own options.

    Returns
    -------
    Model
        A `DefaultModel` by default, and a `ForecastingModel` with SIN too.

    Raises
    ------
    DataError
        If a recording has no measured values, or neither a label nor the grammar names a step.
    GrammarError
        If the grammar cannot be used with these labels.
    UsageError
        If the method, an option or the detector is unknown.

    Examples
    --------
    >>> from actparse import simulate
    >>> "sticker" in fit(simulate.assembly(3, seed=0)).actions  # doctest: +SKIP
    True
    """
    from actparse.grammar import Grammar

    train = find_method(method).train
    if detector is not None:
        options["detector"] = detector
    if groups is not None:
        options["groups"] = groups
    _check_options(method, train, options)
    if not (grammar is None or isinstance(grammar, Grammar)):
        raise UsageError(
            f"The grammar is a {type(grammar).__name__}. "
            "Make one with Grammar.from_text(text) or Grammar.read(path)."
        )
    given = _as_list(recordings)
    if method.lower() != "default":
        require_labels([each.name for each in given if each.labels is None], method.lower())
    conformed, channels, rate = prepare_for_learning(given, grammar is not None)
    return train(
        conformed, Schema(_actions(conformed, grammar), channels, rate), grammar, **options
    )


def load(path: str | PathLike[str], detector: Any = None) -> DefaultModel | Any:
    """Read a model file of this or any earlier release. That never runs code.

    Parameters
    ----------
    path : str or path
        What `Model.save` or `actparse fit` wrote.
    detector : optional
        Your own fitted classifier or detector, if the model has one. Files do not hold it.

    Returns
    -------
    Model
        Of the method that was saved. A type checker cannot know which, and assumes the default.

    Raises
    ------
    ModelFileError
        If the file is absent, damaged, too large or from a newer release.
    UsageError
        If `detector` is needed and is absent or another one, or is given and not needed.
    """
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


def _as_list(recordings: Any) -> list[Recording]:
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
    return given


def _actions(recordings: Iterable[Recording], grammar: Grammar | None) -> tuple[str, ...]:
    """The labels and the grammar's actions in sorted order, then background."""
    named = {label for recording in recordings for label in named_labels(recording)}
    named.update(grammar.actions if grammar is not None else ())
    return (*sorted(named - {BACKGROUND, UNKNOWN}), BACKGROUND)
