"""Training SIN. A saved model needs none of it."""
