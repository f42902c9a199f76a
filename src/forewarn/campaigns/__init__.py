"""Acting on scores: the default list, a forecast of the total, and whether contacting customers worked."""
