"""FOSAPT (Iqbal, Li, Fourie, Hayes and Shah): online segmentation from partial trajectories."""

from actparse.methods.changepoints.options import SearchOptions
from actparse.methods.fosapt.model import FosaptModel

__all__ = ["FosaptModel", "SearchOptions"]
