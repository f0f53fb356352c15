"""What every label format is read into: intervals, and whose they are."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from actparse.data.segments import Segment
from actparse.io.labels.grid import own_grid
from actparse.io.labels.intervals import IntervalSet
from actparse.io.labels.placing import place
from actparse.io.options import ReadOptions


@dataclass(frozen=True, kw_only=True)
class Labelling(IntervalSet):
    """One set of labels for one recording, as its file gives them.

    Attributes
    ----------
    source : str
        The file.
    kind : str
        Its format, such as ``"ELAN"``.
    intervals : sequence of Interval
        Ordered by start. They may overlap.
    unit : {"seconds", "frames", "stamps"}
        What the intervals count. ``"stamps"`` is the unit of the signal's time column.
    clock : Clock or None
        The link between frames and seconds, if the file has one.
    length : int or None
        The number of frames, if the file labels each of them.
    first_frame : int or None
        The number that such a file gives its first frame, if it numbers them.
    needs_rate : bool
        Whether the frames are those of an annotation tool, at a rate that the file omits.
    keys : mapping of str to str
        Its ``"observation"``, ``"subject"`` and ``"tier"``, as far as the file has them.
    key_columns : mapping of str to str
        The header of the column that each key comes from, in a table.
    aliases : sequence of str
        Other names of the recording than its observation's, such as that of its video.
    problems : sequence of str
        A message for each part of the file that could not be read.
    remarks : sequence of str
        A message for each kind of thing that was left out.
    """

    keys: Mapping[str, str] = field(default_factory=dict)
    key_columns: Mapping[str, str] = field(default_factory=dict)
    aliases: Sequence[str] = ()
    remarks: Sequence[str] = ()

    def segments(self, **options: Any) -> list[Segment]:
        """The labels in frames, with no signal.

        Parameters
        ----------
        **options
            Reading options, of which `rate`, `label_rate`, `label_offset` and `overlap` matter.
            With no rate anywhere, labels in seconds get frames of 0.01 s.

        Returns
        -------
        list of Segment
            From frame 0 to the last label, with background in the gaps.

        Raises
        ------
        DataError
            If labels overlap, and `overlap` does not say which wins.
        """
        chosen, alone = ReadOptions.of(options), replace(self, needs_rate=False)
        return place(alone, own_grid([alone], chosen), chosen).checked()
