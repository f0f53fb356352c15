"""Learned tasks: fitting, parsing, tracking and the model file."""
