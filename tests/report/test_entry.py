import pickle
from collections import Counter

import numpy as np
import pytest

from actparse import report
from actparse.data.clock import Clock
from actparse.data.recording import Recording
from actparse.data.segments import to_segments
from actparse.errors import UsageError
from actparse.report import overview
from tests.showing import Given


def described(given, truth=None):
    labels = truth and to_segments(truth)
    recording = Recording(np.zeros(len(given)), rate=10.0, labels=labels)
    return report.describe(recording, Given.sure_of(given))


@pytest.mark.parametrize("seed", range(10))
def test_confusions_and_mistakes_equal_a_count_by_frame(seed):
    rng = np.random.default_rng(seed)
    truth = np.repeat(rng.choice(list("abc?"), 12), 5).tolist()
    given = np.repeat(rng.choice(list("abc"), 20), 3).tolist()
    entry = described(given, truth)
    pairs = [pair for pair in zip(truth, given, strict=True) if pair[0] != "?"]
    assert entry.confusions == Counter(pairs)
    assert entry.accuracy == pytest.approx(np.mean([a == b for a, b in pairs]))
    wrong = [frame for _, start, end in entry.mistakes for frame in range(start, end)]
    assert wrong == [k for k in range(60) if truth[k] not in ("?", given[k])]


def test_a_boundary_spans_the_frames_from_10_to_90_percent():
    later = np.interp(np.arange(300), [100, 200], [0.005, 1.005]).clip(0, 1)
    entry = report.describe(Recording(later), Given("ab", np.column_stack([1 - later, later])))
    assert entry.start_ranges == [(0, 0), (110, 190)]


def test_review_puts_the_most_doubt_first_and_names_the_alternative():
    chances = np.tile([1.0, 0, 0], (100, 1))
    chances[10:12], chances[50:70] = [0.5, 0.4, 0.1], [0.8, 0, 0.2]
    entry = report.describe(Recording(np.zeros(100)), Given("abc", chances))
    assert entry.review == [("a", 50, 70, 0.8, "c"), ("a", 10, 12, 0.5, "b")]
    assert entry.accuracy is None
    assert overview.confusions([entry])["pairs"][0]["length"] == pytest.approx(0.42)


def test_an_entry_can_be_sent_to_another_process():
    entry = described("aabb", "abbb")
    copy = pickle.loads(pickle.dumps(entry))
    assert (copy.to_json(), copy.signal.to_json()) == (entry.to_json(), entry.signal.to_json())


def test_a_parse_of_another_recording_is_refused():
    with pytest.raises(UsageError, match="5 frames, and the parse 2"):
        report.describe(Recording(np.zeros(5)), Given.sure_of("ab", clock=Clock()))
