from itertools import groupby

import numpy as np
import pytest

from actparse.data.runs import equal_runs, true_runs


@pytest.mark.parametrize("length", [0, 1, 2, 40])
def test_runs_equal_those_of_groupby(length):
    for values in np.random.default_rng(length).integers(2, size=(20, length)):
        groups = [list(run) for _, run in groupby(range(length), values.__getitem__)]
        runs = [[run[0], run[-1] + 1] for run in groups]
        assert equal_runs(values).tolist() == runs
        assert true_runs(values).tolist() == [run for run in runs if values[run[0]]]
