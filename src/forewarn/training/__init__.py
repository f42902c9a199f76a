"""Snapshots, splits, candidates and the backtest."""
