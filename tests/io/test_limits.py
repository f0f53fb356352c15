"""Input past a limit is refused within a cap on memory and processor time."""

import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from actparse.io import limits

CAPPED = """
import json, resource, sys
import pyarrow.csv, pyarrow.parquet
import actparse as ap
from actparse.io import archive, read_labels

resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
for path in sys.argv[1:]:
    read = read_labels if ".labels." in path else ap.read_recording
    try:
        result = archive.read_archive(path, 2) if path.endswith(".actparse") else read(path)
        getattr(result, "segments", list)()
    except ap.ActparseError as error:
        print(json.dumps(str(error)))
"""


def sparse(path, size):
    with path.open("wb") as file:
        file.truncate(size)
    return path


def header_of(shape):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        file, {"descr": "<f8", "fortran_order": False, "shape": shape}
    )
    return file.getvalue()


def zipped(path, name, data, stated_size=None):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(name, data)
        archive.getinfo(name).file_size = stated_size or len(data)
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's caps and sparse files")
def test_each_limit(write, tmp_path):
    wide = ",".join(f"c{k}" for k in range(5000))
    paths = [
        sparse(tmp_path / "large.csv", limits.SIGNAL_BYTES + 1),
        sparse(tmp_path / "line.csv", limits.SIGNAL_BYTES),
        sparse(tmp_path / "large.labels.eaf", limits.LABEL_BYTES + 1),
        sparse(tmp_path / "large.actparse", limits.MODEL_BYTES + 1),
        write("long.csv", b"x\n" + b"0\n" * (limits.FRAMES + 1)),
        write("wide.csv", "x," * limits.CHANNELS + "x\n" + "0," * limits.CHANNELS + "0\n"),
        write("ragged.csv", wide + "\n" + "0," * 4999 + "0\n" + ",\n" * 200_000),
        write("gap.csv", "time,x\n0,1\n0.01,1\n0.02,1\n0.03,1\n900000,1\n"),
        write("classes.txt", "".join(f"c{k}\n" for k in range(50_000))),
        write("far.labels.csv", "start,end,label\n0,1,a\n1,90000000,b\n"),
        write("claim.npy", header_of((10**6, 10**6))),
        zipped(tmp_path / "claim.npz", "x.npy", header_of((10**6, 10**6))),
        zipped(tmp_path / "bomb.actparse", "arrays/0.npy", b"0", limits.MODEL_BYTES + 1),
    ]
    done = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True)
    messages = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(messages) == len(paths), done.stderr
    for path, message in zip(paths, messages, strict=True):
        assert "limit" in message.replace(str(path), ""), message
        path.unlink()
