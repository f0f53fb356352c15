import pytest

from actparse import read_recording
from tests.io.samples import signal


@pytest.fixture
def labelled(write):
    """Reads a signal, by default of 30 frames at 10 Hz, with a label file beside it."""

    def read(text, signal=signal(30), name="take.labels.csv", **options):  # noqa: B008
        write(name, text)
        return read_recording(write("take.csv", signal), **options)

    return read
