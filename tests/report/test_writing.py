import numpy as np
import pytest

import actparse as ap
from actparse import report
from actparse.data.clock import Clock
from actparse.data.recording import Recording
from actparse.errors import OutputError, UsageError
from tests.showing import Given


def test_only_a_report_is_replaced_without_force(tmp_path):
    entries = [report.describe(Recording(np.zeros(4)), Given.sure_of("aabb"))]
    path = tmp_path / "page.html"
    path.write_text("<p>My own page</p>")
    with pytest.raises(OutputError, match="--force"):
        report.write_report(path, entries)
    assert path.read_text() == "<p>My own page</p>"
    report.write_report(path, entries, force=True)
    report.write_report(path, entries, title="Second")
    assert "<title>Second</title>" in path.read_text()


def test_a_report_of_nothing_is_refused(tmp_path):
    with pytest.raises(UsageError):
        report.write_report(tmp_path / "page.html", [])


@pytest.mark.parametrize(("channels", "copies"), [(4, 1), (8, 3)])
def test_eight_hours_of_noise_take_under_ten_megabytes(tmp_path, channels, copies):
    frames = 8 * 3600 * 30
    recording = Recording(np.random.default_rng(0).random((frames, channels)), rate=30.0)
    parse = Given("ab", np.eye(2)[np.arange(frames) // 100 % 2], recording.clock)
    report.write_report(tmp_path / "shift.html", [report.describe(recording, parse)] * copies)
    assert (tmp_path / "shift.html").stat().st_size < 10e6


def test_frames_are_never_added_to_seconds(tmp_path):
    model = ap.from_labels([[("a", 0, 20), ("b", 20, 40)]], rate=10)
    timed = report.describe(Recording(np.zeros(4), rate=10.0), Given.sure_of("aabb"), model)
    untimed = Recording(np.zeros(4), name="bare"), Given.sure_of("aabb", clock=Clock())
    assumed = report.describe(*untimed, model)
    assert assumed.clock == timed.clock
    assert "10 Hz" in assumed.to_json()["notices"][0]
    with pytest.raises(UsageError, match="bare counts frames"):
        report.write_report(tmp_path / "page.html", [timed, report.describe(*untimed)])
