"""Each method's CPU time, against the recordings' running time and at ten times the frames."""

import time
from dataclasses import replace

import numpy as np

import actparse as ap
from benchmarks import datasets
from benchmarks.papers.common import show


def cpu_seconds(function, *arguments, **options):
    began = time.process_time()
    result = function(*arguments, **options)
    return time.process_time() - began, result


def parse(model, recording):
    return model.parse(recording).segments


def track(model, recording):
    tracker = model.track()
    for frame in recording.values:
        tracker.update(frame)


def main():
    rows = []
    for name in ("utkinect_fosapt", "toy_assembly", "arm_gestures"):
        *train, test = datasets.load(name).recordings
        tenfold = replace(test, values=np.tile(test.values, (10, 1)), labels=None)
        for method in ("sin", "fosapt", "cpd", "tsc"):
            fitting, model = cpu_seconds(ap.fit, train, method=method)
            parse(model, test), track(model, replace(test, values=test.values[:99], labels=None))
            offline, live = (cpu_seconds(job, model, test)[0] for job in (parse, track))
            try:
                growth = cpu_seconds(parse, model, tenfold)[0] / offline
            except ap.NoParseError:
                growth = "no parse"
            speeds = (round(len(test) / test.rate / seconds) for seconds in (offline, live))
            rows.append([name, method, fitting, *speeds, growth])
    show(["Data", "Method", "Fit (s)", "Parse (x real time)", "Track (x)", "Tenfold (x)"], rows)


if __name__ == "__main__":
    main()
