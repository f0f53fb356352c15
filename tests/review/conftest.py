import pytest

import actparse as ap
from tests.easy_task import perform


@pytest.fixture(scope="session")
def easy_model():
    return ap.fit([perform(seed) for seed in (90, 91)])
