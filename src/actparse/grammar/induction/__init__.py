"""Grammars from label sequences."""

from actparse.grammar.induction.exemplars import from_exemplars, from_parts
from actparse.grammar.induction.learners import induce, smoothed_transitions, task_network

__all__ = ["from_exemplars", "from_parts", "induce", "smoothed_transitions", "task_network"]
