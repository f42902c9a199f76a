"""The three models that `train` can blend."""
