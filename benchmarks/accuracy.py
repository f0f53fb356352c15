"""Cross-validated accuracy of the default model on whole recordings.

Run as `python -m benchmarks.accuracy [NAME...]`. Each set also gets two baselines: the detector's
top label with no parsing, and a fixed timetable, which looks at no signal.
"""

import sys

import numpy as np

import actparse as ap
from actparse.data.segments import BACKGROUND
from actparse.evaluation.metrics import compare, pool
from actparse.evaluation.timetable import FixedTimetable
from benchmarks import datasets, fitted

FEW = 6
COLUMNS = ("accuracy", "edit", "f1@50", "segment_accuracy", "missing")


def top_labels(model, recording):
    """The action whose best phase scores highest in each frame."""
    scores = np.asarray(model.detector.scores(recording.values).frames).max(axis=2)
    return [model.actions[place] for place in scores.argmax(axis=1)]


def timetable_labels(train, recording):
    timetable = FixedTimetable.learn([(each.labels, each.clock) for each in train])
    return timetable.label(len(recording), recording.clock)


def print_row(name, counts, columns=COLUMNS, end="\n"):
    metrics = pool(counts).metrics(online=True)
    print(f"  {name:<22}" + "  ".join(f"{key} {metrics[key]:5.1f}" for key in columns), end=end)


def start_errors(recording, spans):
    """Seconds from each true start to the nearest found start of its action, if there is one."""
    for label, start, _ in recording.labels:
        found = [abs(span.start - start) for span in spans if span.label == label]
        if found and label != BACKGROUND:
            yield min(found) / recording.rate


def toy_models(spans):
    """The letters of the wings and tails in a parse of the toy assembly."""
    return {label[5] for label, _, _ in spans if label.startswith(("wing_", "tail_"))}


def report(title, folds, *, baselines=True):
    parses, top, timetable = [], [], []
    for model, train, test in folds:
        for recording in test:
            parses.append((recording, model.parse(recording).spans))
            if baselines:
                top.append(compare(recording.labels, top_labels(model, recording)))
                timetable.append(compare(recording.labels, timetable_labels(train, recording)))
    print(title)
    print_row("parse", [compare(recording.labels, spans) for recording, spans in parses])
    if baselines:
        print_row("detector's top label", top)
        print_row("fixed timetable", timetable)
    if title.startswith("toy_assembly"):
        errors = [error for pair in parses for error in start_errors(*pair)]
        steps = sum(step.label != BACKGROUND for each, _ in parses for step in each.labels)
        named = sum(toy_models(spans) == toy_models(each.labels) for each, spans in parses)
        print(f"  mean start error {np.mean(errors):.2f} s over {len(errors)} of {steps} steps")
        print(f"  models named right: {named} of {len(parses)}")
    sys.stdout.flush()


def few_recordings():
    """The toy assembly's folds, each learned from two recordings of each model, drawn at random."""
    rng = np.random.default_rng(0)
    for train, test in datasets.load("toy_assembly").folds():
        chosen = []
        for letter in "abc":
            alike = [each for each in train if toy_models(each.labels) == {letter}]
            chosen += [alike[place] for place in rng.choice(len(alike), FEW // 3, replace=False)]
        yield ap.fit(chosen), chosen, test


def main(names):
    for name in names:
        if name == "few":
            report(f"toy_assembly, {FEW} recordings", few_recordings(), baselines=False)
        elif name == "grammar":
            folds = fitted.folds("toy_assembly", with_grammar=True)
            report("toy_assembly, grammar given", folds, baselines=False)
        else:
            report(name, fitted.folds(name))


if __name__ == "__main__":
    main(sys.argv[1:] or [*datasets.NATIVE, "salads_accel", "grammar", "few"])
