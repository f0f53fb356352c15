"""The text files of motion capture: TRC, and Qualisys' TSV."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from actparse import DataError, read_recording
from tests.io.signals.tables import assert_same_live

PLACES = np.random.default_rng(0).normal(500, 1, (20, 6)).round(2)
UNSEEN = [7, 19]
TRC = (
    "PathFileType\t4\t(X/Y/Z)\ta.trc\nDataRate\tCameraRate\tNumFrames\n100.00\t100.00\t20\n"
    "Frame#\tTime\tLASI\t\t\tRASI\t\t\t\n\t\tX1\tY1\tZ1\tX2\tY2\tZ2\n\n"
)
QUALISYS = "NO_OF_FRAMES\t20\nFREQUENCY\t100\nANALOG_FREQUENCY\t0\nMARKER_NAMES\tLASI\tRASI\n"
NAMES = "LASI X\tLASI Y\tLASI Z\tRASI X\tRASI Y\tRASI Z\n"


def rows(unseen, *, timed=True):
    """From frame 51. `unseen` stands for the second marker in a few frames."""
    cells = ([*row[:3], *(unseen if k in UNSEEN else row[3:])] for k, row in enumerate(PLACES))
    clocked = ([k + 51, (k + 50) / 100] * timed + row for k, row in enumerate(cells))
    return "".join("\t".join(map(str, row)) + "\n" for row in clocked)


@pytest.mark.parametrize("unseen", [["", "", ""], [], [0, 0, 0]], ids=["empty", "absent", "zeros"])
@pytest.mark.parametrize(
    ("name", "header", "timed"),
    [
        ("a.trc", TRC, True),
        ("a.tsv", f"{QUALISYS}Frame\tTime\t{NAMES}", True),
        ("a.tsv", QUALISYS + NAMES, False),
        ("a.tsv", QUALISYS, True),
        ("a.tsv", QUALISYS, False),
    ],
    ids=range(5),
)
def test_markers_on_the_file_s_clock(write, name, header, timed, unseen):
    recording = read_recording(write(name, text := header + rows(unseen, timed=timed)))
    expected = PLACES.copy()
    expected[UNSEEN, 3:] = np.nan
    assert_array_equal(recording.values, expected)
    assert (recording.rate, recording.origin) == (100, 0.5 * timed)
    assert recording.channels[3] in ("RASI_x", "RASI X")
    assert_same_live(text, recording)


def test_a_trc_file_without_its_rate_is_refused(write):
    with pytest.raises(DataError, match="five rows of header"):
        read_recording(write("a.trc", TRC.replace("100.00", "") + rows([])))
