"""The same kernels, run on buckets of a Spark DataFrame."""
