"""Recordings that deviate in a known way, made by cutting, splicing and freezing real ones."""

from typing import NamedTuple

import numpy as np

from actparse import Recording, Segment
from actparse.data.segments import BACKGROUND, UNKNOWN


class Case(NamedTuple):
    """A recording, and the deviation that it should be found to have near `frames`."""

    recording: Recording
    kind: str | None = None
    labels: tuple[str, ...] = ()
    frames: tuple[int, int] = (0, 0)

    def is_met_by(self, deviation, slack):
        near = self.frames[0] - slack <= deviation.end and deviation.start <= self.frames[1] + slack
        return near and deviation.kind == self.kind and deviation.label in self.labels


def step_places(recording):
    return [place for place, step in enumerate(recording.labels) if step.label != BACKGROUND]


def cut(recording, place):
    pieces = _pieces(recording)
    label, start, _ = recording.labels[place]
    del pieces[place]
    return Case(_joined(recording, pieces), "skipped", (label,), (start, start))


def repeat(recording, place):
    pieces = _pieces(recording)
    label, start, end = recording.labels[place]
    pieces.insert(place, pieces[place])
    return Case(_joined(recording, pieces), "repeated", (label,), (start, 2 * end - start))


def swap(recording, first, second):
    pieces = _pieces(recording)
    pieces[first], pieces[second] = pieces[second], pieces[first]
    one, other = recording.labels[first], recording.labels[second]
    labels = one.label, other.label
    return Case(_joined(recording, pieces), "swapped", labels, (one.start, other.end))


def intrude(recording, place):
    """Before a step, a copy of it that runs backwards and is moved by each channel's range."""
    pieces = _pieces(recording)
    _, start, end = recording.labels[place]
    reach = np.nanmax(recording.values, axis=0) - np.nanmin(recording.values, axis=0)
    pieces.insert(place, (UNKNOWN, pieces[place][1][::-1] + reach))
    return Case(_joined(recording, pieces), "unknown", (UNKNOWN,), (start, end))


def freeze(recording, place, share, frames):
    """Hold one frame, `share` of the way through a step."""
    pieces = _pieces(recording)
    (label, values), start = pieces[place], recording.labels[place].start
    at = int(share * len(values))
    pieces[place] = label, np.insert(values, [at] * frames, values[at], axis=0)
    return Case(_joined(recording, pieces), "pause", (label,), (start + at, start + at + frames))


def slow(recording, place, factor):
    pieces = _pieces(recording)
    (label, values), start = pieces[place], recording.labels[place].start
    pieces[place] = label, np.repeat(values, factor, axis=0)
    return Case(_joined(recording, pieces), "long", (label,), (start, start + factor * len(values)))


def trim(recording, first, last):
    """From the middle of one step to the middle of another, which is no deviation."""
    pieces = _pieces(recording)[first : last + 1]
    (opening, head), (closing, tail) = pieces[0], pieces[-1]
    pieces[0], pieces[-1] = (opening, head[len(head) // 2 :]), (closing, tail[: len(tail) // 2])
    return Case(_joined(recording, pieces))


def _pieces(recording):
    return [(label, recording.values[start:end]) for label, start, end in recording.labels]


def _joined(recording, pieces):
    ends = np.cumsum([len(values) for _, values in pieces]).tolist()
    labels = list(map(Segment, (label for label, _ in pieces), [0, *ends], ends))
    values = np.concatenate([values for _, values in pieces])
    return Recording(values, recording.channels, recording.rate, labels, recording.name)
