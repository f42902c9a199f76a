"""Ridge regression and forward selection."""
