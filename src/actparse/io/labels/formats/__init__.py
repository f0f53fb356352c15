"""One reader for each kind of label file. All give a `Labelling` for each tier and subject."""
