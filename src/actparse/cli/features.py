"""`actparse features`"""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from actparse.cli import console, options
from actparse.cli.bars import progress_bars
from actparse.errors import DataError, OutputError, UsageError

_SUFFIXES = (".csv", ".npz", ".parquet")


def features(
    videos: Annotated[list[Path], typer.Argument(metavar="VIDEO...", help="Video files.")],
    *,
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="OUT", help="A .csv, .npz or .parquet file, or a folder."
        ),
    ],
    kind: Annotated[
        str, typer.Option(metavar="NAME", help="hands, silhouette, trajectories or embedding.")
    ] = "silhouette",
    colour: Annotated[
        str | None, typer.Option(metavar="RRGGBB", help="That of the hands or the silhouette.")
    ] = None,
    codebook: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The trajectory words. Learned if FILE does not exist."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="A timm ResNet for embeddings, or a folder.")
    ] = None,
    force: options.Force = False,
) -> None:
    """Turn videos into recordings."""
    from actparse import io
    from actparse.video.features import check_settings, codebook_for, read_video

    check_settings(kind, colour=colour, codebook=codebook, model=model)
    targets = _targets(videos, output)
    inputs = io.outputs.FileSet(videos)
    for target in targets:
        io.outputs.check_output(target, "signal", inputs=inputs, force=force)
        if codebook is not None and target.resolve() == codebook.resolve():
            raise UsageError(f"{target} cannot be both the codebook and an output.")

    failures = 0
    with progress_bars():
        words = None if codebook is None else codebook_for(codebook, videos)
        for video, target in zip(videos, targets, strict=True):
            try:
                recording = read_video(video, kind, colour=colour, codebook=words, model=model)
                io.write_recording(target, recording, force=force)
            except (DataError, OutputError) as error:
                if len(videos) == 1:
                    raise
                failures += 1
                console.error(error)
            else:
                size = f"{len(recording):,} frames of {len(recording.channels)} channels"
                console.say(f"Wrote {target}: {size}.")
    if failures:
        raise DataError(f"{failures} of {len(videos)} videos failed.")


def _targets(videos: list[Path], output: Path) -> list[Path]:
    if output.suffix.lower() in _SUFFIXES and not output.is_dir():
        if len(videos) > 1:
            raise UsageError(f"With several videos, -o names a folder, not the file {output}.")
        return [output]
    if output.suffix and not output.is_dir():
        raise UsageError(f"-o must be a folder or end in one of {', '.join(_SUFFIXES)}: {output}.")
    stem, uses = Counter(video.stem.casefold() for video in videos).most_common(1)[0]
    if uses > 1:
        raise UsageError(f"{uses} videos would all be written to {stem}.csv. Rename them.")
    return [output / f"{video.stem}.csv" for video in videos]
