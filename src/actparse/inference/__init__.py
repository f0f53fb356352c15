"""Exact inference on a graph of timed arcs."""
