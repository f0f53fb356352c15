"""One reader for each kind of signal file. All give a `Table`; `files` chooses among them."""
