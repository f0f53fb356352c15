import signal
import subprocess
import sys

import pytest

import actparse as ap
from benchmarks.shared import SHARED

# A shell starts background jobs with Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

_WARM_UP = """
import actparse as ap
from tests import easy_task

model, new = ap.fit([easy_task.perform(0), easy_task.perform(1)]), easy_task.perform(2)
model.parse(new).to_json()
tracker = model.track()
[tracker.update(frame) for frame in new.values]
tracker.forecast().to_json()
"""


def pytest_sessionstart(session):
    """Compile once, before the workers start.

    Workers that compile side by side inline differently, and so round differently from the
    commands that they start and compare themselves with.
    """
    config = session.config
    if getattr(config.option, "numprocesses", None) and not hasattr(config, "workerinput"):
        subprocess.run([sys.executable, "-c", _WARM_UP], check=True, cwd=config.rootpath)


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "data").is_dir():
        pytest.skip(f"no shared data at {SHARED}; set ACTPARSE_SHARED")
    return SHARED


@pytest.fixture(scope="session")
def lamp_model():
    """The default model of the simulated task."""
    return ap.fit(ap.simulate.assembly(6), ap.simulate.grammar())
