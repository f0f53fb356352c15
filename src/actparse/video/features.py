"""One recording from one video."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from actparse.arrays import Floats
from actparse.data.recording import Recording
from actparse.errors import DataError, UsageError
from actparse.io.datasets.recordings import as_recording
from actparse.io.outputs import open_output
from actparse.video import embeddings, hands, silhouettes, trajectories
from actparse.video.colours import parse_colour
from actparse.video.frames import Video

KINDS = ("hands", "silhouette", "trajectories", "embedding")


def read_video(
    path: str | PathLike[str],
    kind: str = "silhouette",
    *,
    colour: str | None = None,
    codebook: Floats | None = None,
    model: str | None = None,
) -> Recording:
    """Features of each frame, on the video's own clock, which starts at 0.

    Parameters
    ----------
    path : path
        Any video that FFmpeg reads.
    kind : {"silhouette", "hands", "trajectories", "embedding"}
        Which features to take. `docs/video.md` lists the channels of each.
    colour : str, optional
        That of the hands or the silhouette, as `#rrggbb`. By default hands have the colour of
        skin, and a silhouette is what differs from the background.
    codebook : array of shape (words, descriptor), optional
        From `codebook_for`. Trajectories need it.
    model : str, optional
        For embeddings: a timm ResNet's name on the Hugging Face hub, or its folder.

    Returns
    -------
    Recording
        Without labels. Positions are in the file's pixels, and what is not found is NaN.

    Raises
    ------
    UsageError
        If a setting does not belong to `kind`.
    DataError
        If the file cannot be decoded, or nothing is found in any frame.
    MissingExtraError
        Without the extra `video`, or `embed` for embeddings.

    Examples
    --------
    >>> recording = read_video("glove.mp4", "hands", colour="#00c800")  # doctest: +SKIP
    """
    check_settings(kind, colour=colour, codebook=codebook, model=model)
    pixel = None if colour is None else parse_colour(colour)
    channels: Sequence[str]
    if kind == "hands":
        video = Video(Path(path), hands.LONGEST_SIDE)
        values, channels = hands.hand_positions(video, pixel), hands.CHANNELS
    elif kind == "silhouette":
        video = Video(Path(path), silhouettes.LONGEST_SIDE)
        values, channels = silhouettes.silhouette_features(video, pixel), silhouettes.CHANNELS
    elif codebook is not None:
        video = Video(Path(path), trajectories.LONGEST_SIDE)
        values, channels = (
            trajectories.word_counts(video, codebook),
            trajectories.channels(codebook),
        )
    else:
        video = Video(Path(path), embeddings.LONGEST_SIDE)
        network = embeddings.ResNet(model or embeddings.DEFAULT_MODEL)
        values = np.array([network.embed(picture) for picture in video], dtype=float)
        channels = [f"embedding_{index:04}" for index in range(values.shape[1])]
    if np.isnan(values).all():
        raise DataError(
            f"{path}: no {kind} found in any frame. Give the colour to look for with --colour, "
            "or choose another --kind."
        )
    return _on_even_clock(values.round(4), channels, video)


def codebook_for(file: str | PathLike[str], videos: Iterable[str | PathLike[str]]) -> Floats:
    """The visual words that trajectories are counted by.

    Parameters
    ----------
    file : path
        A `.npy` file. If it is absent, the words are learned and saved there.
    videos : iterable of paths
        What to learn from. They are not opened if `file` exists.

    Returns
    -------
    array of shape (words, descriptor)
        For `read_video`. Use the same one for all videos of a task.

    Raises
    ------
    DataError
        If `file` is not a codebook, or the videos show too little motion to learn one.
    """
    if not Path(file).exists():
        codebook = trajectories.learn_codebook(
            Video(Path(v), trajectories.LONGEST_SIDE) for v in videos
        )
        with open_output(file, "codebook") as output:
            np.save(output, codebook)
        return codebook
    try:
        codebook = np.array(np.lib.format.open_memmap(file, mode="r"), dtype=np.float32)
        if codebook.shape != (trajectories.WORDS, trajectories.DESCRIPTOR_SIZE):
            raise ValueError(f"its shape is {codebook.shape}")
    except (OSError, ValueError, TypeError) as error:
        raise DataError(
            f"{file} is not a codebook of trajectory words ({error}). "
            "Name a file that does not exist, and one will be learned."
        ) from error
    return codebook


def check_settings(kind: str, *, colour: str | None, codebook: object, model: str | None) -> None:
    """Refuse settings that do not belong together, before any video is decoded."""
    if kind not in KINDS:
        raise UsageError(f"The kind must be one of {', '.join(KINDS)}, not {kind!r}.")
    owners = (
        ("colour", colour, KINDS[:2]),
        ("codebook", codebook, KINDS[2:3]),
        ("model", model, KINDS[3:]),
    )
    for name, value, kinds in owners:
        if value is not None and kind not in kinds:
            raise UsageError(f"--{name} is for --kind {' or '.join(kinds)}, not {kind}.")
    if colour is not None:
        parse_colour(colour)
    if kind == "trajectories" and codebook is None:
        raise UsageError(
            "Trajectories need --codebook FILE, so that all videos share their words. "
            "If FILE does not exist, it is learned from these videos."
        )


def _on_even_clock(values: Floats, channels: Sequence[str], video: Video) -> Recording:
    """Phones vary their frame rate, so frames go by their time stamps, as rows of a table do."""
    import pandas as pd

    table = pd.DataFrame(values, columns=list(channels))
    table.insert(0, "time", np.subtract(video.times, video.times[0]))
    try:
        return replace(as_recording(table), name=video.path.stem)
    except DataError as error:
        raise DataError(f"{video.path}: its frames' time stamps cannot be used: {error}") from error
