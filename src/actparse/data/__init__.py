"""The plain data that every other package passes around: recordings, scores and results."""
