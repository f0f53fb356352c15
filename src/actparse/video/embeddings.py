"""Embeddings from a pretrained ResNet in timm's format, run with NumPy alone."""

from __future__ import annotations

import json
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from actparse.arrays import Floats
from actparse.errors import UsageError
from actparse.extras import require
from actparse.video.frames import Picture

LONGEST_SIDE = 448
DEFAULT_MODEL = "timm/resnet18.a1_in1k"

_ARCHITECTURES = ("resnet18", "resnet34", "resnet50", "resnet101", "resnet152")
_BATCH_NORM_EPSILON = 1e-5


class ResNet:
    """`name` is a model on the Hugging Face hub, or a folder with its two files."""

    def __init__(self, name: str = DEFAULT_MODEL) -> None:
        safetensors = require("safetensors", extra="embed")
        try:
            config = json.loads(_fetch(name, "config.json").read_bytes())
            if config.get("architecture") not in _ARCHITECTURES:
                raise UsageError(
                    f"The model {name!r} is not one of timm's {', '.join(_ARCHITECTURES)}. "
                    f"Try {DEFAULT_MODEL}."
                )
            settings = config["pretrained_cfg"]
            self._size = tuple(settings["input_size"][:0:-1])
            self._mean, self._std = (np.array(settings[k], np.float32) for k in ("mean", "std"))
            load_file = require("safetensors.numpy", extra="embed").load_file
            self.weights = load_file(_fetch(name, "model.safetensors"))
        except (OSError, ValueError, KeyError, safetensors.SafetensorError) as error:
            raise UsageError(
                f"Cannot load the model {name!r}: {str(error).splitlines()[0]} Give its name on "
                "the Hugging Face hub, or a folder with config.json and model.safetensors."
            ) from error
        self._layers: dict[str, tuple[Floats, Floats]] = {}

    def embed(self, picture: Picture) -> Floats:
        """The mean of the last feature map. The picture is squeezed to fit, so none is cut off."""
        cv2 = require("cv2", extra="video")
        fitted = cv2.resize(picture, self._size, interpolation=cv2.INTER_AREA)
        maps = (fitted.astype(np.float32) / 255 - self._mean) / self._std
        maps = self._convolve(maps, "conv1", "bn1", 2).clip(0)
        maps = cv2.dilate(maps, np.ones((3, 3), np.uint8))[::2, ::2]  # max pooling
        for stage in range(1, 5):
            names = (f"layer{stage}.{index}" for index in count())
            blocks = takewhile(lambda name: f"{name}.conv1.weight" in self.weights, names)
            for index, block in enumerate(blocks):
                maps = self._block(maps, block, 2 if stage > 1 and index == 0 else 1)
        return maps.mean(axis=(0, 1))

    def _block(self, maps: Floats, name: str, stride: int) -> Floats:
        strides = (1, stride, 1) if f"{name}.conv3.weight" in self.weights else (stride, 1)
        branch = maps
        for index, step in enumerate(strides, 1):
            branch = self._convolve(branch, f"{name}.conv{index}", f"{name}.bn{index}", step)
            if index < len(strides):
                branch = branch.clip(0)
        if f"{name}.downsample.0.weight" in self.weights:
            maps = self._convolve(maps, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return (maps + branch).clip(0)

    def _convolve(self, maps: Floats, convolution: str, norm: str, stride: int) -> Floats:
        """A convolution and its batch norm on (height, width, channels), as one matrix product."""
        filters = self.weights[f"{convolution}.weight"]
        if convolution not in self._layers:
            gain, bias, mean, variance = (
                self.weights[f"{norm}.{part}"]
                for part in ("weight", "bias", "running_mean", "running_var")
            )
            gain = gain / np.sqrt(variance + _BATCH_NORM_EPSILON)
            matrix = filters.transpose(2, 3, 1, 0).reshape(-1, len(filters)) * gain
            self._layers[convolution] = matrix, bias - mean * gain
        matrix, shift = self._layers[convolution]
        size = filters.shape[-1]
        padded = np.pad(maps, [(size // 2,) * 2, (size // 2,) * 2, (0, 0)])
        windows = sliding_window_view(padded, (size, size, maps.shape[2]))[::stride, ::stride]
        return (windows.reshape(-1, len(matrix)) @ matrix + shift).reshape(*windows.shape[:2], -1)


def _fetch(model: str, file: str) -> Path:
    if Path(model).is_dir():
        return Path(model, file)
    hub: Any = require("huggingface_hub", extra="embed")
    return Path(hub.hf_hub_download(model, file))
