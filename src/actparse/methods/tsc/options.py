"""TSC's options."""

from __future__ import annotations

from dataclasses import dataclass

from actparse.methods.options import check_number


@dataclass(frozen=True)
class TscOptions:
    """The keyword arguments of `fit(recordings, method="tsc")`.

    Parameters
    ----------
    window : int
        How many consecutive frames are clustered as one state, up to 30. The default is that of
        FOSAPT's section V-B.
    pruning : float
        The share of the training recordings, from 0 to 1, in which a transition must occur to be
        kept. The default is that of the same section.
    components : int, optional
        The most clusters of transition states, up to 500. There may be twice as many regimes. By
        default the number of actions, background included.
    dimensions : int
        How many principal components of each frame are kept, up to 100. Full covariances of more
        than a few need more frames than a task's recordings have.
    seed : int
        Seeds the clustering, whose results vary much with it.

    Raises
    ------
    UsageError
        If an option is of the wrong type or out of range.

    Examples
    --------
    >>> TscOptions(pruning=0.5).window
    2
    """

    window: int = 2
    pruning: float = 0.8
    components: int | None = None
    dimensions: int = 8
    seed: int = 0

    def __post_init__(self) -> None:
        check_number(self, "window", 1, 30, whole=True)
        check_number(self, "pruning", 0, 1)
        check_number(self, "components", 1, 500, whole=True)
        check_number(self, "dimensions", 1, 100, whole=True)
        check_number(self, "seed", 0, 2**32 - 1, whole=True)
