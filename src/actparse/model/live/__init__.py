"""Tracking a stream of frames with a model."""
