"""Grammars: text, tree, graph and induction."""

from actparse.grammar.grammar import Grammar

__all__ = ["Grammar"]
