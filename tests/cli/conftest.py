import pytest

import actparse as ap
from tests import easy_task


@pytest.fixture(scope="session")
def easy_model(tmp_path_factory):
    """The file of a model of the easy task."""
    path = tmp_path_factory.mktemp("model") / "easy.actparse"
    ap.fit([easy_task.perform(seed) for seed in range(100, 106)]).save(path)
    return path


@pytest.fixture
def takes(tmp_path):
    """A folder with three labelled recordings of the easy task."""
    return easy_task.write(tmp_path / "takes", range(3))
