"""The Sequential Interval Network (Vo and Bobick), with the paper's detectors, on our engine."""

from actparse.methods.sin.model import SinModel
from actparse.methods.sin.options import SinOptions

__all__ = ["SinModel", "SinOptions"]
