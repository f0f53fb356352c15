"""Online changepoint detection after Fearnhead and Liu, as FOSAPT's section V-B adapts it."""

from actparse.methods.cpd.model import CpdModel

__all__ = ["CpdModel"]
