"""What the default model knows of a task: its order, its timing and departures from both."""
