"""Say why a customer scores high: group columns into topics, choose among them, and put them in words."""
