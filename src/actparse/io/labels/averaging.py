"""The mean of two people's labels for one recording."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import zip_longest

from actparse.data.segments import BACKGROUND
from actparse.errors import DataError
from actparse.io.labels.intervals import Interval
from actparse.io.labels.labelling import Labelling
from actparse.io.labels.units import in_seconds, with_frame_numbers
from actparse.io.options import ReadOptions


def average(first: Labelling, second: Labelling) -> Labelling:
    """The mean start and end of each step, for two labellings that agree on the steps' order.

    Parameters
    ----------
    first, second : Labelling
        As `read_labels` gives them. Background is passed over.

    Returns
    -------
    Labelling
        In their common unit, or else in seconds. Frames are rounded down.

    Raises
    ------
    DataError
        If the steps differ, or one counts frames at an unknown rate and the other seconds.
    """
    first, second = map(with_frame_numbers, (first, second))
    if first.unit != second.unit:
        first, second = (in_seconds(one, ReadOptions()) for one in (first, second))
    if first.unit != second.unit:
        raise DataError(
            f"{first.source} is in {first.unit} and {second.source} in {second.unit}. Give --rate."
        )
    steps = ([i for i in one.intervals if i.label != BACKGROUND] for one in (first, second))
    means = []
    for number, (one, other) in enumerate(zip_longest(*steps), start=1):
        if one is None or other is None or one.label != other.label:
            shown = [f"{i.label!r} ({i.place})" if i else "absent" for i in (one, other)]
            raise DataError(
                f"Step {number} is {shown[0]} in {first.source}, but {shown[1]} in "
                f"{second.source}. Only the same steps in the same order can be averaged."
            )
        sums = one.start + other.start, one.end + other.end
        start, end = (total // 2 if first.unit == "frames" else total / 2 for total in sums)
        means.append(Interval(one.label, start, end, one.place))
    if first.length and first.length == second.length and first.unit == "frames":
        last = means[-1].end if means else 0
        means += [Interval(BACKGROUND, last, first.length)] * (last < first.length)
    clock, needs_rate = first.clock or second.clock, first.needs_rate or second.needs_rate
    return Labelling(first.source, first.kind, means, first.unit, clock, needs_rate=needs_rate)


def average_by_name(
    firsts: Mapping[str, Labelling], seconds: Mapping[str, Labelling], options: ReadOptions
) -> dict[str, Labelling]:
    """The mean of each recording's two labellings."""
    if len(firsts) == len(seconds) == 1:
        seconds = dict(zip(firsts, seconds.values(), strict=True))
    for name in sorted(firsts.keys() ^ seconds.keys()):
        raise DataError(f"Only one of the two sets of labels has the recording {name!r}.")
    means = {}
    for name, first in firsts.items():
        pair = [first, seconds[name]]
        if first.unit != seconds[name].unit:
            pair = [in_seconds(one, options) for one in pair]
        means[name] = average(*pair)
    return means
