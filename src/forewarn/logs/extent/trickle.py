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


class _Rhythm:
    """The customers that a calendar has in any stretch of hours, and those to be expected in it."""

    def __init__(self, calendar: Calendar) -> None:
        self.hours, self.seen = calendar.firsts // HOUR, np.concatenate([[0], np.cumsum(calendar.customers)])

    def counted(self, starts: np.ndarray, lengths: np.ndarray | int) -> np.ndarray:
        first, stop = (np.searchsorted(self.hours, hours) for hours in (starts, starts + lengths))
        return np.asarray(self.seen[stop] - self.seen[first])

    def expected(self, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """If the quietest of the four weeks before each start had gone on repeating."""
        weeks = starts - _WEEK * np.arange(1, 5)[:, None]
        counts = lengths // _WEEK * self.counted(weeks, _WEEK) + self.counted(weeks, lengths % _WEEK)
        return np.asarray(np.where(weeks >= self.hours[0], counts, counts[:2].min(axis=0)).min(axis=0))


def hours_before_trickle(calendar: Calendar) -> int:
    """How many of the calendar's hours are the log's own. That is all of them if it ends in no trickle."""
    rhythm, every = _Rhythm(calendar), len(calendar)
    hours, seen = rhythm.hours, rhythm.seen
    cuts = np.flatnonzero(seen[-1] - seen[1:-1] <= max(3, 2 * _TRICKLE * seen[-1])) + 1
    starts, later = hours[cuts - 1] + 1, seen[-1] - seen[cuts]
    lengths = hours[-1] - starts
    usual = rhythm.expected(starts, lengths)
    # One device may be seen in every hour, however small the business is.
    lone = later <= np.minimum(every - cuts + 2, usual / 8)
    fits = np.flatnonzero((usual >= _SURPRISE) & (lone | (later <= _TRICKLE * usual)))
    if not len(fits):
        return every
    # A long trickle lets cuts fit that are too early. The best keeps every hour of ordinary business.
    earliest = np.full(len(fits), starts[fits[0]])
    best = fits[np.argmax(seen[cuts[fits]] - _LULL * rhythm.expected(earliest, starts[fits] - earliest))]
    before, after = calendar[: cuts[best]].daily.customers, calendar[cuts[best] :].daily.customers
    resumed = after.max() > max(
        24 if lone[best] and calendar.is_timed else 3, _LULL * np.median(before[-28:])
    )
    last_year, length = starts[[best]] - _YEAR, lengths[[best]]
    usual_then = rhythm.expected(last_year, length)
    seasonal = usual_then >= _SURPRISE and rhythm.counted(last_year, length) < _LULL * usual_then
    return every if resumed or seasonal else int(cuts[best])


def is_missed(calendar: Calendar, until: int) -> bool:
    """Whether a table's customers were to be expected between its last event and a later time."""
    start = calendar.firsts[-1:] // HOUR + 1
    return bool(_Rhythm(calendar).expected(start, np.maximum(until // HOUR - start, 0)) >= _SURPRISE)
