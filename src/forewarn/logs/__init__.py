"""Event logs: which column is which, where the log ends, and how it is held."""
