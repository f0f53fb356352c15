"""From channels to features: points, standardised signals, and statistics over windows."""
