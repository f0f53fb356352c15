"""Rendering videos from masks and from simulated hand tracks."""

import av
import cv2
import numpy as np

from actparse import simulate

SKIN = (224, 172, 125)
PIXELS_PER_CM = 2.5


def write_video(path, pictures, rate):
    """Encode (height, width, 3) pictures as lossy H.264, as a camera would."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=round(rate), options={"preset": "ultrafast"})
        for index, picture in enumerate(pictures):
            if not index:
                stream.codec_context.height, stream.codec_context.width = picture.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode())


def from_masks(masks):
    """A white figure on black, from (frames, height, width) masks."""
    for mask in masks:
        yield np.repeat(mask[..., None], 3, axis=2).astype(np.uint8) * 255


def from_simulation(recording):
    """The bench from above, with its bins and two hands. A hand that was lost is not drawn."""
    bench = np.full((180, 320, 3), (70, 90, 110), dtype=np.uint8)
    for place in simulate.BINS.values():
        cv2.rectangle(
            bench, pixel(np.subtract(place, 5)), pixel(np.add(place, 5)), (40, 60, 160), -1
        )
    for hands in recording.values.reshape(-1, 2, 2):
        picture = bench.copy()
        for hand in hands[np.isfinite(hands).all(axis=1)]:
            cv2.circle(picture, pixel(hand), 9, SKIN, -1, cv2.LINE_AA)
        yield picture


def pixel(place):
    """Where a place on the bench is in the picture."""
    return round(160 + PIXELS_PER_CM * place[0]), round(170 - PIXELS_PER_CM * place[1])
