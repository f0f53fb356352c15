"""Matplotlib plots. Each draws on `ax`, or on a new figure of a fitting size, and returns the axes.

Time is in seconds where a result has a clock, and otherwise in frames. Matplotlib is imported only
when something is drawn.
"""

from actparse.plots.diagram import grammar
from actparse.plots.distributions import durations, probabilities, timing
from actparse.plots.intervals import joint
from actparse.plots.palette import colors
from actparse.plots.ribbons import segments

__all__ = ["colors", "durations", "grammar", "joint", "probabilities", "segments", "timing"]
