from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import actparse as ap
from actparse import simulate
from tests.cli.running import run

av = pytest.importorskip("av", reason="needs the video extra")
pytest.importorskip("cv2", reason="needs the video extra")

from actparse.video import codebook_for, read_video, silhouettes  # noqa: E402
from benchmarks.papers import clips  # noqa: E402


def moving_square(step, frames=24):
    """A textured square that crosses a dark, still picture by `step` pixels a frame."""
    texture = np.random.default_rng(0).integers(120, 256, (8, 8, 1)).repeat(3, 0).repeat(3, 1)
    for frame in range(frames):
        picture = np.full((64, 128, 3), 20, dtype=np.uint8)
        left = 52 + step * (frame - frames // 2)
        picture[20:44, left : left + 24] = texture
        yield picture


@pytest.fixture
def square(tmp_path):
    clips.write_video(path := tmp_path / "square.mp4", moving_square(4), 25)
    return path


def test_video_in_steps_out(tmp_path):
    recordings = []
    for seed in range(4):
        truth = simulate.perform(["plate", "switch", "sticker"], seed=seed, pace=0.6)
        clips.write_video(
            path := tmp_path / f"{seed}.mp4", clips.from_simulation(truth), truth.rate
        )
        recordings.append(replace(read_video(path, "hands"), labels=truth.labels))
    seen = recordings[-1].values
    both = np.isfinite(truth.values).all(axis=1) & np.isfinite(seen).all(axis=1)
    drawn = [[*clips.pixel(row[:2]), *clips.pixel(row[2:])] for row in truth.values[both]]
    assert both.mean() > 0.8
    assert np.median(np.abs(seen[both] - drawn)) < 1
    assert recordings[-1].rate == pytest.approx(30)
    steps = ap.fit(recordings[:-1], method="sin").parse(recordings[-1]).segments
    for found, true in zip(steps[1:4], truth.labels[1:4], strict=True):
        assert found.label == true.label
        assert abs(found.start - true.start) < 10


def test_positions_are_in_the_files_pixels(tmp_path):
    picture = np.zeros((480, 640, 3), dtype=np.uint8)
    picture[100:140, 500:540] = (0, 200, 0)
    clips.write_video(path := tmp_path / "glove.mp4", [picture] * 3, 25)
    found = read_video(path, "hands", colour="#00c800").values[0]
    np.testing.assert_allclose(found, [519.5, 119.5, np.nan, np.nan], atol=1.5)


def test_a_silhouette_is_what_differs_from_the_background(square):
    values = read_video(square).values
    np.testing.assert_allclose(values[:, 0], 63.5 + 4 * (np.arange(24) - 12), atol=1.5)
    np.testing.assert_allclose(values[:, 2:4], 24, atol=2)


def test_shape_ignores_place_and_size_but_not_pose():
    def figure(left, size, arm):
        mask = np.zeros((200, 300), dtype=bool)
        mask[10 : 10 + 8 * size, left : left + 2 * size] = True
        mask[10 + arm * size : 10 + (arm + 1) * size, left : left + 4 * size] = True
        return silhouettes.shape_features(mask)[4:]

    plain = figure(0, 10, 1)
    assert np.abs(figure(150, 20, 1) - plain).sum() < np.abs(figure(0, 10, 4) - plain).sum() / 3
    assert np.isnan(silhouettes.shape_features(np.zeros((9, 9), dtype=bool))).all()


def test_trajectory_words_tell_directions_apart(tmp_path):
    paths = [tmp_path / f"{name}.mp4" for name in ("left", "right", "again")]
    for path, step, frames in zip(paths, (-1, 1, 1), (70, 70, 40), strict=True):
        clips.write_video(path, moving_square(step, frames), 25)
    learned = codebook_for(tmp_path / "words.npy", paths[:2])
    np.testing.assert_array_equal(codebook_for(tmp_path / "words.npy", []), learned)
    recordings = [read_video(path, "trajectories", codebook=learned) for path in paths]
    left, right, again = (recording.values.sum(axis=0) for recording in recordings)
    assert again[right > left].sum() > 0.8 * again.sum() > 0
    other = read_video(paths[2], "trajectories", codebook=learned[::-1])
    assert not set(other.channels) & set(recordings[0].channels)


def test_dropped_frames_keep_their_time(tmp_path):
    with av.open(str(path := tmp_path / "gap.mkv"), "w") as container:
        stream = container.add_stream("ffv1", rate=25, width=128, height=64)
        for index, picture in enumerate(moving_square(4)):
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts, frame.time_base = 50 + index + 6 * (index >= 12), Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    recording = read_video(path)
    assert (len(recording), recording.origin) == (30, 0)
    assert np.isnan(recording.values[:, 0]).nonzero()[0].tolist() == list(range(12, 18))


def write_glove(path, stamps, codec, **options):
    with av.open(str(path), "w") as container:
        container.metadata["title"] = "cafe"
        stream = container.add_stream(codec, rate=25, width=192, height=64, options=options)
        for stamp in stamps:
            picture = np.zeros((64, 192, 3), dtype=np.uint8)
            picture[20:40, 2 * stamp : 2 * stamp + 20] = (0, 200, 0)
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts, frame.time_base = stamp, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("suffix", ["avi", "mp4", "mkv", "ts"])
@pytest.mark.parametrize(("codec", "b_frames"), [("libx264", 3), ("libx264", 16), ("mpeg4", 2)])
def test_b_frames_stay_in_order(tmp_path, suffix, codec, b_frames):
    options = {"bf": str(b_frames), "b_strategy": "0"}
    path = write_glove(tmp_path / f"glove.{suffix}", range(80), codec, **options)
    recording = read_video(path, "hands", colour="00c800")
    assert recording.rate == 25
    np.testing.assert_allclose(recording.values[:, 0], 9.5 + 2 * np.arange(80), atol=0.9)


def test_a_clock_that_restarts_is_not_sorted_away(tmp_path):
    path = write_glove(tmp_path / "joined.ts", range(60), "libx264")
    path.write_bytes(2 * path.read_bytes())
    with pytest.raises(ap.DataError, match=r"joined\.ts.*goes back"):
        read_video(path, "hands", colour="00c800")


@pytest.mark.parametrize("suffix", ["avi", "mp4"])
def test_metadata_in_any_encoding(tmp_path, suffix):
    path = write_glove(tmp_path / f"glove.{suffix}", range(10), "mpeg4")
    data = path.read_bytes()
    assert b"cafe" in data
    path.write_bytes(data.replace(b"cafe", b"caf\xe9"))
    assert len(read_video(path, "hands", colour="00c800")) == 10


def test_videos_from_the_field(shared):
    folder = shared / "formats/field/video"
    found = read_video(folder / "h264_b.avi", "hands", colour="00c800").values[:5, 0]
    np.testing.assert_allclose(found, [10, 12, 14, 16, 18], atol=0.6)
    assert len(read_video(folder / "latin1.avi", "hands", colour="00c800")) == 60


def test_the_command_writes_a_recording_and_keeps_an_edited_one(square, tmp_path):
    output = tmp_path / "out.csv"
    assert run("features", square, "-o", output).status == 0
    np.testing.assert_allclose(ap.read_recording(output).values, read_video(square).values)
    assert run("features", square, "-o", output).status == 0
    output.write_text("mine")
    assert "--force" in run("features", square, "-o", output).err
    assert run("features", square, "-o", output, "--force").status == 0


def test_a_bad_video_does_not_stop_the_others(square, tmp_path):
    (bad := tmp_path / "bad.mp4").write_bytes(square.read_bytes()[:200])
    result = run("features", bad, tmp_path / "absent.mp4", square, "-o", tmp_path / "out")
    assert result.status == 2
    assert "bad.mp4" in result.err and "2 of 3 videos failed" in result.err
    assert [path.name for path in (tmp_path / "out").glob("[!.]*")] == ["square.csv"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--kind", "faces"], "hands, silhouette"),
        (["--kind", "hands"], "no hands found"),
        (["--colour", "red"], "hexadecimal"),
        (["--kind", "trajectories"], "need --codebook"),
        (["--kind", "trajectories", "--codebook", "square.mp4"], "not a codebook"),
        (["--model", "x"], "is for --kind embedding"),
        (["square.mp4"], "names a folder"),
    ],
)
def test_mistakes_are_explained(square, monkeypatch, arguments, message):
    monkeypatch.chdir(square.parent)
    result = run("features", square, "-o", "out.csv", *arguments)
    assert result.status == 2
    assert message in result.err
