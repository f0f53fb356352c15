"""Grammars from label sequences."""

from actparse.grammar.induction.exemplars import from_exemplars, from_parts
from actparse.grammar.induction.learners import induce, smoothed_transitions, task_network
from actparse.grammar.settings import InductionSettings

__all__ = [
    "InductionSettings",
    "from_exemplars",
    "from_parts",
    "induce",
    "smoothed_transitions",
    "task_network",
]
