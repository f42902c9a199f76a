"""Events or customers that have gone missing from the last days of a log.

The last days are compared with earlier stretches of the same log, of the same length, so that its own
weekly and monthly rhythms are not mistaken for a fault.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from forewarn.checks.broken_columns import broken
from forewarn.columns.durations import DAY
from forewarn.errors import listing, warn
from forewarn.findings.figures import count, percent
from forewarn.fitted.inputs.log import LogInputs
from forewarn.logs.log import EventLog
from forewarn.parallel import kernel

_DAYS, _LENGTHS = 140, (2, 3, 5, 7, 10, 14, 21, 28)
_CUSTOMERS = 8_000
_FEWEST_EXPECTED, _FEWEST_IF_REPLACED, _VANISHED, _MAJOR = 12, 5, 0.1, 0.25
_HANDOVER, _HABIT, _EARLIER_WEEKS, _FEWEST_REGULARS = 14, 28, 8, 30
_MOST_LEFT, _WORTH_A_WARNING, _STANDARD_ERRORS = 0.75, 0.62, 4


class RecentDays:
    """Counts of a sample's events for each whole day before a cutoff. Day 0 is the latest."""

    def __init__(self, sample: EventLog, cutoff: int) -> None:
        self.days = max(min((cutoff - sample.census.start) // DAY, _DAYS), 0)
        self.types = sample.types
        self.by_type = np.zeros((len(sample.types), self.days), np.int64)
        step = len(sample.customers) // _CUSTOMERS + 1
        self.seen = np.zeros((len(sample.customers) // step + 1, self.days), np.int16)
        _tally(sample.times, sample.type_codes, sample.customer_codes, cutoff, step, self.by_type, self.seen)

    def check_types(self, inputs: LogInputs, named: set[str]) -> None:
        """Stop if a type of event has ceased. `named` are the types that the model tells apart."""
        trained, target = inputs.recent_rates, inputs.target
        for name in sorted(filter(trained.get, trained), key=lambda name: -trained[name]):
            own = self.by_type[self.types.index(name)] if name in self.types else np.zeros(self.days, int)
            share = trained[name] / sum(trained.values())
            decisive = name == target.event or target.activity.types == (name,)
            # Subscriptions go on although no new one starts.
            starts = inputs.subscriptions and name == inputs.subscriptions.name
            if starts or (name not in named and share < _MAJOR):
                continue
            successors = self._successors(own, trained)
            # A type that comes in bursts, as mailings do, may have been at its peak in training.
            as_trained = decisive or successors or not own.any()
            for length, found, expected in self._shortfalls(own, share if as_trained else 0):
                replaced = sum(days[:length].sum() for days in successors.values()) >= expected / 2
                if replaced:  # a model that counts all events alike does not mind what they are called
                    matters = name in named and expected >= _FEWEST_IF_REPLACED
                else:
                    matters = expected >= _FEWEST_EXPECTED and (decisive or (length >= 5 and share >= _MAJOR))
                if matters:
                    renamed = f", while the model has never seen {listing(successors, 3)}" * bool(replaced)
                    raise broken(
                        f"The event {name!r} has all but vanished: {count(found)} in the last {length} days, "
                        f"where at least {count(expected)} were to be expected{renamed}."
                    )

    def check_customers(self) -> None:
        """Stop if many regular customers have fallen silent together, while the others carry on as before.

        A holiday is different: it slows those who do come as well, so it only draws a warning.
        """
        totals = np.zeros((self.days + 1, len(self.seen)), np.int16)
        np.cumsum(self.seen.T, axis=0, out=totals[1:])
        slow, habit = None, _HABIT if self.days >= 3 * _HABIT else _HABIT // 2
        for length in _LENGTHS:
            first = -(-length // 7) * 7
            ends = range(first, min(first + 7 * _EARLIER_WEEKS, self.days - length - habit + 1), 7)
            if len(ends) < 3:
                break
            now = _regulars(totals, 0, length, habit)
            earlier = [found for end in ends if (found := _regulars(totals, end, length, habit))]
            if now is None or len(earlier) < 3:
                continue
            volumes, paces, errors, _ = np.array(earlier).T
            # The second lowest, since one holiday among the earlier weeks should not hide a fault.
            usual, low, pace = np.median(volumes), np.sort(volumes)[1], np.median(paces)
            if not pace or now.volume + _STANDARD_ERRORS * max(now.error, np.median(errors)) >= low:
                continue
            # If everyone slows down, the pace falls as the volume does. If some are missing, it stays.
            left = now.volume / usual
            carrying_on = now.pace / pace > max(left**0.25, left + 3 * now.pace_error / pace)
            if now.volume <= _MOST_LEFT * low and carrying_on:
                raise broken(
                    f"Some {percent(1 - left)} of the regular customers have no events in the last {length} "
                    "days, while the others carry on as usual, so some rows seem not to have loaded."
                )
            if now.volume <= _WORTH_A_WARNING * low and length >= 5:
                slow = f"Activity is {percent(left)} of the usual in the last {length} days."
        if slow:
            warn(f"{slow} Unless that is a holiday, rows are missing and these scores are wrong.")

    def _successors(self, own: np.ndarray, trained: Collection[str]) -> dict[str, np.ndarray]:
        """The daily counts of the new types that began when the one with these counts ended."""
        successors = {}
        for name, days in zip(self.types, self.by_type):
            if name not in trained and days.any():
                began = np.flatnonzero(days)[-1]
                before, after = own[began : began + _HANDOVER], days[: began + 1][-_HANDOVER:]
                taken_over = after.mean() <= 4 * before.mean() and own[:began].sum() <= _VANISHED * days.sum()
                if taken_over or not own.any():
                    successors[name] = days
        return successors

    def _shortfalls(self, own: np.ndarray, trained_share: float) -> Iterator[tuple[int, int, float]]:
        """Each stretch in which a type fell far below its least share: days, events found and expected."""
        running = np.cumsum(np.pad([own, self.by_type.sum(axis=0)], ((0, 0), (1, 0))), axis=1)
        for length in _LENGTHS:
            if 2 * length > self.days:
                break
            mine, every = running[:, length:] - running[:, :-length]
            shares = mine[length:][every[length:] > 0] / every[length:][every[length:] > 0]
            least = np.quantile(shares, 0.05) if len(shares) else 0
            if not mine[0] and length >= 7 and (length == _LENGTHS[-1] or 4 * length > self.days):
                # It may have ceased long ago, so training is the measure.
                least = max(least, trained_share / 2)
            if mine[0] < _VANISHED * least * every[0]:
                yield length, mine[0], least * every[0]


class _Activity(NamedTuple):
    """What regular customers did in a window, with standard errors."""

    volume: float
    """Their active days, in proportion to their daily rate in the weeks before."""
    pace: float
    """The same for those who came, by pairs of days. Customers who are absent do not change it."""
    error: float
    pace_error: float


def _regulars(totals: np.ndarray, end: int, length: int, habit: int) -> _Activity | None:
    """The activity of those who came in both halves of the `habit` days before a window, if enough did."""
    start = end + length
    middle, stop = start + habit // 2, start + habit
    regular = (totals[middle] > totals[start]) & (totals[stop] > totals[middle])
    if regular.sum() < _FEWEST_REGULARS:
        return None
    days, before = (
        (totals[start] - totals[end])[regular] * 1.0,
        (totals[stop] - totals[start])[regular] / habit,
    )
    pairs, seen = days * (days - 1), max(days @ before, 1)
    volume, pace = days.sum() / before.sum(), pairs.sum() / seen
    error, pace_error = np.linalg.norm(days - volume * before), np.linalg.norm(pairs - pace * days * before)
    return _Activity(volume, pace, error / before.sum(), pace_error / seen)


@kernel
def _tally(
    times: np.ndarray,
    types: np.ndarray,
    customers: np.ndarray,
    cutoff: int,
    step: int,
    by_type: np.ndarray,
    seen: np.ndarray,
) -> None:
    for row in range(len(times)):
        if cutoff - by_type.shape[1] * DAY <= times[row] < cutoff:
            day = (cutoff - 1 - times[row]) // DAY
            by_type[types[row], day] += 1
            if step == 1 or customers[row] % step == 0:
                seen[customers[row] // step, day] = 1
