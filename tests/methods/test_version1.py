"""What version 1 files left unsaid. tests/pinned holds such files, with their results."""

import numpy as np
import pytest

from actparse.io.archive import read_archive
from actparse.methods.changepoints.features import GroupedFeatures
from actparse.model.migrations import VERSION, migrate
from tests.pinned.cases import FOLDER

BODY = [f"joint{number}_{axis}" for number in range(5) for axis in "xy"]


@pytest.mark.parametrize(
    ("channels", "points"),
    [
        (["wristX", "wristY", "tool_y", "tool_x"], [[3, 2]]),
        (["a_x", "a_y", "b_x", "b_y", "b_z", "force", "torque"], [[2, 3, 4]]),
        (["force_x"], []),
        ([*BODY, "force"], [[0, 1], [2, 3], [4, 5], [6, 7], [8, 9]]),
    ],
)
def test_channels_are_grouped_as_they_were_then(channels, points):
    content, version = read_archive(FOLDER / "cpd.actparse", VERSION)
    content["schema"]["channels"] = channels
    stored = migrate(content, version)["model"]
    assert stored["features"]["points"].tolist() == points
    np.testing.assert_array_equal(
        stored["raptor"]["edges"], GroupedFeatures(**stored["features"]).edges
    )
