"""Tests that stop a run whose result would be wrong."""
