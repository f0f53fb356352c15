"""A simulated assembly task, for trying actparse without recordings of your own.

A worker builds a desk lamp. Each step is a reach into a bin and then some work at the fixture.
The signal is the position of both hands on the bench, in centimetres, as a camera would see it.

>>> recording = assembly(1, seed=0)[0]
>>> recording.channels
('left_x', 'left_y', 'right_x', 'right_y')
>>> [label for label, _, _ in perform(["plate", "sticker"]).labels]
['background', 'plate', 'sticker', 'background']
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from actparse.arrays import Floats
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, Segment
from actparse.errors import UsageError
from actparse.grammar import Grammar

RATE = 30.0
CHANNELS = ("left_x", "left_y", "right_x", "right_y")

GRAMMAR = """\
Lamp   -> Base Wiring Head Finish
Base   -> plate feet? stem
Wiring -> cable & switch
Head   -> Spot [0.6] | Globe [0.4]
Spot   -> reflector lens
Globe  -> socket shade
Finish -> screws sticker
"""

# Where each bin stands on the bench, as (x, y) in centimetres. The fixture is at (0, 20).
BINS = {
    "metal": (-45.0, 30.0),
    "wires": (-34.0, 46.0),
    "switches": (-15.0, 55.0),
    "glass": (15.0, 55.0),
    "hardware": (34.0, 46.0),
    "labels": (45.0, 30.0),
}


class _Movement(NamedTuple):
    bin: str
    seconds: float
    sway: float  # how far the working hand moves at the fixture, in centimetres
    hertz: float


_ACTIONS = {
    "plate": _Movement("metal", 3.4, 1.5, 0.6),
    "feet": _Movement("hardware", 2.8, 1.0, 1.4),
    "stem": _Movement("metal", 4.2, 2.0, 1.2),
    "cable": _Movement("wires", 4.4, 2.5, 0.7),
    "switch": _Movement("switches", 3.0, 0.8, 1.0),
    "reflector": _Movement("metal", 3.2, 1.2, 0.9),
    "lens": _Movement("glass", 2.8, 0.8, 0.6),
    "socket": _Movement("wires", 3.6, 1.2, 1.3),
    "shade": _Movement("glass", 3.8, 2.0, 0.8),
    "screws": _Movement("hardware", 5.0, 1.8, 1.8),
    "sticker": _Movement("labels", 2.6, 1.5, 0.5),
}

# The bin that each action reaches into. Some share one, so the signal alone cannot name them.
ACTION_BINS = {name: action.bin for name, action in _ACTIONS.items()}

_AT_FIXTURE = np.array([[-6.0, 20.0], [6.0, 20.0]])
_AT_REST = np.array([[-16.0, 6.0], [16.0, 6.0]])
_IDLE_SECONDS = 2.0
_REACH_SECONDS = 1.3
_PACE_SPREAD = 0.12
_LENGTH_SPREAD = 0.12
_NOISE = 0.7
_SECONDS_BETWEEN_DROPOUTS = 8.0
_DROPOUT_FRAMES = 5


@cache
def grammar() -> Grammar:
    """The grammar of the simulated task.

    Returns
    -------
    Grammar
        `GRAMMAR`, compiled: 11 actions, with an optional step, a choice and a free order.
    """
    return Grammar.from_text(GRAMMAR)


def assembly(count: int = 10, *, seed: int = 0, cycles: int = 1) -> list[Recording]:
    """Simulate workers who each build lamps at their own pace, as the grammar allows.

    Parameters
    ----------
    count : int
        The number of recordings. A larger one adds recordings and keeps the first ones.
    seed : int
        Seeds the orders, the lengths and the noise.
    cycles : int
        Lamps per recording. One takes about 35 seconds.

    Returns
    -------
    list of Recording
        Labelled, at 30 Hz. Values are (frames, 4): both hands' x and y in centimetres, with NaN
        where the camera loses a hand.

    Raises
    ------
    UsageError
        If `count` or `cycles` is below 1, or `seed` is negative.
    """
    if count < 1 or cycles < 1 or seed < 0:
        raise UsageError(
            f"Simulating needs a count and cycles of 1 or more and a seed of 0 or more, "
            f"not {count}, {cycles} and {seed}."
        )
    recordings = []
    for number, rng in enumerate(np.random.default_rng(seed).spawn(count), start=1):
        steps = [step for _ in range(cycles) for step in (*grammar().sample(rng), BACKGROUND)]
        recordings.append(perform(steps[:-1], seed=rng, name=f"lamp_{number:02d}"))
    return recordings


def perform(
    steps: Sequence[str | tuple[str, float]],
    *,
    seed: int | np.random.Generator = 0,
    pace: float | None = None,
    name: str = "lamp",
) -> Recording:
    """Simulate exactly these steps, whether or not the grammar allows their order.

    Parameters
    ----------
    steps : sequence of str or (str, float)
        Each is an action or `"background"` (idle hands), alone or with its length in seconds, as
        in `("stem", 20)`. Background is added at both ends.
    seed : int or numpy.random.Generator
        Seeds the lengths and the noise.
    pace : float, optional
        Multiplies the usual lengths. By default it is drawn at random, near 1.
    name : str
        The recording's name.

    Returns
    -------
    Recording
        Labelled, with the rate and channels of `assembly`.

    Raises
    ------
    UsageError
        If a step is not one of the task's actions, or its length is not positive.
    """
    rng = np.random.default_rng(seed)
    if pace is None:
        pace = rng.lognormal(sigma=_PACE_SPREAD)
    labels, pieces, frame = [], [], 0
    hands = _AT_REST
    for step in (BACKGROUND, *steps, BACKGROUND):
        label, length = _label_and_length(step, pace, rng)
        moves = _idle(hands, length) if label == BACKGROUND else _work(hands, label, length, rng)
        labels.append(Segment(label, frame, frame + length))
        pieces.append(moves)
        hands, frame = moves[-1], frame + length
    seen = _observe(np.concatenate(pieces), rng)
    return Recording(seen.reshape(frame, len(CHANNELS)), CHANNELS, RATE, labels, name)


def _label_and_length(
    step: str | tuple[str, float], pace: float, rng: np.random.Generator
) -> tuple[str, int]:
    label, seconds = (step, None) if isinstance(step, str) else step
    if label != BACKGROUND and label not in _ACTIONS:
        raise UsageError(f"The simulator has no action {label!r}. It has {', '.join(_ACTIONS)}.")
    if seconds is None:
        usual = _IDLE_SECONDS if label == BACKGROUND else _ACTIONS[label].seconds
        seconds = usual * pace * rng.lognormal(sigma=_LENGTH_SPREAD)
    if not 0 < seconds < np.inf:
        raise UsageError(f"The step {label!r} needs a length above 0, not {seconds} seconds.")
    return label, max(round(seconds * RATE), 1)


def _idle(hands: Floats, length: int) -> Floats:
    """(length, hand, xy): the hands come to rest."""
    return hands + (_AT_REST - hands) * _ease(np.arange(length) / RATE, 0.0, 0.6)[:, None, None]


def _work(hands: Floats, label: str, length: int, rng: np.random.Generator) -> Floats:
    """(length, hand, xy): the nearer hand fetches a part, then works it in at the fixture."""
    action = _ACTIONS[label]
    seconds = np.arange(length) / RATE
    reach = min(_REACH_SECONDS * rng.lognormal(sigma=0.1), 0.7 * length / RATE)
    places = _AT_FIXTURE + rng.normal(scale=1.0, size=(2, 2))
    moves = hands + (places - hands) * _ease(seconds, 0.0, 0.6)[:, None, None]
    target = BINS[action.bin] + rng.normal(scale=2.0, size=2)
    hand = int(target[0] > 0)
    out, back = _ease(seconds, 0.0, 0.4 * reach), _ease(seconds, 0.6 * reach, reach)
    moves[:, hand] += (target - moves[:, hand]) * (out - back)[:, None]
    angle = 2 * np.pi * (action.hertz * rng.lognormal(sigma=0.15) * seconds + rng.random())
    moves[:, hand] += action.sway * back[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    return moves


def _ease(seconds: Floats, begin: float, end: float) -> Floats:
    """From 0 to 1 with the least jerk, as people's reaches go."""
    share = np.clip((seconds - begin) / (end - begin), 0, 1)
    return share**3 * (10 - 15 * share + 6 * share**2)


def _observe(hands: Floats, rng: np.random.Generator) -> Floats:
    """Add the camera's offset and noise, and lose each hand now and then."""
    seen = hands + rng.normal(scale=1.0, size=2) + rng.normal(scale=_NOISE, size=hands.shape)
    lost = rng.random(hands.shape[:2]) < 1 / (_SECONDS_BETWEEN_DROPOUTS * RATE)
    for frame, hand in np.argwhere(lost):
        seen[frame : frame + rng.geometric(1 / _DROPOUT_FRAMES), hand] = np.nan
    return seen.round(2)
