"""All that turns a file, a pipe or a message into frames."""
