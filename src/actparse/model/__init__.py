"""What a saved model needs to run: its task, its parse, its tracker and its file."""
