"""The rows and split of a wide table."""
