"""Outcomes, feature descriptions, and the kernels that compute them."""
