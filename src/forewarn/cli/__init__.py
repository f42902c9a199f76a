"""Options, progress and printing."""
