"""Video in, steps out: each kind of feature, on clips rendered from masks and from the simulator.

The masks are the work of Blank, Gorelick, Shechtman, Irani and Basri (2005).
"""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import actparse as ap
from actparse import simulate
from actparse.video import codebook_for, read_video
from benchmarks.papers import clips, weizmann
from benchmarks.papers.common import arguments, pooled, show

WORKERS = 8
HELD_OUT = 3


def weizmann_videos(folder, skip=1):
    rng = np.random.default_rng(0)
    for person, pieces in weizmann.clips().items():
        masks, labels = weizmann.join(pieces, rng)
        path = folder / f"{person}_{skip}.mp4"
        clips.write_video(path, clips.from_masks(masks[::skip]), weizmann.RATE / skip)
        yield path, labels[::skip]


def simulated_videos(folder):
    for recording in simulate.assembly(WORKERS):
        path = folder / f"{recording.name}.mp4"
        clips.write_video(path, clips.from_simulation(recording), recording.rate)
        yield path, recording.labels


def run(videos, kind, options, **settings):
    """Frame accuracy on the last videos after learning from the others, and features' speed."""
    if kind == "trajectories":
        paths = [path for path, _ in videos[:-HELD_OUT]]
        settings["codebook"] = codebook_for(paths[0].with_suffix(".npy"), paths[:3])
    began = time.process_time()
    recordings = [replace(read_video(path, kind, **settings), labels=y) for path, y in videos]
    speed = sum(map(len, recordings)) / (time.process_time() - began)
    model = ap.fit(recordings[:-HELD_OUT], **options)
    found = pooled((test, model.parse(test).spans) for test in recordings[-HELD_OUT:])
    return [kind, found.accuracy, round(speed)]


def main():
    default = arguments(__doc__).default
    with tempfile.TemporaryDirectory() as folder:
        people, workers = list(weizmann_videos(Path(folder))), list(simulated_videos(Path(folder)))
        sparse = list(weizmann_videos(Path(folder), skip=5))
        paper = {"grammar": weizmann.paper_grammar(set(people[0][1])), **weizmann.PAPER_OPTIONS}
        bench, masks = ({}, {}) if default else ({"method": "sin"}, paper)
        rows = [
            ["simulated", *run(workers, "hands", bench)],
            ["Weizmann", *run(people, "silhouette", masks, colour="ffffff")],
            ["Weizmann", *run(people, "trajectories", masks)],
            ["Weizmann at 5 Hz", *run(sparse, "embedding", masks)],
        ]
    show(["Clips", "Kind", "Frame accuracy", "Frames per CPU second"], rows)


if __name__ == "__main__":
    main()
