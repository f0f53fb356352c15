import os
import signal
import threading
import time
from functools import partial

import numpy as np
import pytest

from actparse import DataError, LimitError, UsageError, parallel, progress
from tests.cluster import local_cluster


def test_results_keep_their_order_and_progress_is_reported():
    def slow_first(number):
        time.sleep(0.02 * (number == 0))
        progress.report("inner", 0, 1)
        return number * 2

    heard = []
    with parallel.using(jobs=2), progress.listening(lambda *report: heard.append(report)):
        assert parallel.apply(slow_first, range(3), stage="outer") == [0, 2, 4]
    assert heard == [("outer", done, 3) for done in range(4)]


def test_jobs_run_at_the_same_time():
    meeting = threading.Barrier(3, timeout=10)
    with parallel.using(jobs=3):
        assert sorted(parallel.apply(lambda _: meeting.wait(), range(3))) == [0, 1, 2]


def test_jobs_within_jobs_run_at_the_same_time():
    meeting = threading.Barrier(4, timeout=10)
    with parallel.using(jobs=4):
        places = parallel.apply(lambda _: parallel.apply(lambda _: meeting.wait(), "ab"), "ab")
    assert sorted(places[0] + places[1]) == [0, 1, 2, 3]


@pytest.mark.parametrize(("items", "share"), [(1, 4), (2, 2), (3, 1), (9, 1)])
def test_nested_jobs_share_the_cores(items, share):
    with parallel.using(jobs=4):
        assert parallel.apply(lambda _: parallel.cores(), range(items)) == [share] * items
        assert parallel.cores() == 4


def test_an_error_reaches_the_caller():
    def fail(number):
        raise DataError(f"bad {number}")

    with parallel.using(jobs=2), pytest.raises(DataError, match="bad"):
        parallel.apply(fail, range(4))


def test_no_jobs_at_all_is_refused():
    with pytest.raises(UsageError, match="1 or more"), parallel.using(jobs=0):
        pass


def total_unless_first(marker, weights, number):
    if number == 3 and not marker.exists():
        marker.write_text(str(os.getpid()))
        os.kill(os.getpid(), signal.SIGKILL)
    return float(weights.sum() * number), os.getpid()


def test_a_cluster_gives_the_same_results_when_a_worker_is_killed(tmp_path):
    marker, weights = tmp_path / "killed", np.arange(50_000.0)
    with local_cluster() as scheduler, parallel.using(scheduler=scheduler):
        results = parallel.apply(partial(total_unless_first, marker, weights), range(8))
        with pytest.raises(LimitError, match="gave up"):
            parallel.apply(lambda _: os.kill(os.getpid(), signal.SIGKILL), [0])
    assert [total for total, _ in results] == [weights.sum() * number for number in range(8)]
    assert os.getpid() not in {int(marker.read_text()), *(pid for _, pid in results)}
