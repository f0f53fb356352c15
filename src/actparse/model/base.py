"""What every method's model can do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar, Self

from actparse import display
from actparse.caching import cached_property
from actparse.data.clock import Clock
from actparse.data.durations import Duration
from actparse.data.known import Known
from actparse.data.recording import Recording
from actparse.data.runs import has_value
from actparse.errors import NoParseError, UsageError
from actparse.io.conform import conform
from actparse.model.cycles.finder import CycleFinder
from actparse.model.files import write_model_file
from actparse.model.live.tracker import ModelTracker
from actparse.model.schema import Schema
from actparse.model.segmentation import Segmentation
from actparse.storage import Stored

if TYPE_CHECKING:
    from actparse.grammar import Grammar


class Model(ABC):
    """A learned task, by any method. Get one from `actparse.fit` or `actparse.load`.

    Attributes
    ----------
    method : str
        The name that `fit` knows the method by.

    See Also
    --------
    ForecastingModel : What the default method and SIN give.
    """

    method: ClassVar[str]

    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    @property
    def actions(self) -> tuple[str, ...]:
        """The labels that it can give, `background` among them, in the order of probabilities."""
        return self.schema.actions

    @property
    def channels(self) -> tuple[str, ...]:
        """The names of the signal's channels, in the order of values in a frame."""
        return self.schema.channels

    @property
    def rate(self) -> float | None:
        """Frames per second, if the training recordings had a clock."""
        return self.schema.rate

    @property
    def grammar(self) -> Grammar | None:
        """The order of the steps, for methods that have one."""
        return None

    @property
    def durations(self) -> Mapping[str, Duration]:
        """Each action's length in the model's frames, for methods that learn it."""
        return {}

    @property
    def checks(self) -> Mapping[str, float]:
        """By action, the share of held-out trials in which leaving it out was reported."""
        return {}

    def summary(self) -> str:
        """Describe what was learned.

        Returns
        -------
        str
            Plain text of a few lines.
        """
        return f"Method {self.method}: {len(self.actions)} actions, {len(self.channels)} channels."

    def parse(self, recording: Any, *, known: Known | None = None) -> Segmentation:
        """Find the steps of a whole recording.

        Parameters
        ----------
        recording : Recording, (frames, channels) array, data frame or path
            Named channels are matched to the model's, and another rate is resampled. An array is
            taken to have the model's channels and rate. NaN is missing. Labels are not used.
        known : Known, optional
            Hard facts, in the recording's own frames. The result obeys them even against the
            grammar, and reports the deviation. Only the default method takes any.

        Returns
        -------
        Segmentation
            In the recording's own frames and seconds.

        Raises
        ------
        DataError
            If the recording cannot be read, or does not have the model's channels.
        NoParseError
            If the facts contradict each other, or lie outside the recording.
        UsageError
            If a fact names no action.
        """
        return self.reparser(recording)(known)

    def reparser(self, recording: Any) -> Callable[[Known | None], Segmentation]:
        """Score a recording once, to parse it again and again under other facts.

        Parameters
        ----------
        recording : Recording, (frames, channels) array, data frame or path
            As for `parse`.

        Returns
        -------
        callable
            Given a `Known` or None, it returns what `parse` would.

        Raises
        ------
        DataError
            If the recording cannot be read, or does not have the model's channels.
        """
        # Tracking needs none of the file readers, which are slow to import.
        from actparse.io.datasets.recordings import as_recording

        given = as_recording(recording)
        conformed = conform(given, self.channels, self.rate)
        parse_scored = self._scored(conformed, given.clock, len(given))

        def parse(known: Known | None) -> Segmentation:
            if not isinstance(known, Known | None):
                raise UsageError(f"known must be an actparse.Known, not {type(known).__name__}.")
            if known and (contradiction := known.contradiction(len(given))):
                raise NoParseError(contradiction)
            result = parse_scored(known or Known())
            result.set_measured(has_value(conformed.values))
            result.find_cycles = partial(
                self._cycle_finder.find,
                checks=self.checks,
                stretch=len(given) / len(conformed),
                whole=bool(known and known.whole),
            )
            return result

        return parse

    @abstractmethod
    def track(self) -> ModelTracker:
        """Start following a stream of frames.

        Returns
        -------
        ModelTracker
            One that has seen nothing yet. Trackers of one model are independent.
        """

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write the model file, atomically. The same model always gives the same bytes.

        Parameters
        ----------
        path : str or path
            The file, by convention `NAME.actparse`. An earlier model there is replaced.
        force : bool
            Whether to replace another kind of file too.

        Raises
        ------
        OutputError
            If the file cannot or should not be written.

        Notes
        -----
        A detector of your own is not stored. Keep it, and give it back to `actparse.load`.
        """
        write_model_file(path, self.method, self.schema, self.to_stored(), force=force)

    def _repr_html_(self) -> str:
        return display.html("model", self)

    @cached_property
    def _cycle_finder(self) -> CycleFinder:
        return CycleFinder(self.grammar, self.durations)

    @abstractmethod
    def _parse(self, recording: Recording, clock: Clock, length: int) -> Segmentation:
        """Parse `recording`, which fits the schema. Report on `length` frames of `clock`."""

    def _scored(
        self, recording: Recording, clock: Clock, length: int
    ) -> Callable[[Known], Segmentation]:
        """Do the work of `_parse` that no fact changes, and return the rest."""

        def parse(known: Known) -> Segmentation:
            if known:
                raise UsageError(
                    f"The method {self.method} takes no known facts. Use the default method."
                )
            return self._parse(recording, clock, length)

        return parse

    @abstractmethod
    def to_stored(self) -> Stored:
        """Everything learned, apart from the schema."""

    @classmethod
    @abstractmethod
    def from_stored(cls, stored: Stored, schema: Schema, detector: Any = None) -> Self:
        """The inverse of `to_stored`. `detector` is a user's own, which files do not hold."""
