"""Who is about to leave or buy, from a customer event log or table."""
