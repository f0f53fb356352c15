"""Other models' outputs before and after `fit` and `parse`, holding out one split at a time.

python -m benchmarks.cleaning [NAME...] [--stages STAGE...]
"""

import argparse

import numpy as np

import actparse as ap
from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.evaluation.metrics import compare, pool
from benchmarks import datasets, fitted

NAMES = (*datasets.PREDICTED, "tcn_scores/50salads/svm")
STAGES = ("input", "from_grammar", "from_labels", "fit")


def top_labels(recording):
    return np.array(recording.channels)[recording.values.argmax(axis=1)].tolist()


def without_labels(train):
    """What a user could write down unaided: any order of the actions, and their rough lengths."""
    lengths = {}
    for label, start, end in (step for recording in train for step in recording.labels):
        lengths.setdefault(label, []).append((end - start) / (train[0].rate or 1))
    lengths = {label: seen for label, seen in lengths.items() if label not in (BACKGROUND, UNKNOWN)}
    choice = " | ".join(f'"{action}"' for action in lengths)
    rough = {action: 2 ** round(np.log2(np.median(seen))) for action, seen in lengths.items()}
    grammar = ap.Grammar.from_text(f"Task -> ({choice})+")
    return ap.from_grammar(grammar, rough, rate=train[0].rate, channels=train[0].channels)


def from_labels(train):
    labels = [recording.labels for recording in train]
    return ap.from_labels(labels, rate=train[0].rate, channels=train[0].channels)


def models(name, stage):
    """Each split's model, or None for the input, and its test recordings."""
    if stage == "fit":
        return ((model, test) for model, _, test in fitted.folds(name))
    make = {"from_grammar": without_labels, "from_labels": from_labels}.get(stage)
    return ((make and make(train), test) for train, test in datasets.load(name).folds())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES)
    parser.add_argument("--stages", nargs="+", default=STAGES, choices=STAGES)
    arguments = parser.parse_args()
    print(f"{'':41} accuracy   edit  F1@10  F1@50")
    for name in arguments.names:
        for stage in arguments.stages:
            rows = [
                compare(
                    recording.labels,
                    model.parse(recording).spans if model else top_labels(recording),
                )
                for model, test in models(name, stage)
                for recording in test
            ]
            total = pool(rows)
            figures = total.accuracy, total.edit, total.f1(10), total.f1(50)
            print(f"{name:30} {stage:12}", *(f"{figure:6.1f}" for figure in figures), flush=True)


if __name__ == "__main__":
    main()
