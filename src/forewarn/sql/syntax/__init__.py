"""How each engine spells things, and how a query is put together within its limits."""
