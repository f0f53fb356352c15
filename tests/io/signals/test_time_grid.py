import numpy as np
import pytest

from actparse import DataError, LimitError, read_recording


def read(stamps, **options):
    """The channel holds each row's number."""
    return read_recording({"time": np.asarray(stamps), "x": np.arange(len(stamps))}, **options)


@pytest.mark.parametrize("rate", [15, 30, 30000 / 1001, 32, 59.5, 120, 240, 400])
@pytest.mark.parametrize("origin", [0, 1.7e9])
def test_stamps_rounded_to_milliseconds_give_the_exact_rate(rate, origin):
    recording = read((origin + np.arange(18_000) / rate).round(3))
    assert (len(recording), recording.origin) == (18_000, origin)
    assert recording.rate == pytest.approx(rate, rel=1e-9)


@pytest.mark.parametrize("jitter", [0.02, 0.1, 0.2, 0.3, 0.45])
@pytest.mark.parametrize("seed", range(5))
def test_jitter_neither_adds_nor_loses_frames(jitter, seed):
    noise = np.random.default_rng(seed).uniform(-jitter, jitter, 3000)
    recording = read((np.arange(3000) + noise) / 30)
    assert recording.rate == 30
    np.testing.assert_array_equal(recording.values[:, 0], np.arange(3000))


@pytest.mark.parametrize("jitter", [0, 0.05, 0.12])
@pytest.mark.parametrize("share", [0.001, 0.05, 0.3])
@pytest.mark.parametrize("seed", range(3))
def test_dropouts_keep_their_length(jitter, share, seed):
    rng = np.random.default_rng(seed)
    kept = rng.random(5000) > share
    kept[2000:2900], kept[[0, -1]] = False, True
    frames = np.flatnonzero(kept)
    recording = read(((frames + rng.uniform(-jitter, jitter, len(frames))) / 30).round(3))
    assert recording.rate == 30
    np.testing.assert_array_equal(~np.isnan(recording.values[:, 0]), kept)


@pytest.mark.parametrize("jitter", [0.05, 0.3])
def test_a_dropout_far_longer_than_the_data_does_not_bend_the_rate(jitter):
    frames = np.r_[0:300, 50_000:50_300]
    stamps = (frames + np.random.default_rng(0).uniform(-jitter, jitter, 600)) / 30
    recording = read(stamps)
    assert recording.rate == pytest.approx(30, rel=0.002)
    found = np.flatnonzero(~np.isnan(recording.values[:, 0]))
    assert np.abs(recording.origin + found / recording.rate - stamps).max() < 1 / 30


def test_a_late_stamp_is_no_dropout():
    stamps = np.arange(200.0)
    stamps[50], stamps[120:123] = 50.7, [122.7, 122.8, 122.9]
    np.testing.assert_array_equal(read(stamps / 30).values[:, 0], np.arange(200))


def test_repeated_stamps_share_a_frame():
    recording = read([0, 0.1, 0.1, 0.2, 0.3, 0.4, 0.5])
    assert (recording.rate, recording.values[:, 0].tolist()) == (10, [0, 1.5, 3, 4, 5, 6])


@pytest.mark.parametrize("tick", [0.1, 1.0])
def test_stamps_coarser_than_the_rate_keep_every_row(tick):
    recording = read(np.floor((np.arange(3000) + 17.01) / 50 / tick) * tick)
    assert (recording.rate, len(recording)) == (50, 3000)
    assert recording.origin == pytest.approx(17 / 50)


@pytest.mark.parametrize("burst", [4, 20])
def test_rows_that_arrive_in_bursts_are_spread_out(burst):
    rows = np.arange(4000)
    recording = read(rows // burst * burst / 100 + rows % burst * 1e-5)
    assert recording.rate == pytest.approx(100, rel=0.002)
    np.testing.assert_array_equal(recording.values[:, 0], rows)


@pytest.mark.parametrize("kind", ["wandering", "random", "two rates"])
def test_an_uneven_clock_keeps_each_value_at_its_time(kind):
    waits = {
        "wandering": 1 + 0.05 * np.sin(np.arange(6000) / 700),
        "random": np.random.default_rng(0).gamma(6, 1 / 6, 6000),
        "two rates": np.repeat([1, 1.5], 3000),
    }[kind]
    stamps = np.cumsum(waits) / 30
    recording = read_recording({"time": stamps, "x": np.asarray(stamps)})
    errors = recording.values[:, 0] - recording.origin - np.arange(len(recording)) / recording.rate
    assert np.isnan(errors).mean() < 0.01
    assert np.nanquantile(np.abs(errors), 0.99) * recording.rate < 2


def test_rows_out_of_order_are_sorted_but_a_reset_is_refused():
    assert read([0, 0.2, 0.1, 0.3, 0.4]).values[:, 0].tolist() == [0, 2, 1, 3, 4]
    assert read([0.2, 0.1, 0]).values[:, 0].tolist() == [2, 1, 0]
    with pytest.raises(DataError, match=r"row 100 .*time goes back"):
        read(np.tile(np.arange(100) / 30, 2))


def test_a_huge_gap_is_refused_with_its_place():
    with pytest.raises(LimitError, match=r"row 1 .*time jumps"):
        read(np.r_[0, 1.7e9 + np.arange(100) / 30], time_unit="s")


@pytest.mark.parametrize("ticks", [1, 10**3, 10**6, 10**9])
def test_the_unit_of_epoch_stamps_is_found(ticks):
    recording = read(1_700_000_000 * ticks + np.arange(50) * ticks / 50)
    assert (recording.rate, recording.origin) == (50, 1.7e9)


def test_bare_milliseconds_need_their_unit():
    with pytest.raises(DataError, match="--time-unit"):
        read([0, 33, 67, 100])
    assert read([0, 33, 67, 100], time_unit="ms").rate == 30
    assert len(read([0, 1, 2, 5], time_unit="frames", rate=30)) == 6


def test_rows_that_were_all_logged_twice_count_once():
    twice = np.repeat(np.arange(50), 2)
    recording = read_recording({"time": twice / 10, "x": twice})
    assert (recording.rate, recording.values[:, 0].tolist()) == (10, list(range(50)))
