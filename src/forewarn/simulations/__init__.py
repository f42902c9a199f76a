"""Simulated businesses for the demos."""
