"""Whether a signal is one that the model can read, and repairs for when it nearly is."""
