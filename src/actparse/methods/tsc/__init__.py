"""Transition state clustering, the unsupervised baseline of FOSAPT's section V-B."""

from actparse.methods.tsc.model import TscModel

__all__ = ["TscModel"]
