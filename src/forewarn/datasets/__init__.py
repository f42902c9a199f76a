"""A log or a table, brought to labelled examples and a split in time."""
