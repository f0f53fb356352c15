"""Track the true labels of the first 30% of a video, then forecast the next 10 to 50%.

python -m benchmarks.anticipation [50salads] [breakfast]

The score is frame accuracy, averaged over classes within a split, then over splits. No forecast is
told how long the video is, or that it has seen 30% of it.
"""

import argparse
from dataclasses import replace

import numpy as np

import actparse as ap
from actparse.data.segments import to_segments
from actparse.detectors.weights import ScoreWeights
from actparse.training.targets import frame_actions
from benchmarks import datasets

SEEN, HORIZONS = 0.3, (0.1, 0.2, 0.3, 0.5)
RATE = 2.0  # of the model, in frames per second
# Powers of a class's rarity, and the training videos on which one of them is chosen.
POWERS, MOST_TRIALS = (0, 0.5, 1), 200


def thinned(truth, rate):
    return truth[np.arange(0, len(truth), rate / RATE).astype(int)]


def learn(truths, actions):
    labels = [to_segments(np.array(actions)[truth]) for truth in truths]
    model = ap.from_labels(labels, rate=RATE, channels=actions)
    # These labels are true, so a single frame of one settles the matter.
    model.live_detector = replace(model.live_detector, weights=ScoreWeights(frames=4.0))
    return model


def forecast(model, seen, frames):
    """(frames, channels): the chance of each label, after tracking the labels `seen`."""
    tracker = model.track()
    for values in np.eye(len(model.channels))[seen]:
        tracker.update(values)
    chances = np.pad(tracker.forecast().frame_probabilities(frames), ((0, 0), (0, 1)))
    places = {action: place for place, action in enumerate(model.actions)}
    return chances[:, [places.get(label, -1) for label in model.channels]]


def window(truth, share):
    seen = int(SEEN * len(truth))
    return truth[seen : seen + int(share * len(truth))]


def mean_over_classes(truths, guesses, share):
    wanted = [window(truth, share) for truth in truths]
    given = np.concatenate(
        [guess[: len(each)] for each, guess in zip(wanted, guesses, strict=True)]
    )
    counts = np.bincount(joined := np.concatenate(wanted))
    return 100 * np.mean(np.bincount(joined, joined == given)[counts > 0] / counts[counts > 0])


def scores(truths, guesses):
    return [mean_over_classes(truths, guesses, share) for share in HORIZONS]


def split_guesses(train, test, actions, rate):
    """Each method's labels for the frames after those seen, in each test video."""
    model = learn([thinned(truth, rate) for truth in train], actions)
    # A mean over classes counts a frame by the inverse of its class's share of the scored frames.
    scored = np.concatenate([window(truth, share) for truth in train for share in HORIZONS])
    counts = np.bincount(scored, minlength=len(actions))
    worth = (counts > 0) / (counts + 0.02 * counts.mean())
    steps = (np.arange(max(map(len, train))) * RATE / rate).astype(int)

    def forecasts(truths):
        seen = (thinned(truth[: int(SEEN * len(truth))], rate) for truth in truths)
        return [forecast(model, labels, steps[-1] + 1) for labels in seen]

    def guess(chances, power):
        return [(each * worth**power).argmax(axis=1)[steps] for each in chances]

    trial = train[:: len(train) // MOST_TRIALS + 1]
    tried, chances = forecasts(trial), forecasts(test)
    power = max(POWERS, key=lambda power: np.mean(scores(trial, guess(tried, power))))
    return {
        "the step goes on": [np.full(len(steps), y[int(SEEN * len(y)) - 1]) for y in test],
        "likeliest label": guess(chances, 0),
        "weighted by rarity": guess(chances, power),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["50salads", "breakfast"])
    print(f"{'':30}", *(f"{share:6.0%}" for share in HORIZONS), "  mean")
    for name in parser.parse_args().names:
        labels, groups = datasets.labels(name)
        actions = sorted({step.label for each in labels.values() for step in each})
        truths = {video: frame_actions(each, actions) for video, each in labels.items()}
        results = {}
        for group in sorted(set(groups.values())):
            train = [truth for video, truth in truths.items() if groups[video] != group]
            test = [truth for video, truth in truths.items() if groups[video] == group]
            for method, guesses in split_guesses(
                train, test, actions, datasets.RATES[name]
            ).items():
                results.setdefault(method, []).append(scores(test, guesses))
        for method, rows in results.items():
            figures = (*np.mean(rows, axis=0), np.mean(rows))
            print(f"{name:10} {method:19}", *(f"{figure:6.1f}" for figure in figures), flush=True)


if __name__ == "__main__":
    main()
