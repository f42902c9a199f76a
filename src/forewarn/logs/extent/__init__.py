"""Where a log starts and ends, and what is missing in between."""
