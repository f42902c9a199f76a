"""Stray dates, outages and a part-finished last day, from the number of events on each day.

`days` are the sorted days that have events, and `counts` their events.
"""

import numpy as np

_YEAR = 365
_SURPRISE = 30
"""A silence means something once this many events were to be expected in it."""


def trusted_days(days: np.ndarray, counts: np.ndarray, end_is_known: bool) -> slice:
    """The days that are not strays."""
    eras = np.split(np.arange(len(days)), np.flatnonzero(np.diff(days) > 10 * _YEAR) + 1)
    era = max(eras, key=lambda era: (len(era), counts[era].sum()))
    first, stop = int(era[0]), int(era[-1]) + 1
    first += _early_strays(days[first:stop], counts[first:stop])
    if not end_is_known:
        stop -= _late_strays(days[first:stop], counts[first:stop])
    return slice(first, stop)


def outages(days: np.ndarray, counts: np.ndarray, end_day: int) -> list[tuple[int, int]]:
    """Runs of three or more empty days, as [first, stop), that are not the log's usual rhythm."""
    steps = np.diff(days, append=max(end_day, days[-1]))
    routine = np.quantile(steps, 0.9, method="lower")
    unusual = np.flatnonzero((steps > 3) & (steps > 1.5 * routine)).tolist()
    return [
        (int(days[index]) + 1, int(days[index] + steps[index]))
        for index in unusual
        if _recent_rate(days, counts, index) * (steps[index] - 1) >= _SURPRISE
    ]


def stops_early(days: np.ndarray, counts: np.ndarray, open_days: np.ndarray) -> bool:
    """Whether a table falls silent for far longer than is its habit, while others go on in `open_days`."""
    later = open_days[open_days > days[-1]]
    steady = np.flatnonzero(later - days[-1] <= 3 * np.arange(1, len(later) + 1))  # not just a few plans
    if not len(steady) or len(days) < 3:
        return False
    silence, usual = later[steady[-1]] - days[-1], np.quantile(np.diff(days), 0.99, method="higher")
    expected = _recent_rate(days, counts, len(days) - 1) * (steady[-1] + 1)
    return bool(silence > max(4, 2 * usual) and expected >= _SURPRISE)


def last_day_is_partial(days: np.ndarray, counts: np.ndarray) -> bool:
    """Whether it has under half the events of the quietest of the same weekdays just before it."""
    peers = counts[np.isin(days, days[-1] - 7 * np.arange(1, 5))]
    peers = peers if len(peers) else counts[-8:-1]
    return bool(len(peers) and peers.min() >= 20 and counts[-1] < peers.min() / 2)


def _early_strays(days: np.ndarray, counts: np.ndarray) -> int:
    """A slow start is real, so only a silence of over a year sets early events apart."""
    few = np.cumsum(counts)[:-1] <= _few(counts)
    apart = np.flatnonzero(few & (np.diff(days) > _YEAR))
    return int(apart[-1]) + 1 if len(apart) else 0


def _late_strays(days: np.ndarray, counts: np.ndarray) -> int:
    """A trickle after a busy log falls silent. A return to full days is the end of an outage instead."""
    later = counts.sum() - np.cumsum(counts)
    for first, stop in outages(days, counts, days[-1]):
        index = int(np.searchsorted(days, first)) - 1
        trickle = counts[index + 1 :].max() <= counts[: index + 1][-2:].max() / 5
        trickle &= not _fell_silent(days, counts, first - 364, stop - 364)  # as it does each year
        if later[index] <= _few(counts) and (trickle or stop - first > _YEAR):
            return len(days) - index - 1
    return 0


def _fell_silent(days: np.ndarray, counts: np.ndarray, first: int, stop: int) -> bool:
    """Whether the days from `first` to `stop` had under a fifth of the events of as many days before them."""
    before, during = (
        counts[(days >= a) & (days < b)].sum() for a, b in ((2 * first - stop, first), (first, stop))
    )
    return bool(during < before / 5)


def _few(counts: np.ndarray) -> float:
    """The most events that can be strays. In a log of a few rows, none stands out."""
    return max(0.005 * counts.sum(), min(counts.sum() // 30, 3))


def _recent_rate(days: np.ndarray, counts: np.ndarray, index: int) -> float:
    """Events a day over the four weeks that end on `days[index]`."""
    first = np.searchsorted(days, days[index] - 27)
    return float(counts[first : index + 1].sum() / min(28, max(days[index] - days[0] + 1, 7)))
