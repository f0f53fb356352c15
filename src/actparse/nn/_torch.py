"""PyTorch, or an error that names its extra."""

from __future__ import annotations

from typing import TYPE_CHECKING

from actparse.arrays import Floats
from actparse.extras import require

if TYPE_CHECKING:
    import torch
else:
    torch = require("torch", extra="torch")

__all__ = ["to_array", "torch"]


def to_array(tensor: torch.Tensor) -> Floats:
    """As float64 on the CPU. It moves first, since some devices have no such type."""
    return tensor.detach().cpu().double().numpy()
