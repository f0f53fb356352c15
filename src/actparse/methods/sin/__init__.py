"""The Sequential Interval Network (Vo and Bobick), with the paper's detectors, on our engine."""

from actparse.methods.sin.model import SinModel

__all__ = ["SinModel"]
