import csv
import subprocess
import sys

import numpy as np
import pytest

from actparse import Clock, OutputError, Segment, io, read_recording
from actparse.data.segments import to_frame_labels
from actparse.io.atomic import atomic_write

LABELS = ["=1+1", "'=x", "-5", "@a", "a,b", 'say "hi"', "a;=b", "007", "NA", "?", "拧 é", "<b>&"]


def random_result(seed, clock):
    rng = np.random.default_rng(seed)
    edges = np.cumsum([0, *rng.integers(1, 40, rng.integers(1, 12))]).tolist()
    spans = zip(rng.choice(LABELS, len(edges)).tolist(), edges, edges[1:], strict=False)
    return [clock.timed(Segment(*span), rng.random()) for span in spans]


@pytest.mark.parametrize("format", io.LABEL_FORMATS)
@pytest.mark.parametrize("seed", range(25))
def test_each_writer_round_trips(tmp_path, format, seed):
    clock = [Clock(30), Clock(30000 / 1001, 2.5), Clock(120, 1.7e9), Clock(7.5, 722.1)][seed % 4]
    result = random_result(seed, clock)
    stamps = clock.seconds(np.arange(max(result[-1].end, 2)))
    result[-1] = clock.timed(result[-1]._replace(end=len(stamps)))
    path = tmp_path / f"take{io.LABEL_FORMATS[format]}"
    io.write_labels(path, result, format=format)
    back = read_recording({"time": stamps, "x": np.zeros(len(stamps))}, labels=path)
    assert back.frame_labels() == to_frame_labels(result, len(stamps))
    if format != "mstcn":
        assert list(back.labels) == result


@pytest.mark.parametrize("clock", [Clock(), Clock(25), Clock(100, 1.7e9)])
@pytest.mark.parametrize("suffix", [".csv", ".json"])
def test_a_result_reads_back_with_no_signal(tmp_path, clock, suffix):
    result = random_result(3, clock)
    io.write_labels(tmp_path / f"out{suffix}", result)
    assert io.read_labels(tmp_path / f"out{suffix}").segments() == result


@pytest.mark.parametrize("separator", ",;\t")
def test_no_cell_is_a_formula_whatever_a_spreadsheet_splits_by(separator):
    text = io.format_labels([(label, k, k + 1) for k, label in enumerate(LABELS[:4])])
    cells = [cell for row in csv.reader(text.splitlines(), delimiter=separator) for cell in row]
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]
    assert "'=1+1" in text


def test_a_label_that_a_format_cannot_hold_is_refused():
    with pytest.raises(OutputError, match="cannot hold"):
        io.format_labels([Clock(30).timed(Segment("a\nb", 0, 1))], "audacity")


def test_an_interrupted_write_leaves_the_earlier_file(write, tmp_path):
    path = write("out.csv", "earlier")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert (path.read_text(), list(tmp_path.iterdir())) == ("earlier", [path])


def test_a_write_that_finds_no_room_leaves_the_earlier_file(write, tmp_path):
    pytest.importorskip("resource")
    path = write("out.csv", "earlier")
    script = (
        "import resource, sys; from actparse.io.outputs import write_text;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000));"
        "write_text(sys.argv[1], 'x' * 5000, 'labels', force=True)"
    )
    done = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert "OutputError: Cannot write" in done.stderr
    assert (path.read_text(), list(tmp_path.iterdir())) == ("earlier", [path])
