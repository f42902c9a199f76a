"""Solvers and response codes. They know matrices and folds, never logs or files."""
