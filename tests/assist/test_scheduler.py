import numpy as np
import pytest

from actparse import Segment, UsageError
from actparse.assist import Cell, Move, Scheduler
from actparse.assist.waiting import NO_BIN, Bench, Futures, expected_waiting

BINS = {"a": "A", "b": "B", "b2": "B", "c": "C", "d": "D"}


def future(*steps):
    edges = np.cumsum([0, *(seconds for _, seconds in steps)]).tolist()
    return [Segment(label, *edges[k : k + 2]) for k, (label, _) in enumerate(steps)]


def choose(futures, bench, asked=None, places=2):
    return Scheduler(Cell(BINS, places, 3, 3)).choose(futures, 1.0, bench, asked)


def then(*labels):
    return [future(("a", 3), (label, 5)) for label in labels]


def test_the_chances_of_actions_that_share_a_bin_add_up():
    assert choose(then(*["b"] * 3, *["b2"] * 3, *["c"] * 4), {"A"}) == Move("fetch", "B")


def test_a_full_bench_loses_the_bin_that_is_not_needed():
    assert choose(then("c"), {"A", "B"}) == Move("clear", "B")
    assert choose(then("b"), {"A", "B"}) is None


def test_a_bin_that_may_be_in_use_stays_until_that_is_unlikely():
    moved_on, still_there = future(("b", 6), ("c", 5)), future(("a", 2), ("b", 6), ("c", 5))
    assert choose([moved_on] * 5 + [still_there] * 5, {"A", "B"}) is None
    assert choose([moved_on] * 19 + [still_there], {"A", "B"}) == Move("clear", "A")


def test_a_waiting_worker_is_served_first_whatever_was_forecast():
    assert choose(then("b"), {"A"}, "D") == Move("fetch", "D")
    futures = [future(("a", 3), ("d", 4), ("b", 4))]
    assert choose(futures, {"A", "B"}, "D") == Move("clear", "A")


def test_a_bin_that_was_asked_for_stays_until_the_forecast_catches_up():
    scheduler = Scheduler(Cell(BINS, 2, 3, 3))
    assert scheduler.choose(then("b"), 1.0, {"A"}, "D") == Move("fetch", "D")
    assert scheduler.choose(then("b"), 1.0, {"A", "D"}) is None
    assert scheduler.choose([future(("d", 9), ("a", 9))], 1.0, {"A", "D"}) is None
    assert scheduler.choose(then("b"), 1.0, {"A", "D"}) == Move("clear", "D")


def test_the_slower_delivery_starts_first():
    cell = Cell(BINS, 3, fetch={"A": 1, "B": 1, "C": 4, "D": 1}, clear=1)
    assert Scheduler(cell).choose(then("b", "c"), 1.0, {"A"}) == Move("fetch", "C")


@pytest.mark.parametrize("seed", range(10))
def test_waiting_for_one_next_bin_equals_the_formula(seed):
    rng = np.random.default_rng(seed)
    (fetch, clear), lengths = rng.uniform(1, 4, (2, 4)), rng.uniform(4, 9, 50)
    wanted = rng.integers(0, 4, 50)
    futures = Futures(np.c_[np.zeros(50, np.int64), wanted], np.c_[lengths, np.ones(50)])
    clear[:] = clear[0]
    bench = Bench(np.array([True, True, False, False]), 2, fetch, clear)
    exchange = clear[0] + fetch[wanted]
    unplanned = np.where(wanted < 2, 0, exchange)
    assert expected_waiting(futures, bench, NO_BIN, NO_BIN, False) == pytest.approx(
        unplanned.mean()
    )
    late = (clear[1] + fetch[2] - lengths).clip(0)
    planned = np.select([wanted == 0, wanted == 2], [0, late], late + exchange)
    assert expected_waiting(futures, bench, 1, 2, False) == pytest.approx(planned.mean())


def test_a_cell_or_bench_that_makes_no_sense_is_refused():
    with pytest.raises(UsageError, match="fetch bin B"):
        Cell(BINS, 2, fetch={"A": 1}, clear=1)
    with pytest.raises(UsageError, match="no bin 'E'"):
        choose(then("b"), {"E"})
    with pytest.raises(UsageError, match="do not fit"):
        choose(then("b"), {"A", "B", "C"})
