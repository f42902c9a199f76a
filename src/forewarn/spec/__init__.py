"""Every keyword, typed and explained once. Python, the command line and project files all build it."""
