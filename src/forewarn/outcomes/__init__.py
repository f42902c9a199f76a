"""What is predicted, for whom, and at which cutoffs."""
