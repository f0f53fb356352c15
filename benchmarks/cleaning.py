"""Other models' outputs before and after `fit` and `parse`, holding out one split at a time.

python -m benchmarks.cleaning [NAME...]
"""

import argparse

import numpy as np

import actparse as ap
from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.evaluation.metrics import compare, pool
from benchmarks import datasets, fitted

NAMES = (*datasets.PREDICTED, "tcn_scores/50salads/svm")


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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES)
    print(f"{'':40} accuracy   edit  F1@10  F1@50")
    for name in parser.parse_args().names:
        counts = {"input": [], "no labels": [], "fitted": []}
        for model, train, test in fitted.folds(name):
            unaided = without_labels(train)
            for recording in test:
                found = top_labels(recording), unaided.parse(recording).spans
                for rows, steps in zip(
                    counts.values(), (*found, model.parse(recording).spans), strict=True
                ):
                    rows.append(compare(recording.labels, steps))
        for stage, rows in counts.items():
            total = pool(rows)
            figures = total.accuracy, total.edit, total.f1(10), total.f1(50)
            print(f"{name:30} {stage:11}", *(f"{figure:6.1f}" for figure in figures), flush=True)


if __name__ == "__main__":
    main()
