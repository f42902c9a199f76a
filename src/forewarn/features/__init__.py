"""Descriptions of window features, and the kernels that compute them."""
