"""Learning from marks, lists of steps, partly labelled and unlabelled recordings."""
