"""The public functions and Model. Heavy layers are imported only when called."""
