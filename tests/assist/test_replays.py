import numpy as np
import pytest

from actparse import DataError, Recording, Segment, UsageError
from actparse.assist import ByTimetable, Cell, Move, OnDemand, Policy, replay

BINS = {"a": "A", "a2": "A", "b": "B", "c": "C"}


def performance(*steps, seconds=5):
    frames = seconds * 10
    labels = [Segment(step, k * frames, (k + 1) * frames) for k, step in enumerate(steps)]
    return Recording(np.arange(frames * len(steps)), ["x"], rate=10.0, labels=labels)


@pytest.mark.parametrize(("keep_free", "stalls"), [(False, [2, 2, 3]), (True, [2, 2, 2])])
def test_on_demand_waits_for_each_move_that_it_needs(keep_free, stalls):
    cell, recording = Cell(BINS, 2, fetch=2, clear=1), performance("a", "a2", "b", "c")
    result = replay(recording, cell, OnDemand(cell, [recording], keep_free=keep_free))
    assert [end - start for start, end, _ in result.stalls] == pytest.approx(stalls)
    assert [name for _, _, name in result.stalls] == ["A", "B", "C"]
    assert result.waiting == pytest.approx(sum(stalls))


def test_a_true_timetable_leaves_no_waiting():
    cell, recording = Cell(BINS, 2, 2, 2), performance("background", "a", "b", "c", "a2", "b")
    assert replay(recording, cell, ByTimetable(cell, [recording])).waiting == 0


def test_one_place_costs_an_exchange_for_each_new_bin():
    cell, recording = Cell(BINS, 1, 2, 1), performance("a", "b", "c")
    result = replay(recording, cell, ByTimetable(cell, [recording]), bench=["A"])
    assert result.waiting == pytest.approx(6, abs=0.5)


def test_a_policy_sees_the_stall_and_no_later_frame():
    class Watching(OnDemand):
        def see(self, frame, situation):
            seen.append((frame["x"], situation.time))

    seen, cell = [], Cell(BINS, 2, 2, 2)
    replay(performance("a", "b"), cell, Watching(cell, [], keep_free=False), bench=["A"])
    assert [value for value, _ in seen] == [*range(50), *[49] * 20, *range(50, 100)]
    assert [time for _, time in seen] == pytest.approx(np.arange(120) / 10)


def test_taking_a_bin_in_use_stalls_the_worker():
    class Hasty(Policy):
        def decide(self, situation):
            if situation.time == 0:
                return Move("clear", "A")
            return situation.asked and Move("fetch", situation.asked)

    result = replay(performance("a"), Cell(BINS, 2, 2, 1), Hasty(), bench=["A"])
    assert result.waiting == pytest.approx(3, abs=0.11)


@pytest.mark.parametrize(("move", "message"), [(None, "never"), (Move("fetch", "A"), "cannot")])
def test_a_policy_that_fails_the_worker_is_stopped(move, message):
    class Stubborn(Policy):
        def decide(self, situation):
            return move

    with pytest.raises(UsageError, match=message):
        replay(performance("a"), Cell(BINS, 1, 1, 1), Stubborn(), bench=["B"])


def test_a_replay_needs_labels():
    cell = Cell(BINS, 2, 1, 1)
    with pytest.raises(DataError, match="labels"):
        replay(Recording(np.zeros(5)), cell, OnDemand(cell, [], keep_free=True))
