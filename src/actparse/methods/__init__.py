"""The published methods, behind the same calls as the default model."""
