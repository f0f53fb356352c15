"""The detector whose signal is the output of another model."""
