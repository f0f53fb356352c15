import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import actparse as ap
from actparse.io.archive import read_archive, write_archive
from actparse.model.migrations import VERSION
from tests.pinned.cases import FOLDER

MODEL, SIGNAL = FOLDER / "default_induced.actparse", FOLDER / "signal.csv"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "task.actparse"


def members():
    with zipfile.ZipFile(MODEL) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def repack(path, parts):
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return path


def places(stored):
    """Every container in `stored` with each of its keys."""
    for key in stored if isinstance(stored, dict) else range(len(stored)):
        yield stored, key
        if isinstance(stored[key], (dict, list)):
            yield from places(stored[key])


def test_loading_and_parsing_need_no_scikit_learn():
    script = "import sys, actparse; sys.modules['sklearn'] = None;"
    script += "actparse.load(sys.argv[1]).parse(sys.argv[2]).segments"
    subprocess.run([sys.executable, "-c", script, MODEL, SIGNAL], check=True)


def test_saving_again_gives_the_same_bytes(path, tmp_path):
    ap.load(MODEL).save(path)
    ap.load(path).save(tmp_path / "again")
    assert path.read_bytes() == (tmp_path / "again").read_bytes()


def test_any_stored_value_comes_back(path):
    array = np.arange(6, dtype=">i2").reshape(2, 3).T
    plain = {"$array": "=1+1", "$$": [None, True, -np.inf, 0.1], "é": {"$float": 3}}
    write_archive(path, {"plain": plain, "arrays": [array, np.empty((0, 2)), np.array(True)]}, 1)
    stored = read_archive(path, VERSION)[0]
    assert stored["plain"] == plain
    assert [one.shape for one in stored["arrays"]] == [(3, 2), (0, 2), ()]
    assert stored["arrays"][0].tolist() == array.tolist()


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.999])
def test_a_file_that_is_cut_short(path, share):
    data = MODEL.read_bytes()
    path.write_bytes(data[: int(share * len(data))])
    with pytest.raises(ap.ModelFileError, match="cut short"):
        ap.load(path)


def test_a_changed_byte_is_noticed_or_harmless(path):
    whole, rng, noticed = MODEL.read_bytes(), np.random.default_rng(0), 0
    ap.load(MODEL).save(path)
    saved = path.read_bytes()
    # Half of the changes hit the end, where the archive's directory is.
    for at in [*rng.integers(len(whole), size=40), *-rng.integers(1, 2000, size=40)]:
        data = bytearray(whole)
        data[at] ^= int(rng.integers(1, 256))
        path.write_bytes(data)
        try:
            ap.load(path).save(path, force=True)
            assert path.read_bytes() == saved
        except ap.ModelFileError:
            noticed += 1
    assert noticed > 40


def test_an_edited_member_fails_its_checksum(path):
    parts = members()
    parts["content.json"] = parts["content.json"].replace(b"background", b"backgrount")
    with pytest.raises(ap.ModelFileError, match="checksum"):
        ap.load(repack(path, parts))


def test_a_newer_version_asks_for_an_upgrade(path):
    manifest = json.dumps({"format": "actparse model", "version": 3})
    with pytest.raises(ap.ModelFileError, match=r"version 3.*Upgrade"):
        ap.load(repack(path, {"actparse.json": manifest}))


def test_other_files_are_named_for_what_they_are(path):
    with pytest.raises(ap.ModelFileError, match="no model file"):
        ap.load(path)
    write_archive(path, {}, 1, kind="snapshot")
    with pytest.raises(ap.ModelFileError, match="snapshot"):
        ap.load(path)
    write_archive(path, read_archive(MODEL, VERSION)[0] | {"method": "future"}, 1, force=True)
    with pytest.raises(ap.ModelFileError, match="'future'"):
        ap.load(path)


def wrong(value, rng):
    if not isinstance(value, np.ndarray):
        return [None, -1, 10**6, "x", [], {}, np.nan][rng.integers(7)]
    spoilt = value.copy()
    if spoilt.size:
        spoilt.flat[rng.integers(spoilt.size)] = (
            np.iinfo(value.dtype).max if value.dtype.kind in "iu" else np.nan
        )
    return [spoilt, np.atleast_1d(value)[:-1], value[..., None], None][rng.integers(4)]


@pytest.mark.parametrize("seed", range(60))
def test_wrong_content_with_right_checksums_raises_only_our_errors(path, seed):
    stored, rng = read_archive(MODEL, VERSION)[0], np.random.default_rng(seed)
    found = [(c, k) for c, k in places(stored) if isinstance(c, dict) or k == 0]
    container, key = found[rng.integers(len(found))]
    container[key] = wrong(container[key], rng)
    write_archive(path, stored, 1)
    try:
        parse = ap.load(path).parse(SIGNAL)
    except ap.ActparseError:
        return
    assert np.isfinite(parse.frame_probabilities).all()
