import signal

import pytest

import actparse as ap
from benchmarks.shared import SHARED

# A shell starts background jobs with Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "data").is_dir():
        pytest.skip(f"no shared data at {SHARED}; set ACTPARSE_SHARED")
    return SHARED


@pytest.fixture(scope="session")
def lamp_model():
    """The default model of the simulated task."""
    return ap.fit(ap.simulate.assembly(6), ap.simulate.grammar())
