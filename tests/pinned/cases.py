"""The models and recordings whose results are pinned, built through public names only."""

from dataclasses import replace
from pathlib import Path

import numpy as np

import actparse as ap
from actparse import io
from tests.pinned import results

FOLDER = Path(__file__).parent / "version1"
FITS_FILE = Path(__file__).parent / "fits.json"
RATE = 10.0
ORDERLY = ["plate", "feet", "stem", "cable", "switch", "socket", "shade", "screws", "sticker"]
PERFORMANCES = ("orderly", "skip", "swap", "pause", "dropout", "another_rate", "two_cycles")


class NearestMean:
    """A user's own detector, as in the manual."""

    def fit(self, recordings, actions):
        values = np.concatenate([each.values for each in recordings])
        labels = np.concatenate([each.frame_labels() for each in recordings])
        parts = [values[labels == action] if action in labels else values for action in actions]
        self.means = np.array([np.nanmean(part, axis=0) for part in parts])

    def scores(self, values):
        return -np.nansum((values[:, None] - self.means) ** 2, axis=2) / 100


def thinned(recording, every):
    """`recording` with one frame kept in `every`."""
    labels = list(recording.frame_labels())[::every]
    values = recording.values[::every]
    return ap.Recording(values, recording.channels, recording.rate / every, labels, recording.name)


def as_logits(recording):
    """What a noisy network would make of `recording`, with a gap where both hands are lost."""
    classes = [*ap.simulate.grammar().actions, "background"]
    truth = np.equal.outer(recording.frame_labels(), classes)
    logits = 2 * truth + np.random.default_rng(len(truth)).normal(size=truth.shape)
    logits[np.isnan(recording.values).all(axis=1)] = np.nan
    return ap.Recording(logits.round(1), classes, recording.rate, recording.labels, recording.name)


def demonstrations(count, every=3):
    return [thinned(one, every) for one in ap.simulate.assembly(count, seed=1)]


def performance(name):
    """The simulated recording of one of `PERFORMANCES`."""
    steps = {
        "skip": [step for step in ORDERLY if step != "switch"],
        "swap": [*ORDERLY[:5], "shade", "socket", *ORDERLY[7:]],
        "pause": [*ORDERLY[:4], ("background", 12), *ORDERLY[4:]],
        "two_cycles": [*ORDERLY, "background", *ORDERLY[:5], "reflector", "lens", *ORDERLY[7:]],
    }.get(name, ORDERLY)
    whole = ap.simulate.perform(steps, seed=PERFORMANCES.index(name), name=name)
    recording = thinned(whole, 2 if name == "another_rate" else 3)
    values = recording.values.copy()
    if name == "dropout":
        values[130:190] = np.nan
    if name == "pause":  # The tracking also freezes in the middle of a step.
        values[70:95] = values[70]
    return replace(recording, values=values)


def own_detector():
    """The object that the model `own_detector` was fitted with."""
    detector, recordings = NearestMean(), demonstrations(2, every=10)
    actions = {label for one in recordings for label in one.frame_labels()} - {"background"}
    detector.fit(recordings, [*sorted(actions), "background"])
    return detector


def _from_grammar():
    grammar = ap.simulate.grammar()
    channels = [*grammar.actions, "background"]
    return ap.from_grammar(grammar, dict.fromkeys(grammar.actions, 3), rate=RATE, channels=channels)


def _sin(**options):
    return ap.fit(demonstrations(5), ap.simulate.grammar(), method="sin", **options)


FITS = {
    "default": lambda: ap.fit(demonstrations(3), ap.simulate.grammar()),
    "default_induced": lambda: ap.fit(demonstrations(2, every=6)),
    "own_detector": lambda: ap.fit(demonstrations(2, every=10), detector=NearestMean()),
    "scores": lambda: ap.fit([*map(as_logits, demonstrations(4))], detector="scores"),
    "from_grammar": _from_grammar,
    "sin_events": lambda: _sin(evidence="events"),
    "sin_words": lambda: _sin(evidence="words", words=20),
    "sin_boundaries": lambda: _sin(evidence="boundaries"),
    "fosapt": lambda: ap.fit(demonstrations(5), method="fosapt"),
    "cpd": lambda: ap.fit(demonstrations(5), method="cpd"),
    "tsc": lambda: ap.fit(demonstrations(5), method="tsc"),
}
READS_LOGITS = ("scores", "from_grammar")
WITHOUT_POSTERIOR = ("fosapt", "cpd", "tsc")
# By method: the data set, and how many of its recordings to learn from.
REAL_FITS = {
    "default": ("utkinect", 4),
    "sin": ("toy_assembly", 6),
    "fosapt": ("utkinect_fosapt", 6),
    "cpd": ("utkinect_fosapt", 6),
    "tsc": ("utkinect_fosapt", 6),
}


def saved_model(name, folder=FOLDER):
    """The model of `FITS[name]`, from the file that release 0.1.0 wrote."""
    given = {"detector": own_detector()} if name == "own_detector" else {}
    return ap.load(folder / f"{name}.actparse", **given)


def recording_for(model_name, performance_name):
    recording = performance(performance_name)
    return as_logits(recording) if model_name in READS_LOGITS else recording


def parse_account(model, name, performance_name):
    recording = recording_for(name, performance_name)
    return results.parsed(model, recording, queries=name not in WITHOUT_POSTERIOR)


def live_account(model, name, performance_name):
    recording = recording_for(name, performance_name)
    return results.tracked(model, recording, forecasts=name not in WITHOUT_POSTERIOR)


def simulated_account(name):
    """A new fit on simulated recordings, and what it says about a performance with a skip."""
    model = FITS[name]()
    return {"parse": parse_account(model, name, "skip"), "live": live_account(model, name, "skip")}


def real_fold(shared, name):
    """The training and test recordings of a public data set, with its first group held out."""
    recordings = ap.read_recordings(shared / "data" / name)
    groups = io.read_groups(shared / "data" / f"{name}.groups.csv")
    held_out = groups[recordings[0].name]
    return (
        [one for one in recordings if groups[one.name] != held_out],
        [one for one in recordings if groups[one.name] == held_out],
    )


def real_account(shared, method):
    """A fit on a few real recordings, and what it says about another."""
    name, count = REAL_FITS[method]
    train, tests = real_fold(shared, name)
    model = ap.fit(train[:: len(train) // count][:count], method=method)
    return {
        "parse": results.parsed(model, tests[0], queries=False),
        "live": results.tracked(model, tests[0], forecasts=False),
    }
