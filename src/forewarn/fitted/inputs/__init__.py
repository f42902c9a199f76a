"""How a model reads its input, and what that input was like in training."""
