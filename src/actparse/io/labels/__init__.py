"""Label files: reading them, placing their labels on frames, and writing them."""
