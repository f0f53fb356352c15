"""A whole recording's steps, with the exact posterior around them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from actparse.arrays import Floats
from actparse.caching import cached_property
from actparse.data.clock import Clock
from actparse.data.segments import BACKGROUND, Segment
from actparse.errors import UsageError
from actparse.inference.levels import arcs_at_depth, likeliest
from actparse.model.decoding import PosteriorDecoding, top_alternatives
from actparse.model.segmentation import Segmentation


class ModelParse(Segmentation):
    """A `Segmentation` of T frames that also answers queries about the posterior.

    The default method and SIN give one. The default's steps are the valid parse that agrees best
    with the posterior. SIN's are each frame's most probable action, as in its paper.

    Boundary `t` lies before frame `t`, so there are T + 1. Where the recording begins or stops
    inside a step, that step counts as starting at 0 or ending at T.

    Attributes
    ----------
    rules : tuple of str
        The rules of the model's grammar.
    posterior : Parse
        The engine's parse, at the model's rate. With the default method it is over the expanded
        graph, in which each step has several phases.

    Examples
    --------
    >>> import actparse as ap
    >>> model = ap.from_grammar(ap.Grammar.from_text("Tea -> boil pour"), {"boil": 8, "pour": 6})
    >>> parse = model.parse(["boil"] * 8 + ["pour"] * 6)
    >>> parse.happens("pour") > 0.9, int(parse.start("pour").argmax())
    (True, 8)
    """

    _decoding: PosteriorDecoding

    def __init__(
        self, decoding: PosteriorDecoding, clock: Clock, length: int | None = None
    ) -> None:
        super().__init__(decoding, clock, length)
        self.rules = decoding.labels.rules
        self.posterior = decoding.posterior

    @cached_property
    def levels(self) -> list[list[Segment]]:
        """The occurrences of the grammar's rules over the steps, one list a depth, outermost first.

        SIN's steps need not form a valid parse, so it has none.
        """
        return [self._own_spans(level) for level in self._decoding.levels]

    @cached_property
    def activities(self) -> dict[str, float]:
        """The probability of each alternative of the top rule, the likeliest first."""
        chances = {name: self.happens(name) for name in top_alternatives(self._decoding.grammar)}
        return dict(sorted(chances.items(), key=lambda item: -item[1]))

    @property
    def log_evidence(self) -> float:
        """The log of the total weight of all parses, in nats."""
        return self.posterior.log_evidence

    def happens(self, name: str) -> float:
        """Whether an action or rule occurs.

        Parameters
        ----------
        name : str
            An action or a rule, or with the default method `?`.

        Returns
        -------
        float
            The probability of at least one occurrence.

        Raises
        ------
        UsageError
            If the model has no such name.
        """
        return self.posterior.happens(self._known(name))

    def expected_count(self, name: str) -> float:
        """How often an action or rule occurs.

        Parameters
        ----------
        name : str
            An action or a rule, or with the default method `?`.

        Returns
        -------
        float
            The mean number of occurrences.

        Raises
        ------
        UsageError
            If the model has no such name.
        """
        return self.posterior.expected_count(self._known(name))

    def start(self, name: str) -> Floats:
        """When an action or rule starts.

        Parameters
        ----------
        name : str
            An action or a rule, or with the default method `?`.

        Returns
        -------
        (T + 1,) array
            The probability of a start at each boundary. It sums to the expected count.

        Raises
        ------
        UsageError
            If the model has no such name.
        """
        return self._own_boundaries(self.posterior.start(self._known(name)))

    def end(self, name: str) -> Floats:
        """When an action or rule ends.

        Parameters
        ----------
        name : str
            An action or a rule, or with the default method `?`.

        Returns
        -------
        (T + 1,) array
            The probability of an end at each boundary. It sums to the expected count.

        Raises
        ------
        UsageError
            If the model has no such name.
        """
        return self._own_boundaries(self.posterior.end(self._known(name)))

    def joint(self, name: str) -> Floats:
        """When an action or rule starts and ends, together.

        Parameters
        ----------
        name : str
            An action or a rule, or with the default method `?`.

        Returns
        -------
        (T + 1, T + 1) array
            At `[start, end]`, the probability of an occurrence on exactly those frames. Those that
            the recording cuts off are left out.

        Raises
        ------
        UsageError
            If the model has no such name.
        LimitError
            If the recording is too long for a square array.
        """
        by_start = self._own_boundaries(self.posterior.joint(self._known(name)))
        return self._own_boundaries(by_start.T).T

    def active(self, name: str) -> Floats:
        """When an action or rule is going on.

        Parameters
        ----------
        name : str
            An action or a rule, or with the default method `?`.

        Returns
        -------
        (T,) array
            Its probability on each frame.

        Raises
        ------
        UsageError
            If the model has no such name.
        """
        return self.activity([name])[:, 0]

    def activity(self, names: Sequence[str]) -> Floats:
        """When each of several actions and rules is going on.

        Parameters
        ----------
        names : sequence of str
            Actions or rules, or with the default method `?`.

        Returns
        -------
        (T, len(names)) array
            Their probabilities on each frame.

        Raises
        ------
        UsageError
            If the model has no such name.
        """
        return self._own_frames(self.posterior.activity([self._known(name) for name in names]))

    def labels(self, level: int | Sequence[str] | None = None) -> list[str]:
        """The most probable label of each frame, which need not form a valid parse.

        Parameters
        ----------
        level : int or sequence of str, optional
            A depth in the hierarchy (0 is the task itself), or the actions and rules to choose
            among. The default is the actions.

        Returns
        -------
        list of T str

        Raises
        ------
        UsageError
            If the model has no such name.
        """
        if level is None:
            return likeliest(self.actions, self.frame_probabilities, self._decoding.rest)
        if not isinstance(level, int):
            return likeliest(level, self.activity(level), BACKGROUND)
        groups = arcs_at_depth(self._decoding.lineages, level)
        chances = self.posterior.arc_activity(list(groups.values()))
        return likeliest(groups, self._own_frames(chances), BACKGROUND)

    def sample(self, n: int, rng: np.random.Generator | int | None = None) -> list[list[Segment]]:
        """Draw whole parses from the posterior.

        Parameters
        ----------
        n : int
            How many.
        rng : numpy.random.Generator or int, optional
            A generator or a seed.

        Returns
        -------
        list of n lists of Segment
            Each covers the recording.

        Raises
        ------
        UsageError
            If `n` is negative.
        """
        paths = self.posterior.sample_paths(n, rng, rules=False)
        return [self._own_spans(path.segments(self._decoding.labels)) for path in paths]

    def _known(self, name: str) -> str:
        if name not in (*self.actions, *self.rules, self._decoding.rest):
            raise UsageError(
                f"{name!r} is not an action or a rule of this model. "
                f"It has {', '.join((*self.actions, *self.rules))}."
            )
        return name
