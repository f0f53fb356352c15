"""Transition state clustering, the unsupervised baseline of FOSAPT's section V-B."""

from actparse.methods.tsc.model import TscModel
from actparse.methods.tsc.options import TscOptions

__all__ = ["TscModel", "TscOptions"]
