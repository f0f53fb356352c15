"""Whether the default model says what happened, or that it cannot tell.

python -m benchmarks.trust [changes] [live] [dropout] [slow] [few] [cooking] [--sets NAME...]
"""

import argparse
import logging

import numpy as np

import actparse as ap
from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.evaluation.metrics import calibration_error
from benchmarks import datasets, fitted
from benchmarks.changes import MILD, SEVERE

SURE = 0.9


def outcome(model, recording):
    """Percentages of frames: right, `?`, and wrong at a confidence of `SURE`. Then the steps."""
    parse, truth = model.parse(recording), np.array(recording.frame_labels())
    labels = np.array(parse.frame_labels())
    right, unknown = labels == truth, labels == UNKNOWN
    sure = np.repeat(
        [x.confidence >= SURE for x in parse.segments], [b - a for _, a, b in parse.spans]
    )
    steps = [
        (step.confidence, right[step.start : step.end].mean() > 0.5)
        for step in parse.segments
        if step.label not in (BACKGROUND, UNKNOWN)
    ]
    return [100 * each.mean() for each in (right, unknown, sure & ~right & ~unknown)], steps


def changes(names):
    for name in names:
        cases = [(model, each) for model, _, test in fitted.folds(name) for each in test]
        lengths, pooled, clean = [len(each) for _, each in cases], [], None
        print(f"{name:20} accuracy  loss  worst recording's      ?  sure and wrong")
        for title, change in {"none": lambda each: each, **MILD, **SEVERE}.items():
            shares, steps = zip(
                *(outcome(model, change(each)) for model, each in cases), strict=True
            )
            pooled += [step for each in steps for step in each]
            right, unknown, wrong = np.average(shares, axis=0, weights=lengths)
            clean = np.array(shares)[:, 0] if clean is None else clean
            loss, worst = (
                np.average(clean, weights=lengths) - right,
                max(clean - np.array(shares)[:, 0]),
            )
            print(
                f"  {title:20}{right:7.1f}{loss:6.1f}{worst:19.1f}{unknown:7.1f}{wrong:16.1f}",
                flush=True,
            )
        confidences, rights = map(np.array, zip(*pooled, strict=True))
        error = calibration_error(confidences, rights)
        print(f"  calibration error of {len(pooled)} steps: {error:.3f}")


def tracked(model, values):
    tracker = model.track()
    return [tracker.update(frame) for frame in values]


def live(names):
    for name in names:
        right, sent, withdrawn, unfamiliar, steps, announced = [], 0, 0, [], 0, 0
        for model, _, test in fitted.folds(name):
            for recording in test:
                states = tracked(model, recording.values)
                right += np.equal(
                    [each.action for each in states], recording.frame_labels()
                ).tolist()
                unfamiliar += [each.signal == "unfamiliar" for each in states]
                sent += sum(len(each.deviations) for each in states)
                withdrawn += sum(len(each.withdrawn) for each in states)
                steps += sum(step.label != BACKGROUND for step in recording.labels)
                starts = [e for each in states for e in each.events if e.kind == "start"]
                announced += sum(
                    any(e.label == label and abs(e.frame - start) < end - start for e in starts)
                    for label, start, end in recording.labels
                )
        print(
            f"{name}, live: accuracy {100 * np.mean(right):.1f}, "
            f"unfamiliar {np.mean(unfamiliar):.1%}; "
            f"{sent} deviations sent in {steps} steps, {withdrawn} of them withdrawn; "
            f"{announced} steps had their start event"
        )


def dropout(_):
    model, invented = ap.fit(ap.simulate.assembly(6)), []
    for seed in range(1, 11):
        first, second = ap.simulate.assembly(2, seed=seed)
        gap = np.full((round(60 * first.rate), len(first.channels)), np.nan)
        states = tracked(model, np.concatenate([first.values, gap, second.values]))
        starts = [event for state in states for event in state.events if event.kind == "start"]
        invented.append(sum(len(first) <= event.frame < len(first) + len(gap) for event in starts))
    print(f"Starts inside a 60 s dropout between two simulated cycles, in ten runs: {invented}")


def slow(_):
    """How often a start is sent in the middle of a slow step, for each step of ten builds."""
    builds = ap.simulate.assembly(10, seed=1)
    for examples in (6, 12):
        model = ap.fit(ap.simulate.assembly(examples))
        for seconds in (10, 20):
            ahead, right = [], []
            for seed, build in enumerate(builds):
                steps = [step.label for step in build.labels[1:-1]]
                for place, label in enumerate(steps):
                    done = [*steps[:place], (label, seconds), *steps[place + 1 :]]
                    recording = ap.simulate.perform(done, seed=seed)
                    _, start, end = recording.labels[place + 1]
                    later = tracked(model, recording.values[:end])[start + 60 :]
                    sent = [e.frame for each in later for e in each.events if e.kind == "start"]
                    ahead.append(max(sent, default=0) > start + 30)
                    right += [each.action == label for each in later]
            print(
                f"From {examples} recordings, steps of {seconds} s: a false start in {sum(ahead)} "
                f"of {len(ahead)}, and the right action in {np.mean(right):.0%} of the later frames"
            )


def few(_):
    train, test = next(datasets.load("s2").folds())
    for count in (2, 3, 6):
        model = ap.fit(
            [train[place] for place in np.linspace(0, len(train) - 1, count).astype(int)]
        )
        shares = np.mean([outcome(model, each)[0] for each in test], axis=0)
        confidence = np.mean([model.parse(each).frame_confidence().mean() for each in test])
        print(
            f"s2 from {count} recordings: accuracy {shares[0]:.1f}, "
            f"mean confidence {confidence:.2f}, "
            f"sure and wrong {shares[2]:.1f}, held-out accuracy {model.held_out.offline}"
        )


def cooking(_):
    """Steps that were really left out, against those that are absent from the parse."""
    for name in datasets.COOKING:
        counts, right = np.zeros(3), []
        for model, _, test in fitted.folds(name):
            for recording in test:
                parse = model.parse(recording)
                left_out, absent = (
                    set(model.actions) - {step.label for step in each} - {BACKGROUND}
                    for each in (recording.labels, parse.spans)
                )
                counts += len(left_out & absent), len(left_out), len(absent)
                right += np.equal(parse.frame_labels(), recording.frame_labels()).tolist()
        score = 200 * counts[0] / counts[1:].sum()
        print(
            f"{name}: accuracy {100 * np.mean(right):.1f} of {len(right)} frames, "
            f"F1 {score:.1f} from {counts}"
        )


def main():
    parts = {each.__name__: each for each in (changes, live, dropout, slow, few, cooking)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--sets", nargs="+", default=["s2", "arm_gestures"])
    options = parser.parse_args()
    logging.getLogger("actparse").setLevel(logging.ERROR)
    for part in options.parts or parts:
        parts[part](options.sets)


if __name__ == "__main__":
    main()
