"""What comes after the scores: a forecast of the total, and whether contacting customers worked."""
