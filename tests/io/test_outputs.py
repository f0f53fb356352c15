import os
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from actparse import OutputError, io
from actparse.io import provenance
from actparse.io.archive import write_archive
from actparse.io.outputs import open_output, write_text
from tests import easy_task


def test_only_an_unchanged_file_of_the_same_kind_is_replaced(tmp_path):
    path = tmp_path / "out.csv"
    for text in "abcdefa":
        write_text(path, text, "result")
    with pytest.raises(OutputError, match="is a result of parse, not a label file"):
        write_text(path, "b", "labels")
    status = path.stat()
    path.write_text("z")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    with pytest.raises(OutputError, match="was changed"):
        write_text(path, "b", "result")
    assert path.read_text() == "z"
    write_text(path, "b", "labels", force=True)
    write_text(path, "c", "labels")
    assert path.read_text() == "c"


@pytest.mark.parametrize("earlier", ["", "same"])
def test_a_stranger_s_file_is_replaced_if_nothing_is_lost(write, earlier):
    path = write("out.csv", earlier)
    write_text(path, "same", "labels")
    assert path.read_text() == "same"


def test_not_even_force_replaces_an_input_under_another_name(write):
    theirs = write("b.csv", "mine")
    link = theirs.with_name("link.csv")
    link.hardlink_to(theirs)
    with pytest.raises(OutputError, match="is an input"):
        io.write_labels(link, [("a", 0, 1)], inputs=[theirs], force=True)


def test_an_edit_made_during_the_write_is_kept(tmp_path):
    path = tmp_path / "out.csv"
    write_text(path, "first", "result")
    with pytest.raises(OutputError, match="was changed"), open_output(path, "result") as file:
        file.write(b"second")
        path.write_text("corrected")
    assert path.read_text() == "corrected"


@pytest.mark.parametrize("renames_done", [0, 1])
def test_a_kill_between_the_two_writes_leaves_a_known_version(tmp_path, monkeypatch, renames_done):
    path, rename, calls = tmp_path / "out.csv", Path.replace, iter(range(9))
    write_text(path, "first", "result", made_from="old")

    def dying(draft, target):
        if next(calls) == renames_done:
            raise KeyboardInterrupt
        return rename(draft, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", dying)
        write_text(path, "second", "result", made_from="new")
    assert (path.read_text(), provenance.current_version(path).made_from) == ("first", "old")
    write_text(path, "third", "result")


def test_parallel_writers_into_one_folder_lose_no_hash(tmp_path):
    paths = [tmp_path / "new" / f"{number}.csv" for number in range(64)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda path: write_text(path, path.stem, "result"), paths))
    assert {provenance.unchanged_kind(path) for path in paths} == {"result"}


@pytest.mark.parametrize("damage", [b"", b"\xff{", b"[]", b'{"versions": [3]}'])
def test_a_damaged_record_protects_its_file(tmp_path, damage):
    write_text(tmp_path / "out.csv", "first", "result")
    (record,) = (tmp_path / provenance.HASH_FOLDER).iterdir()
    record.write_bytes(damage)
    with pytest.raises(OutputError, match="--force"):
        write_text(tmp_path / "out.csv", "second", "result")


def test_an_output_is_written_even_if_its_hash_cannot_be(write, caplog):
    path = write(provenance.HASH_FOLDER, "in the way").with_name("out.csv")
    write_text(path, "first", "result")
    assert path.read_text() == "first"
    assert "will need --force" in caplog.text


def test_hashes_move_with_their_folder_and_are_no_data(tmp_path):
    easy_task.write(tmp_path / "here", range(2))
    there = Path(shutil.move(tmp_path / "here", tmp_path / "there"))
    io.write_recording(there / "take0.csv", easy_task.perform(5))
    assert [one.name for one in io.read_recordings(there)] == ["take0", "take1"]
    assert len(io.input_files(there)) == len(list(there.rglob("*take*"))) == 4


@pytest.mark.parametrize("suffix", [".csv", ".npz", ".parquet"])
def test_a_script_can_write_its_recording_again_without_the_hashes(tmp_path, suffix):
    io.write_recording(tmp_path / f"a{suffix}", easy_task.perform(0))
    shutil.rmtree(tmp_path / provenance.HASH_FOLDER)
    io.write_recording(tmp_path / f"a{suffix}", easy_task.perform(0))
    assert provenance.unchanged_kind(tmp_path / f"a{suffix}") == "signal"


@pytest.mark.parametrize("edited", ["a.csv", "a.labels.csv"])
def test_a_recording_is_refused_whole(tmp_path, edited):
    io.write_recording(tmp_path / "a.csv", easy_task.perform(0))
    (tmp_path / edited).write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.glob("a.*")}
    other = easy_task.perform(1)
    with pytest.raises(OutputError, match="was changed"):
        io.write_recording(tmp_path / "a.csv", other)
    assert {path: path.read_bytes() for path in before} == before
    io.write_recording(tmp_path / "a.csv", other, force=True)
    assert io.read_recording(tmp_path / "a.csv").labels == other.labels


def add_member(path):
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(zipfile.ZipInfo("notes.txt"), "mine")


def pack_again(path):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)


def append(path):
    path.write_bytes(path.read_bytes() + b"\n")


@pytest.mark.parametrize("change", [add_member, pack_again, append])
def test_a_model_file_speaks_for_itself(tmp_path, change):
    path = tmp_path / "task.actparse"
    write_archive(path, {"weights": np.arange(3)}, 1)
    write_archive(path, {"weights": np.arange(4)}, 1)
    assert list(tmp_path.iterdir()) == [path]
    with pytest.raises(OutputError, match="is a model file, not a snapshot"):
        write_archive(path, {}, 1, kind="snapshot")
    change(path)
    with pytest.raises(OutputError, match="--force"):
        write_archive(path, {}, 1)


def test_a_model_of_the_first_release_needs_no_force():
    models = list((Path(__file__).parents[1]).rglob("version1/*.actparse"))
    assert {provenance.unchanged_kind(path) for path in models} == {"model"}
