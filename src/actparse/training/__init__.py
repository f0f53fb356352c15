"""From labelled recordings to the default model."""
