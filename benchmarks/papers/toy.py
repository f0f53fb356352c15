"""SIN section 6: the toy assembly task, in 20 trials that each test on one of each model.

The recordings are the work of Vo and Bobick (2014).
"""

import csv
from collections import defaultdict
from dataclasses import replace

import numpy as np

import actparse as ap
from benchmarks import datasets
from benchmarks.papers.common import arguments, pooled, show
from benchmarks.shared import SHARED

TRIALS = 20
MODELS = ("ModelA", "ModelB", "ModelC")
GAP_SECONDS = 45
HORIZON_SECONDS = 270  # longer than any recording, so that streaming is not told the length
SHARES = np.linspace(0, 1, 11)


def trials(recordings):
    rng = np.random.default_rng(0)
    for _ in range(TRIALS):
        kinds = ([r for r in recordings if built(r) == model] for model in MODELS)
        tests = [kind[rng.integers(len(kind))] for kind in kinds]
        yield [recording for recording in recordings if recording not in tests], tests


def built(recording):
    return "Model" + recording.name.split("_")[-1][0].upper()


def judge(parse, recording):
    """Whether the model is named right, and the mean error (s) and entropy of the true starts."""
    steps = [step for step in recording.labels if step.label != "background"]
    starts = [ap.Timing(parse.start(step.label)) for step in steps]
    errors = [abs(timing.mean - step.start) for timing, step in zip(starts, steps, strict=True)]
    right = max(MODELS, key=parse.happens) == built(recording)
    return 100 * right, np.nanmean(errors) / recording.rate, np.nanmean([s.entropy for s in starts])


def with_gap(recording):
    """Nothing is measured in the middle 45 seconds."""
    values, half = recording.values.copy(), round(GAP_SECONDS * recording.rate / 2)
    values[len(values) // 2 - half : len(values) // 2 + half] = np.nan
    return replace(recording, values=values)


def without_bin(model, recording, bins, number):
    """The detectors of one bin's actions are switched off."""
    starts = model.evidence(recording.values).starts
    starts[:, [bins.get(action) == number for action in model.actions]] = np.nan
    return model.parser.parse(ap.Evidence(model.actions, starts=starts))


def streaming(model, recording):
    """Figure 9: the posterior over past and future, as more of the recording is seen."""
    known = model.evidence(recording.values).starts
    for share in SHARES:
        seen = ap.Evidence(model.actions, starts=known[: round(share * len(known))])
        unseen = round(HORIZON_SECONDS * recording.rate) - len(seen)
        yield judge(model.parser.parse_so_far(seen, unseen), recording)


def draw(curves, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 2.8), layout="constrained")
    titles = "Model named right (%)", "Mean start error (s)", "Entropy of the starts (nats)"
    for axes, title, curve in zip(figure.subplots(1, 3), titles, curves.T, strict=True):
        axes.plot(100 * SHARES, curve, marker="o")
        axes.set(title=title, xlabel="Share of the recording seen (%)", ylim=(0, None))
        axes.grid(alpha=0.3)
    figure.savefig(path, dpi=90)


def main():
    given = arguments(__doc__, plot=True)
    recordings = datasets.load("toy_assembly").recordings
    grammar = ap.Grammar.read(SHARED / "data/toy_assembly.grammar")
    with (SHARED / "data/toy_assembly.bins.csv").open() as file:
        bins = {row["action"]: row["bin"] for row in csv.DictReader(file)}

    found, judged, curves = defaultdict(list), defaultdict(list), []
    for train, tests in trials(recordings):
        options = {} if given.default else {"method": "sin", "shared": bins}
        model = ap.fit(train, grammar, **options)
        for test in tests:
            parses = {"all": model.parse(test), "45 s unobserved": model.parse(with_gap(test))}
            labels = {case: parse.spans for case, parse in parses.items()}
            if not given.default:
                parses["bin 3 unobserved"] = without_bin(model, test, bins, "3")
                labels["bin 3 unobserved"] = parses["bin 3 unobserved"].labels()
                curves.append(list(streaming(model, test)))
            for case, parse in parses.items():
                found[case].append((test, labels[case]))
                judged[case].append(judge(parse, test))

    rows = []
    for case, pairs in found.items():
        right, error, _ = np.mean(judged[case], axis=0)
        rows.append([case, pooled(pairs).accuracy, right, f"{error:.2f}"])
    show(["Observed", "Frame accuracy", "Model right", "Start error (s)"], rows)
    if curves:
        means = np.mean(curves, axis=0)
        rows = [[f"{share:.0%}", *point] for share, point in zip(SHARES, means, strict=True)]
        show(["Seen", "Model right", "Start error (s)", "Entropy"], rows)
        if given.plot:
            draw(means, given.plot)


if __name__ == "__main__":
    main()
