"""All that turns a file, a pipe or a message into frames.

A reader in `formats` gives a `table`. `schema` decides what its `columns` mean, `identities` makes
one row of each moment, `timing` puts the rows on a `time_grid`, and `poses` blanks unseen points.
`recordings` does all that for a whole file, and `live` for one row at a time.
"""
