"""FOSAPT (Iqbal, Li, Fourie, Hayes and Shah): online segmentation from partial trajectories."""

from actparse.methods.fosapt.model import FosaptModel

__all__ = ["FosaptModel"]
