"""How far actual amounts fall from the expected ones."""

import numpy as np
from msgspec import Struct

_COVERED, _TAIL = 0.8, 0.1
_MOST_BANDS, _FEWEST_ROWS_A_BAND = 16, 150


class Spread(Struct, frozen=True):
    """An 80% interval for each expected amount, as straight lines between knots.

    `expected` rises from 0 to the largest amount in training, and no prediction is allowed above that.
    """

    expected: tuple[float, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]

    @classmethod
    def of(cls, expected: np.ndarray, actual: np.ndarray, weights: np.ndarray, largest: float) -> "Spread":
        """Measure it on predictions for rows that the model has not seen."""
        order = np.argsort(expected, kind="stable")
        order = order[weights[order] > 0]
        bands = np.array_split(order, np.clip(len(order) // _FEWEST_ROWS_A_BAND, 1, _MOST_BANDS))
        ratios = {
            float(np.median(expected[rows])): _ends(actual[rows] / expected[rows], weights[rows])
            for rows in bands
        }
        ratios = {knot: ends for knot, ends in ratios.items() if knot < largest} | {
            largest: ratios[max(ratios)]
        }
        knots = np.array([0.0, *ratios])
        low, high = knots * np.array([(0.0, 0.0), *ratios.values()]).T
        return cls(tuple(knots.tolist()), tuple(low.tolist()), tuple(high.tolist()))

    def around(self, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The capped expected amounts, and the low and high ends of their intervals."""
        capped = np.minimum(expected, self.expected[-1])
        low, high = (np.interp(capped, self.expected, ends) for ends in (self.low, self.high))
        return capped, np.minimum(low, capped), np.maximum(high, capped)


def _ends(ratios: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """Nothing falls under a low end of zero, so the whole share that is missed then lies above."""
    low, high, highest = np.quantile(
        ratios, [_TAIL, _COVERED, _COVERED + _TAIL], weights=weights, method="inverted_cdf"
    )
    return float(low), float(highest if low > 0 else high)
