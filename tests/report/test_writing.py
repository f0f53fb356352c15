import numpy as np
import pytest

from actparse import report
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
