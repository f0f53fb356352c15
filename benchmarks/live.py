"""Live tracking on toy_assembly with its grammar: speed, flatness and forecast coverage.

python -m benchmarks.live [--frames 1000000]
"""

import argparse
import itertools
import resource
import time

import numpy as np

from actparse.data.segments import BACKGROUND
from benchmarks import fitted
from benchmarks.measure import one_core, seconds


def long_stream(model, recordings, frames):
    """Microseconds per update and peak megabytes, after each tenth of the stream."""
    tracker = model.track()
    stream = itertools.cycle(np.concatenate([recording.values for recording in recordings]))
    for _ in range(10):
        began = time.perf_counter()
        for frame in itertools.islice(stream, frames // 10):
            tracker.update(frame)
        cost = (time.perf_counter() - began) / (frames // 10) * 1e6
        yield cost, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def forecast_and_offline_seconds(model, recording):
    """The starts of all actions: forecast at ten moments, and by offline inference."""
    tracker, times = model.track(), []
    actions = [action for action in model.actions if action != BACKGROUND]

    def all_starts(result):
        return [result.start(action) for action in actions]

    for part in np.array_split(recording.values, 10):
        for frame in part:
            tracker.update(frame)
        times.append(seconds(lambda: all_starts(tracker.forecast()), 3))
    return np.mean(times), seconds(lambda: all_starts(model.parse(recording)), 3)


def next_start_is_covered(model, recording, pace):
    """Twice a second during the task: does the 80% interval hold the next step's true start?"""
    steps = [step for step in recording.labels if step.label != BACKGROUND]
    tracker = model.track(pace=pace)
    for seen, frame in enumerate(recording.values[: steps[-1].start], start=1):
        tracker.update(frame)
        if seen % 15 == 0 and seen > steps[0].start:
            step = next(step for step in steps if step.start >= seen)
            timing = tracker.forecast().start_time(step.label)
            yield timing.quantile(0.1) <= step.start - seen <= timing.quantile(0.9)


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--frames", type=int, default=1_000_000)
    folds = list(fitted.folds("toy_assembly", with_grammar=True))
    model, _, test = folds[0]
    with one_core():
        times = np.array([forecast_and_offline_seconds(model, recording) for recording in test])
        forecast, offline = times.mean(axis=0)
        print(f"Forecast {forecast * 1e3:.1f} ms, {offline / forecast:.0f}x offline inference")
        costs, sizes = np.array(list(long_stream(model, test, arguments.parse_args().frames))).T
    print(f"Update {costs.mean():.0f} us, {1e6 / model.rate / costs.mean():.0f}x real time")
    print(f"Last / first tenth: time {costs[-1] / costs[0]:.2f}, memory {sizes[-1] / sizes[0]:.2f}")
    for pace in (True, False):
        covered = [
            hit
            for model, _, test in folds
            for recording in test
            for hit in next_start_is_covered(model, recording, pace)
        ]
        print(f"80% intervals, pace {pace}: {np.mean(covered):.1%} of {len(covered)} covered")


if __name__ == "__main__":
    main()
