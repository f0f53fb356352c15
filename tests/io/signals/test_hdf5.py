"""The files in `fixtures` were written by pandas with PyTables, and by sleap-io."""

import pickle
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from actparse import DataError, LimitError, read_recording
from actparse.io.conform import conform
from tests.io.signals.tables import channel

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.mark.parametrize("layout", ["fixed", "table"])
def test_deeplabcut_reads_as_its_csv(layout):
    ours, text = (read_recording(FIXTURES / n, rate=10) for n in (f"dlc_{layout}.h5", "dlc.csv"))
    assert (ours.channels, ours.origin) == (text.channels, 0.2)
    assert_array_equal(ours.values, text.values)
    assert_array_equal(channel(ours, "mâle_tail base_x"), [113, 114, np.nan, 116])


@pytest.mark.parametrize("subject", [None, "mâle"])
@pytest.mark.parametrize("axes", ["matlab", "standard"])
def test_sleap_reads_as_its_csv(axes, subject):
    names = (f"sleap_{axes}.h5", "sleap.csv")
    ours, text = (read_recording(FIXTURES / name, rate=10, subject=subject) for name in names)
    assert sorted(ours.channels) == sorted(text.channels)
    assert (ours.origin, text.origin) == (0, 0.2)
    assert_array_equal(conform(ours, text.channels, None).values[2:], text.values)
    tail = "tail base.x" if subject else "mâle_tail base.x"
    assert_array_equal(channel(ours, tail), [np.nan, np.nan, 113, 114, np.nan, 116])


def test_sleap_s_own_files_do_not_name_their_axes(tmp_path):
    path = Path(shutil.copy(FIXTURES / "sleap_matlab.h5", tmp_path))
    with h5py.File(path, "r+") as file:
        for data in file.values():
            data.attrs.clear()
    assert_array_equal(read_recording(path).values, read_recording(FIXTURES / path.name).values)


def test_a_pickle_in_an_attribute_is_never_run(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    path = Path(shutil.copy(FIXTURES / "dlc_table.h5", tmp_path))
    with h5py.File(path, "r+") as file:
        attributes = file["df_with_missing/table"].attrs
        attributes["values_block_0_kind"] = np.bytes_(pickle.dumps([Touch()], 0))
    with pytest.raises(DataError, match="not plain text"):
        read_recording(path)
    assert not (tmp_path / "ran").exists()


def test_other_broken_and_huge_files_are_refused(tmp_path, write):
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        file["node_names"] = [b"nose"]
    with pytest.raises(DataError, match="It holds 'node_names'"):
        read_recording(path)
    with h5py.File(path, "r+") as file:
        file["tracks"] = h5py.ExternalLink(str(FIXTURES / "sleap_matlab.h5"), "tracks")
    with pytest.raises(DataError, match="does not hold"):
        read_recording(path)
    with h5py.File(path, "r+") as file:
        del file["tracks"]
        file.create_dataset("tracks", (1, 2, 1, 10**10), "f8", chunks=(1, 2, 1, 100))
    with pytest.raises(LimitError):
        read_recording(path)
    with pytest.raises(DataError, match="cannot be read as HDF5"):
        read_recording(write("cut.h5", (FIXTURES / "dlc_table.h5").read_bytes()[:9000]))
