"""From video files to recordings. Needs the `video` extra."""

from actparse.video.features import KINDS, codebook_for, read_video

__all__ = ["KINDS", "codebook_for", "read_video"]
