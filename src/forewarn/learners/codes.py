"""Response codes: the mean response of each level of a column, smoothed toward the mean of all rows."""

from collections.abc import Sequence

import numpy as np

from forewarn.factorize import factorize
from forewarn.learners.folds import Split
from forewarn.parallel import kernel


class Levels:
    """The distinct values of a column, as `keys`, and each row's position among them, as `places`.

    `responses` come from `Task.responses`. `smooth` is the prior's weight in rows, and None estimates it.
    Results by level end with an entry for unseen values.
    """

    def __init__(self, values: np.ndarray) -> None:
        self.places, self.keys = factorize(values)

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.places, minlength=len(self.keys) + 1)

    @property
    def others(self) -> np.ndarray:
        """For each row, how many other rows have its value, since a new row does not count itself either."""
        return np.asarray(self.counts[self.places] - 1)

    def codes(self, responses: np.ndarray, smooth: float | None = None) -> np.ndarray:
        """For each response, the code of each level, learnt from all the rows."""
        rows, levels = np.arange(len(self.places)), np.arange(len(self.keys) + 1, dtype=np.int32)
        table = np.empty((len(responses), len(levels)))
        for response, codes in zip(responses, table):
            _fill_codes(self.places, len(levels), response, rows, _weight(smooth), levels, codes)
        return table

    def out_of_fold(
        self, responses: np.ndarray, splits: Sequence[Split], smooth: float | None = None
    ) -> np.ndarray:
        """For each response, each row's code from the other side of its split.

        Rows that no split validates, such as the earliest of a forward split, get the first split's prior.
        """
        codes = np.empty((len(responses), len(self.places)))
        for number, (train, valid) in enumerate(splits):
            levels, found = self.places.take(valid), np.empty(len(valid))
            for response, row in zip(responses, codes):
                prior = _fill_codes(
                    self.places, len(self.keys), response, train, _weight(smooth), levels, found
                )
                if not number:
                    row[:] = prior
                row[valid] = found
        return codes


def _weight(smooth: float | None) -> float:
    """The kernel takes a negative weight as a request to estimate it."""
    return -1.0 if smooth is None else float(smooth)


@kernel
def _fill_codes(
    places: np.ndarray,
    count: int,
    responses: np.ndarray,
    rows: np.ndarray,
    smooth: float,
    asked: np.ndarray,
    codes: np.ndarray,
) -> float:
    """Learn from `rows`, fill in the codes of the levels `asked`, and return the prior."""
    # A level's rows and sum are neighbours in memory, and unsigned positions skip the test for negative ones.
    tallies, total, total_square = np.zeros((count, 2)), 0.0, 0.0
    for place in range(len(rows)):
        row = np.uint64(rows[place])
        own, response = np.uint64(places[row]), responses[row]
        tallies[own, 0] += 1
        tallies[own, 1] += response
        total, total_square = total + response, total_square + response * response
    prior = total / max(len(rows), 1)
    variance = total_square / max(len(rows), 1) - prior * prior
    if smooth < 0:
        # Empirical Bayes: the one-way ANOVA estimate of the share of variance that lies between levels.
        seen, between, squares = 0, 0.0, 0.0
        for level in range(count):
            size, found = tallies[level, 0], tallies[level, 1]
            seen += size > 0
            between += (found - size * prior) ** 2 / max(size, 1.0)
            squares += size * size
        room = len(rows) - squares / max(len(rows), 1) - (seen - 1)
        share = (between / variance - (seen - 1)) / room if room > 0.5 and variance > 1e-12 else 0.0
        # Levels that look pure are trusted only as far as there are repeated rows to show it.
        smooth = max(1 / max(share, 0.01) - 1, 1 / max(room, 1.0))
    for place, level in enumerate(asked):
        size = tallies[level, 0] + smooth
        codes[place] = (tallies[level, 1] + smooth * prior) / size if size else prior
    return prior
