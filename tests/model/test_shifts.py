"""Simulated shifts whose cycles and mistakes are known, from the signal to the verdict."""

import numpy as np
import pytest

import actparse as ap
from actparse import simulate

SPOT = "plate feet stem cable switch reflector lens screws sticker"
GLOBE = "plate stem switch cable socket shade screws sticker"
# Each cycle's steps, its verdict, and the idle seconds after it.
SHIFT = [
    (SPOT, "pass", 3),
    (GLOBE.replace("screws ", ""), "fail", 2),
    (GLOBE, "pass", 40),
    (SPOT.replace("reflector lens", "reflector lens reflector lens"), "fail", 3),
    (SPOT.replace("stem", "stem background"), "pass", 1),
    (GLOBE, "pass", 2),
    (SPOT.replace(" sticker", ""), "fail", 4),
    (GLOBE.replace("screws sticker", "sticker screws"), "fail", 3),
    (SPOT, "pass", 2),
    (GLOBE.replace("screws sticker", "screws sticker screws sticker"), "fail", 3),
    (GLOBE, "pass", 2),
    ("plate stem cable", "unsure", 0),
]


def shift(seed):
    """The recording, which stops inside a step, and each cycle's first and last second."""
    steps, places = [], []
    for text, _, idle in SHIFT:
        places.append((len(steps) + 1, len(steps) + len(text.split())))
        steps += [*text.split(), *[("background", idle)] * bool(idle)]
    whole = simulate.perform(steps, seed=seed, pace=1)
    stop = whole.labels[-2].end - 40
    spans = [(whole.labels[a].start, min(whole.labels[b].end, stop)) for a, b in places]
    return ap.Recording(whole.values[:stop], whole.channels, whole.rate), np.divide(
        spans, whole.rate
    )


@pytest.fixture(scope="module")
def learned_model():
    """With no grammar, from recordings of two lamps each."""
    return ap.fit(simulate.assembly(4, cycles=2))


@pytest.mark.parametrize("fixture", ["lamp_model", "learned_model"])
def test_a_shift_has_its_cycles_verdicts_and_times(request, fixture):
    recording, times = shift(seed=0)
    cycles = request.getfixturevalue(fixture).parse(recording).cycles
    assert [cycle.verdict for cycle in cycles] == [verdict for _, verdict, _ in SHIFT]
    assert [cycle.complete for cycle in cycles] == [True] * 11 + [False]
    found = np.array([(cycle.start_time, cycle.end_time) for cycle in cycles])
    np.testing.assert_allclose(found, times, atol=1)
    np.testing.assert_allclose(np.diff(found), np.diff(times), atol=1)
    assert cycles[1].reasons == ("skipped screws",)
