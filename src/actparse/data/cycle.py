"""One run through a task, and whether it was done right."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from actparse.data.records import Deviation

Verdict = Literal["pass", "fail", "unsure"]


@dataclass(frozen=True)
class Cycle:
    """One run through the task, from its first step's start to its last step's end.

    Attributes
    ----------
    start, end : int
        The frames `[start, end)`.
    start_time, end_time : float
        The same in seconds, or in frames where there is no rate.
    variant : str or None
        The alternatives of the grammar that it took, if there are any.
    complete : bool
        Whether its length is that of a whole cycle. It is not if the recording or a loss of signal
        cuts it off, or if most of its steps were never done.
    verdict : {"pass", "fail", "unsure"}
        `fail` for a likely skipped, swapped, repeated or unknown step. Otherwise `unsure` if it is
        incomplete, or a needed step was not seen or is in doubt.
    reasons : sequence of str
        Why it did not pass, such as `skipped screws`.
    deviations : sequence of Deviation
        Its deviations, those of timing too.
    unchecked : sequence of str
        Its needed steps whose omission the model would not notice. A pass does not cover them.
    """

    start: int
    end: int
    start_time: float
    end_time: float
    variant: str | None
    complete: bool
    verdict: Verdict
    reasons: Sequence[str] = ()
    deviations: Sequence[Deviation] = ()
    unchecked: Sequence[str] = ()

    def to_json(self) -> dict[str, Any]:
        """`start` and `end` are seconds, as in every JSON form."""
        return {
            "start": self.start_time,
            "end": self.end_time,
            "start_frame": self.start,
            "end_frame": self.end,
            "variant": self.variant,
            "complete": self.complete,
            "verdict": self.verdict,
            "reasons": list(self.reasons),
            "deviations": [deviation.to_json() for deviation in self.deviations],
            "unchecked": list(self.unchecked),
        }
