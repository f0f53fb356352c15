import numpy as np
import pytest
from scipy import stats

import actparse as ap
from actparse import Duration


@pytest.mark.parametrize(
    "given", [stats.norm(3, 4), stats.gamma(2, scale=9), stats.poisson(6), stats.uniform(2, 5)]
)
def test_scipy_lengths_get_the_mass_around_them(given):
    duration = Duration.of(given)
    lengths = np.arange(1, len(duration.table))
    expected = (given.cdf(lengths + 0.5) - given.cdf(lengths - 0.5)) / given.sf(0.5)
    np.testing.assert_allclose(duration.table[1:], expected, rtol=0, atol=1e-13)
    assert duration.total == pytest.approx(1, abs=1e-12)
    assert duration.tail_mass <= 1e-6
    assert (duration.decay > 0) == np.isinf(given.support()[1])


def test_a_table_is_used_as_given():
    np.testing.assert_array_equal(Duration.of([0, 0.2, 0.3]).probabilities(5), [0, 0.2, 0.3, 0, 0])


def test_the_papers_gaussian_has_a_minimum():
    chances = Duration.gaussian(20, 5, minimum=15).probabilities(40)
    density = stats.norm(20, 5).pdf(np.arange(15, 200))
    assert not chances[:15].any()
    np.testing.assert_allclose(chances[15:], (density / density.sum())[:25], atol=1e-9)


def test_one_example_gives_a_duration_that_allows_any_length():
    duration = Duration.learn([30])
    assert duration.quantile(0.5) == 30
    assert np.isfinite(duration.log_probabilities(100_000)[1:]).all()
    assert len(duration.table) < 200


def test_learning_shrugs_off_an_outlier():
    lengths = np.random.default_rng(0).lognormal(np.log(50), 0.1, 60)
    duration = Duration.learn([*lengths, 5000])
    assert 43 <= duration.quantile(0.16) < duration.quantile(0.84) <= 58


def test_summaries_equal_sums_over_a_long_table():
    duration = Duration([0, 0.1, 0.3, 0.12], 0.8)
    chances = duration.probabilities(400)
    assert duration.mean == pytest.approx(chances @ np.arange(400))
    np.testing.assert_allclose(np.exp(duration.log_survival(30)), 1 - np.cumsum(chances)[:30])
    for share in (0.05, 0.3, 0.6, 0.99):
        length = duration.quantile(share)
        assert duration.cdf(length - 1) < share <= duration.cdf(length)
    assert duration.sample(20_000, np.random.default_rng(0)).mean() == pytest.approx(
        duration.mean, rel=0.03
    )


@pytest.mark.parametrize(
    "given",
    [[1], [0, np.nan], [[0, 1]], "long", stats.norm(-900, 1), stats.gamma, stats.pareto(0.1)],
)
def test_what_is_no_duration_is_refused(given):
    with pytest.raises(ap.ActparseError):
        Duration.of(given)
