"""From the user's tables to a model's base columns."""
