"""From base columns to the columns that `score` gives."""
