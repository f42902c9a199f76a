"""The snapshots, features and split of a log."""
