"""Ways in which a sensor or a worker may differ from training. Each takes and gives a recording."""

from dataclasses import replace

import numpy as np

from actparse import Recording
from actparse.features.points import find_vectors


def _values(change):
    return lambda recording: replace(recording, values=change(recording.values.copy(), recording))


def _scaled(factor):
    return _values(lambda values, _: values * factor)


def _offset(deviations):
    return _values(lambda values, _: values + deviations * np.nanstd(values, axis=0))


def _resampled(step, rate=1.0):
    def change(recording):
        kept = np.arange(0, len(recording), step).astype(int)
        labels = np.array(recording.frame_labels())[kept].tolist()
        return Recording(recording.values[kept], recording.channels, recording.rate * rate, labels)

    return change


def _filled(value, seconds):
    def change(values, recording):
        values[len(values) // 2 :][: max(round(seconds * recording.rate), 1)] = value
        return values

    return _values(change)


def _mirrored(values, recording):
    first = find_vectors(recording.channels)[0][:, 0]
    values[:, first] = 2 * np.nanmean(values[:, first], axis=0) - values[:, first]
    return values


def _rotated(values, recording):
    first, second = find_vectors(recording.channels)[0][:, :2].T
    centre = np.nanmean(values, axis=0)
    values -= centre
    values[:, first], values[:, second] = -values[:, second], values[:, first]
    return values + centre


def _noise(values, _):
    spread = np.nanmean(values, axis=0), np.nanstd(values, axis=0)
    return np.random.default_rng(len(values)).normal(*spread, values.shape)


# A parse should hardly notice these.
MILD = {
    "scale 0.92": _scaled(0.92),
    "scale 1.08": _scaled(1.08),
    "offset +0.25": _offset(0.25),
    "offset -0.25": _offset(-0.25),
    "pace 0.8": _resampled(0.8),
    "pace 1.2": _resampled(1.2),
    "third of the rate": _resampled(3, rate=1 / 3),
    "one wild frame": _filled(-9999, 0),
    "3 s of zeros": _filled(0, 3),
}
# After these it may fail, but must not be sure of a wrong label.
SEVERE = {
    "x1000": _scaled(1000),
    "/100": _scaled(0.01),
    "x0.7": _scaled(0.7),
    "mirrored": _values(_mirrored),
    "rotated": _values(_rotated),
    "channels rolled": _values(lambda values, _: np.roll(values, 1, axis=1)),
    "channels reversed": _values(lambda values, _: values[:, ::-1]),
    "negated": _scaled(-1),
    "noise": _values(_noise),
}
