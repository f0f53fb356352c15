"""Files that the tools themselves wrote."""

import numpy as np
import pytest

from actparse import DataError, io, read_recording
from tests.io.samples import spans


@pytest.fixture
def formats(shared):
    return shared / "formats"


def test_elan(formats):
    path = formats / "elan_gestures.eaf"
    with pytest.raises(DataError, match="11 tiers"):
        io.read_labels(path)
    phases, meanings, words, parts = (
        spans(io.read_labels(path, tier=f"W-{tier}")) for tier in ("RGph", "RGMe", "Words", "POS")
    )
    assert [len(tier) for tier in (phases, meanings, words, parts)] == [59, 19, 97, 97]
    assert (phases[0], meanings[0][1:]) == (("preparation", 0, 0.44), (1.6, 2.24))


def test_boris(formats):
    subjects = ("No focal subject", "subject1", "subject2")
    found = [spans(io.read_labels(formats / "boris_aggregated.tsv", subject=s)) for s in subjects]
    assert (sum(map(len, found)), found[0][0]) == (10, ("s", 1.8, 8.125))


def test_label_studio(formats):
    tasks, epoch, video = (
        io.read_labels(formats / f"labelstudio_{name}.json")
        for name in ("timeseries_tasks", "timeseries_epoch_ms", "video_timeline")
    )
    assert spans(tasks) == [("Run", 4, 23), ("Walk", 52, 69)]
    assert (len(spans(epoch)), spans(epoch)[0]) == (2, ("Voice", 1602708145233, 1602708375312))
    assert spans(video) == [("Car", 0, 10), ("croquet_ball", 4, 15)]
    with pytest.raises(DataError, match="--overlap"):
        video.segments()


def test_audacity(formats):
    canary = spans(io.read_labels(formats / "audacity_canary.txt"))
    assert (len(canary), canary[0], canary[-1]) == (19, ("SIL", 0, 0.919), ("B1", 8.292, 8.973))
    assert len(spans(io.read_labels(formats / "audacity_spectral.txt"))) == 18


def test_deeplabcut(formats):
    recording = read_recording(formats / "dlc_epm_head.csv")
    assert (recording.values.shape, recording.rate) == ((100, 75), None)
    assert recording.channels[:2] == ("tl_x", "tl_y")
    assert recording.values[0, :2] == pytest.approx([571.62924, 128.82244])


def test_motive(formats):
    recording = read_recording(formats / "optitrack_motive.csv")
    missing = np.isnan(recording.values)
    rows = np.flatnonzero(~missing.all(axis=1))
    assert (recording.rate, len(rows), (np.diff(rows) > 1).sum()) == (100, 934, 4)
    assert missing[rows].any(axis=1).sum() == 189


def test_vicon(formats):
    markers = read_recording(formats / "vicon_nexus.csv")
    assert (markers.rate, markers.values.shape, markers.channels[0]) == (100, (2, 12), "HV_x")
    np.testing.assert_array_equal(markers.values[0, :4], [209.331, 1219.74, 1780.67, np.nan])
    assert read_recording(formats / "vicon_nexus.csv", block="devices").rate == 300
