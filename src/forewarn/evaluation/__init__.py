"""Metrics, timeliness and drift, for any model's predictions."""
