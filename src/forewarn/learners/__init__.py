"""The estimators. They know matrices and column sources, never logs or files."""
