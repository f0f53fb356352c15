"""Grammars: text, tree, graph and induction."""
