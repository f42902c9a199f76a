"""The few events that are dated after a log's real end, by a fast clock or as plans.

Where a log really ends, its customers all fall silent at once. So the end is the hour after which almost
nobody is seen, although many were at the same hours of each of the four weeks before.
"""

import numpy as np

from forewarn.logs.extent.calendar import HOUR, Calendar

_WEEK, _YEAR = 7 * 24, 52 * 7 * 24
_SURPRISE = 15
"""A silence means something once this many customers were to be expected in it."""
_TRICKLE, _LULL = 0.02, 0.2
"""Shares of the usual customers. A trickle is under the first. Under the second, an hour is more like a
trickle than like ordinary business."""


def hours_before_trickle(calendar: Calendar) -> int:
    """How many of the calendar's hours are the log's own. That is all of them if it ends in no trickle."""
    hours, seen = calendar.firsts // HOUR, np.concatenate([[0], np.cumsum(calendar.customers)])

    def between(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        return np.asarray(seen[np.searchsorted(hours, stops)] - seen[np.searchsorted(hours, starts)])

    def expected(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """The customers that the quietest of the four weeks before each start would have had."""
        weeks = starts - _WEEK * np.arange(1, 5)[:, None]
        counts = lengths // _WEEK * between(weeks, weeks + _WEEK) + between(weeks, weeks + lengths % _WEEK)
        return np.asarray(np.where(weeks >= hours[0], counts, counts[:2].min(axis=0)).min(axis=0))

    cuts = np.flatnonzero(seen[-1] - seen[1:-1] <= max(3, 2 * _TRICKLE * seen[-1])) + 1
    if not len(cuts):
        return len(hours)
    starts, later = hours[cuts - 1] + 1, seen[-1] - seen[cuts]
    lengths = hours[-1] - starts
    usual = expected(starts, lengths)
    # One device may be seen every day or hour, however small the business is.
    lone = later <= np.minimum(len(hours) - cuts + 2, usual / 8)
    fits = (usual >= _SURPRISE) & (lone | (later <= _TRICKLE * usual))
    if not fits.any():
        return len(hours)
    # Whichever cut fits, the end is the last hour of ordinary business.
    first = int(np.argmax(fits))
    cuts, starts, lengths = cuts[first:], starts[first:], lengths[first:]
    gains = seen[cuts] - _LULL * expected(np.full(len(cuts), starts[0]), starts - starts[0])
    best = int(np.argmax(gains))
    if not fits[first + best]:
        return len(hours)
    start, length = starts[best : best + 1], lengths[best : best + 1]
    before, after = calendar[: cuts[best]].daily.customers, calendar[cuts[best] :].daily.customers
    if after.max() > max(3, _LULL * np.median(before[-28:])):
        return len(hours)  # business has come back after an outage
    last_year = expected(start - _YEAR, length)
    in_season = last_year >= _SURPRISE and between(start - _YEAR, start - _YEAR + length) < _LULL * last_year
    return len(hours) if in_season else int(cuts[best])
