"""Conditioning a parse on what is `Known`, by ruling out every parse that breaks a fact."""
