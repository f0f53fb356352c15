"""Learning a task's order and timing from labels alone."""
