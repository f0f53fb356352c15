import numpy as np

from actparse.data.recording import Recording
from actparse.data.segments import to_segments
from actparse.web.traces import MAX_CHANNELS, Traces
from tests.showing import Given


def test_thinned_traces_keep_peaks_and_gaps():
    values = np.sin(np.arange(1000.0)) / 10
    values[500], values[497:500], values[800:900] = 1, np.nan, np.nan
    whole = Traces.of_signal(Recording(values))
    thin = whole.thinned(5).thinned(2)
    assert thin.stride == 10
    blocks = np.ma.masked_equal(whole.low[0], 255).reshape(100, 10)
    np.testing.assert_array_equal(thin.low[0], blocks.min(axis=1).filled(255))
    np.testing.assert_array_equal(thin.high[0], blocks.max(axis=1).filled(255))
    assert whole.within(100).size <= 100 < whole.size


def test_of_many_channels_those_that_follow_the_steps_are_kept():
    values = np.random.default_rng(0).normal(size=(200, 60))
    values[100:, 47] += 3
    values[:, 3], values[:, 4] = np.nan, 7
    traces = Traces.of_signal(Recording(values), to_segments("a" * 100 + "b" * 100))
    assert len(traces.curves) == MAX_CHANNELS
    assert "47" in [curve.name for curve in traces.curves]


def test_the_runner_up_is_the_second_likeliest_action():
    chances = np.random.default_rng(0).dirichlet(np.ones(5), 200)
    parse = Given("abcde", chances)
    traces = Traces.of_parse(parse, parse.frame_confidence())
    named = [traces.curves[1].classes[number] for number in traces.low[1]]
    assert named == ["abcde"[index] for index in chances.argsort(axis=1)[:, -2]]
    np.testing.assert_allclose(traces.low[2] / 254, np.sort(chances)[:, -2], atol=0.002)
