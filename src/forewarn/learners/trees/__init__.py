"""LightGBM and its tuning."""
