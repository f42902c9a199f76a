"""From labelled examples to a scorer."""
