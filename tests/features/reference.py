"""Every measure and outcome, slowly and obviously, over one customer's rows."""

from collections import Counter, namedtuple
from itertools import pairwise
from statistics import fmean, stdev

HOUR = 3_600_000_000
DAY = 24 * HOUR
Row = namedtuple("Row", "customer time event amount product invoice")


def between(rows, start, stop):
    return [row for row in rows if start <= row.time < stop]


def statistic(name, values):
    if name == "sum":
        return sum(values)
    if len(values) < (2 if name == "std" else 1):
        return None
    return {"mean": fmean, "std": stdev, "max": max, "last": lambda every: every[-1]}[name](values)


def measure(feature, rows, cutoff):
    stream, far, near, scale = feature.stream, feature.far, feature.near, feature.scale
    everything = sorted(between(rows, cutoff - far, cutoff - near), key=lambda row: row.time)
    events = [row for row in everything if (row.event in stream.types) != stream.excluding]
    cells = [(row.time, getattr(row, feature.column)) for row in events if feature.column]
    cells = [(time, value) for time, value in cells if value is not None]
    values = [value for _, value in cells]
    ages = [cutoff - row.time for row in events]
    days = sorted({row.time // DAY for row in events})
    gaps = [later - earlier for earlier, later in pairwise(days)]
    match feature.measure:
        case "count":
            return len(events)
        case "rate":
            return len(events) * DAY / (far - near)
        case "active_days":
            return len(days)
        case "orders" | "distinct":
            return len(set(values))
        case "sum" | "mean" | "std" | "max":
            return statistic(feature.measure, values)
        case "last":
            newer = [sum(other > time for other, _ in cells) for time, _ in cells]
            return statistic("mean", [value for value, count in zip(values, newer) if count < feature.events])
        case "per_distinct":
            return len(events) / len(set(values)) if values else None
        case "latest":
            return max(cells)[1] if cells else None
        case "commonest":
            return max((count, value) for value, count in Counter(values).items())[1] if cells else None
        case "recency":
            return min(ages) / DAY if ages else None
        case "tenure":
            return max(ages) / DAY if ages else None
        case "gap_mean" | "gap_std" | "gap_max" | "gap_last":
            return statistic(feature.measure.removeprefix("gap_"), gaps)
        case "overdue":
            return min(ages) / DAY / fmean(gaps) if gaps else None
        case "intensity":
            return len(ages) / len(days) if ages else None
        case "clumpiness":
            spells = [*gaps, min(ages) / DAY] if ages else []
            return sum((spell / sum(spells)) ** 2 for spell in spells) if ages else None
        case "day_share":
            return len(days) / (max(ages) / DAY + 1) if ages else None
        case "decayed":
            return sum(0.5 ** (age / scale) for age in ages)
        case "decayed_days":
            return sum(0.5 ** ((cutoff - day * DAY) / scale) for day in days)
        case "trend":
            return (sum(age <= scale for age in ages) + 1) / (len(events) * scale / far + 1)
        case "share":
            return len(events) / len(everything) if everything else None
        case "periods":
            return len({(age - 1) // scale for age in ages})
        case "regularity":
            periods = len({(age - 1) // scale for age in ages})
            return periods / min(max(ages) / scale + 1, far / scale) if ages else None
    raise NotImplementedError(feature.measure)


def outcome(rows, cutoff, *, kind, event, horizon, active, activity, lead):
    """The label and the days to the outcome, or None for a customer outside the population."""
    exits = [row for row in rows if kind == "exit" and row.event == event]
    acts = [row for row in rows if row not in exits and (not activity or row.event in activity)]
    recent = between(acts, cutoff - active, cutoff)
    if not recent or between(exits, max(row.time for row in recent), cutoff + lead):
        return None
    if kind == "churn":
        return int(not between(acts, cutoff, cutoff + horizon)), None
    times = [row.time for row in between(rows, cutoff + lead, cutoff + horizon) if row.event == event]
    return (1, (min(times) - cutoff) / DAY) if times else (0, None)
