"""Our trees and networks against scikit-learn's, on the same features and one core.

python -m benchmarks.classifiers [NAME...]

Each learns the phases of one real fold's training rows, without a fifth of them, and is tested on
that fifth.
"""

import sys
import time
import warnings

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from actparse.data.segments import BACKGROUND
from actparse.detectors.classifiers.forest import vote
from actparse.detectors.classifiers.network import as_inputs, predict
from actparse.training.classifiers.forest import grow_forest
from actparse.training.classifiers.network import train_network
from actparse.training.folds import assign_folds
from actparse.training.settings import ForestSettings, Settings
from actparse.training.training_set import TrainingSet
from actparse.training.windows import around
from benchmarks import datasets

SETTINGS = Settings()
TREES = ForestSettings(trees=10, leaf_rows=5)
NETWORK = SETTINGS.classifiers.network


def our_trees(codes, classes, count):
    rng = np.random.default_rng(0)
    columns = rng.permutation(codes.shape[1])
    shuffled = codes.take(columns, axis=1)
    forest = grow_forest(shuffled, classes, np.arange(len(codes)), columns, rng, TREES)

    def classify(rows):
        votes = np.zeros((len(rows), count), np.float32)
        vote(forest, rows, votes, 0)
        return votes.argmax(axis=1)

    return classify


def their_trees(codes, classes, count):
    options = {"min_samples_leaf": TREES.leaf_rows, "max_features": TREES.candidates}
    return ExtraTreesClassifier(TREES.trees, random_state=0, **options).fit(codes, classes).predict


def our_network(codes, classes, count):
    columns, rng = np.arange(codes.shape[1]), np.random.default_rng(0)
    network = train_network(codes, classes[None], [slice(0, count)], columns, rng, NETWORK)
    network = network.astype(np.float32)

    def classify(rows):
        chances = np.zeros((len(rows), count), np.float32)
        predict(network, 0, rows, chances)
        return chances.argmax(axis=1)

    return classify


def their_network(codes, classes, count):
    epochs = max(min(NETWORK.epochs, NETWORK.most_updates * NETWORK.batch // len(codes)), 1)
    options = {"batch_size": NETWORK.batch, "learning_rate_init": NETWORK.learning_rate}
    network = MLPClassifier((NETWORK.hidden,), max_iter=epochs, random_state=0, **options)
    with warnings.catch_warnings(action="ignore"):
        network.fit(as_inputs(codes), classes)
    return lambda rows: network.predict(as_inputs(rows))


def measure(train, codes, classes, held, count):
    """CPU seconds to learn, and the accuracy on the `held` rows."""
    train(codes[:200], classes[:200], count)(codes[:1])
    began = time.process_time()
    classify = train(codes[~held], classes[~held], count)
    return time.process_time() - began, 100 * np.mean(classify(codes[held]) == classes[held])


def main(names):
    for name in names:
        recordings = next(datasets.load(name).folds())[0]
        labels = {step.label for each in recordings for step in each.labels}
        folds = assign_folds([each.labels for each in recordings], SETTINGS.sampling.folds)
        actions = (*sorted(labels - {BACKGROUND}), BACKGROUND)
        data = TrainingSet(recordings, folds, actions, SETTINGS)
        known = data.rows.targets[0] >= 0
        codes = data.features(data.pipeline(around(data.unit)))[known]
        few = np.random.default_rng(0).permutation(codes.shape[1])[: NETWORK.inputs]
        problem = data.rows.targets[0][known], data.rows.folds[known] == 0, data.heads[0].stop
        for kind, inputs, pair in (
            ("trees", codes, (our_trees, their_trees)),
            ("network", codes.take(few, axis=1), (our_network, their_network)),
        ):
            with threadpool_limits(1):
                (ours, right), (theirs, their_right) = (measure(f, inputs, *problem) for f in pair)
            print(
                f"{name:14} {kind:8} {theirs / ours:5.1f} times as fast, "
                f"accuracy {right:.1f} against {their_right:.1f}"
            )


if __name__ == "__main__":
    main(sys.argv[1:] or ["toy_assembly", "utkinect", "arm_gestures"])
