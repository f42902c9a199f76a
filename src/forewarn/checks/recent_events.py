"""Events or customers that have gone missing from the last days of a log.

The last days are compared with earlier stretches of the same log, of the same length, so that its own
weekly and monthly rhythms are not mistaken for a fault.
"""

from collections.abc import Iterator

import numpy as np

from forewarn.checks.broken_columns import broken
from forewarn.columns.durations import DAY
from forewarn.errors import listing, warn
from forewarn.findings.figures import count, percent
from forewarn.fitted.log_inputs import LogInputs
from forewarn.logs.log import EventLog
from forewarn.parallel import kernel

_DAYS, _LENGTHS = 140, (2, 3, 5, 7, 10, 14, 21, 28)
_CUSTOMERS = 8_000
_FEWEST_EXPECTED, _FEWEST_IF_REPLACED, _VANISHED, _MAJOR = 12, 5, 0.1, 0.25
_HABIT, _EARLIER_WEEKS = 28, 8
_MOST_LEFT, _STANDARD_ERRORS = 0.72, 5


class RecentDays:
    """Counts of a sample's events for each whole day before a cutoff. Day 0 is the latest."""

    def __init__(self, sample: EventLog, cutoff: int) -> None:
        self.days = max(min((cutoff - sample.census.start) // DAY, _DAYS), 0)
        self.types = sample.types
        self.by_type = np.zeros((len(sample.types), self.days), np.int64)
        step = len(sample.customers) // _CUSTOMERS + 1
        self.seen = np.zeros((len(sample.customers) // step + 1, self.days), np.int16)
        _tally(sample.times, sample.type_codes, sample.customer_codes, cutoff, step, self.by_type, self.seen)

    def check_types(self, inputs: LogInputs, used: set[str]) -> None:
        """Stop if a type of event has ceased, and it decides the outcome, is common, or has a successor."""
        trained, target = inputs.recent_rates, inputs.target
        for name in sorted(used, key=lambda name: -trained[name]):
            for length, found, expected in self._shortfalls(name, trained):
                fresh = {
                    other: int(days[:length].sum())
                    for other, days in zip(self.types, self.by_type)
                    if other not in trained and days[:length].sum() > days[length:].sum()
                }
                replaced = expected >= _FEWEST_IF_REPLACED and sum(fresh.values()) >= expected / 2
                decisive = name == target.event or target.activity.types == (name,)
                common = length >= 5 and trained[name] >= _MAJOR * sum(trained.values())
                if replaced or (expected >= _FEWEST_EXPECTED and (decisive or common)):
                    successors = f", while the model has never seen {listing(fresh, 3)}" if replaced else ""
                    raise broken(
                        f"The event {name!r} has all but vanished: {count(found)} in the last {length} days, "
                        f"where at least {count(expected)} were to be expected{successors}."
                    )

    def check_customers(self) -> None:
        """Stop if many regular customers have fallen silent together, while the others carry on as before.

        A holiday is different: it slows those who do come as well, so it only draws a warning.
        """
        totals = np.zeros((self.days + 1, len(self.seen)), np.int16)
        np.cumsum(self.seen.T, axis=0, out=totals[1:])
        slow = None
        for length in _LENGTHS:
            first = -(-length // 7) * 7
            ends = range(first, min(first + 7 * _EARLIER_WEEKS, self.days - length - _HABIT // 2), 7)
            if len(ends) < 3:
                break
            volume, pace, error, pace_error = _regulars(totals, 0, length)
            volumes, paces, _, _ = np.array([_regulars(totals, end, length) for end in ends]).T
            if not volume + _STANDARD_ERRORS * error < np.sort(volumes)[1] or not paces.all():
                continue
            left, kept = volume / np.sort(volumes)[1], pace / np.median(paces)
            # If everyone slows down, the pace falls as the volume does. If some are missing, it stays.
            if left <= _MOST_LEFT and kept >= max(left**0.25, left + 3 * pace_error / np.median(paces)):
                raise broken(
                    f"Some {percent(1 - volume / np.median(volumes))} of the regular customers have no "
                    f"events in the last {length} days, while the others carry on as usual, so "
                    "some rows seem not to have loaded."
                )
            if left <= 0.5 and length >= 5 and volume < volumes.min():
                slow = f"Activity is {percent(left)} of the usual in the last {length} days."
        if slow:
            warn(f"{slow} Unless that is a holiday, rows are missing and these scores are wrong.")

    def _shortfalls(self, name: str, trained: dict[str, float]) -> Iterator[tuple[int, int, float]]:
        """Each stretch in which a type fell far below its least share: days, events found and expected."""
        own = self.by_type[self.types.index(name)] if name in self.types else np.zeros(self.days, np.int64)
        running = np.cumsum(np.pad([own, self.by_type.sum(axis=0)], ((0, 0), (1, 0))), axis=1)
        for length in _LENGTHS:
            if 2 * length > self.days:
                break
            mine, every = running[:, length:] - running[:, :-length]
            shares = mine[length:][every[length:] > 0] / every[length:][every[length:] > 0]
            least = np.quantile(shares, 0.05) if len(shares) else 0
            if length == _LENGTHS[-1] or 4 * length > self.days:
                # It may have ceased before this stretch of the log, so training is the measure.
                least = max(least, (length >= 7) * trained[name] / sum(trained.values()) / 2)
            if mine[0] < _VANISHED * least * every[0]:
                yield length, mine[0], least * every[0]


def _regulars(totals: np.ndarray, end: int, length: int) -> tuple[float, float, float, float]:
    """The volume and pace, with their standard errors, of the customers who were regular before a window.

    The volume is their active days in the window, for each one in the weeks before. The pace is the number of
    further active days that go with each, which those who are absent do not change.
    """
    start, stop = end + length, min(end + length + _HABIT, len(totals) - 1)
    before, middle = totals[stop] - totals[start], (start + stop) // 2
    regular = (totals[middle] > totals[start]) & (totals[stop] > totals[middle])
    days, before = (totals[start] - totals[end])[regular].astype(float), before[regular] / (stop - start)
    if regular.sum() < 30 or not days.any():
        return 0.0, 0.0, (0.0 if regular.sum() >= 30 else np.inf), np.inf
    volume, pairs = days.sum() / before.sum(), days * (days - 1)
    pace = pairs.sum() / days.sum()
    errors = (
        np.linalg.norm(days - volume * before) / before.sum(),
        np.linalg.norm(pairs - pace * days) / days.sum(),
    )
    return volume, pace, float(errors[0]), float(errors[1])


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
