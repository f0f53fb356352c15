import numpy as np
import pytest

from actparse import Clock, Timing, UsageError
from actparse.assist import best_time, linear_cost


@pytest.mark.parametrize("seed", range(20))
def test_best_time_has_the_least_expected_cost(seed):
    rng = np.random.default_rng(seed)
    chances = np.append(np.zeros(rng.integers(9)), rng.dirichlet(np.full(20, 0.3)) * 0.8)
    clock, takes = Clock(10.0, origin=50.0), rng.uniform(0, 1.5)

    def cost(lateness):
        return np.where(lateness > 0, 2 + lateness**2, -lateness)

    def expected(frame):
        return sum(p * cost((frame - k) / 10 + takes) for k, p in enumerate(chances))

    best = best_time(Timing(chances, clock), cost, takes=takes)
    assert expected(clock.boundary(best)) == pytest.approx(min(map(expected, range(60))))


def test_a_linear_cost_aims_at_a_quantile():
    timing = Timing(np.random.default_rng(0).dirichlet(np.ones(200)))
    assert best_time(timing) == timing.quantile(0.5)
    assert best_time(timing, linear_cost(late=4), takes=7) == timing.quantile(0.2) - 7


def test_an_act_that_is_overdue_begins_now_and_one_that_is_not_wanted_never():
    assert best_time(Timing(np.array([0.0, 1.0]), Clock(30.0, 12.0)), takes=5) == 12.0
    assert best_time(Timing(np.zeros(5))) is None


def test_a_cost_that_is_not_finite_is_refused():
    with pytest.raises(UsageError, match="finite price"):
        best_time(Timing(np.ones(4) / 4), lambda lateness: np.where(lateness > 0, np.inf, 0))
