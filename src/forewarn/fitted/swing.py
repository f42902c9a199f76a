"""How far a whole period's outcomes have fallen from the model's total, for forecasts."""

from msgspec import Struct


class Swing(Struct, frozen=True):
    size: float
    """The standard deviation of a period's error beyond chance, in log-odds or the logarithm of an amount."""
    periods: float
    """How many periods that do not overlap it was measured on."""
    dispersion: float = 1.0
    """An amount's variance is this times its expected value to the power of 1.5."""
