"""Class probabilities from one-byte features, on plain arrays."""
