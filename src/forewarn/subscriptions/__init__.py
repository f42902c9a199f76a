"""A table of subscriptions or contracts: who is live at a cutoff, what is known of them, and who cancels."""
