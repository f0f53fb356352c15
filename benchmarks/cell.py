"""What hard events and a slower sensor do to live accuracy, on labels as first given.

Run as `python -m benchmarks.cell`. Events are cross-validated on the toy assembly recordings: every
third step sends one, a little after it starts or in its middle.
"""

import numpy as np

import actparse as ap
from actparse import simulate
from actparse.data.segments import BACKGROUND
from benchmarks import fitted

# When in its step an event happens.
EVENTS = {"a tenth into the step": 0.1, "in its middle": 0.5}


def errors(model, recording, share=None):
    """Wrong frames as first given, and in the steps as they stand at the end."""
    steps = [step for step in recording.labels if step.label != BACKGROUND][2::3]
    moments = {} if share is None else {int(a + share * (b - a)): label for label, a, b in steps}
    tracker, given = model.track(), []
    for frame, values in enumerate(recording.values):
        state = tracker.update(values)
        if frame in moments:
            state = tracker.observe(moments[frame])
        given.append(state.action)
    revised = [label for label, start, end in state.segments for _ in range(start, end)]
    return [np.sum(np.array(labels) != recording.frame_labels()) for labels in (given, revised)]


def two_hands(model, recording, every):
    """The accuracy when each hand has its own messages, and the right one comes less often."""
    tracker, given = model.track(), []
    for frame, values in enumerate(recording.values):
        named = list(zip(recording.channels, values, strict=True))
        if every and frame % every == 0:
            tracker.update(dict(named[2:]), frame / recording.rate)
        given.append(tracker.update(dict(named[:2] if every else named), frame / recording.rate))
    return np.mean(np.array([state.action for state in given]) == recording.frame_labels())


def main():
    tests = [(model, one) for model, _, test in fitted.folds("toy_assembly") for one in test]
    frames, plain = sum(len(one) for _, one in tests), None
    for name, share in {"no events": None, **EVENTS}.items():
        wrong = np.sum([errors(*test, share) for test in tests], axis=0) / frames
        plain = wrong if plain is None else plain
        shares = wrong / plain
        print(
            f"{name:24} first given {wrong[0]:.1%} ({shares[0]:.2f}), "
            f"revised {wrong[1]:.1%} ({shares[1]:.2f})",
            flush=True,
        )
    model = ap.fit(simulate.assembly(6), simulate.grammar())
    for name, every in (("one stream", 0), ("30 and 10 Hz", 3)):
        found = [two_hands(model, one, every) for one in simulate.assembly(6, seed=100)]
        print(f"simulated, {name}: {np.mean(found):.1%}")


if __name__ == "__main__":
    main()
