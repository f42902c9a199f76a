"""Whole jobs: train, evaluate, and write features or codes."""
