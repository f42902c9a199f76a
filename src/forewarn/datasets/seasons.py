"""Take the calendar out of the training rows, so that what is learnt still holds later."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from forewarn.learners.linear.ridge import fit_ridge
from forewarn.training.examples import Examples
from forewarn.training.terms import column_transform

_MOST_PERIODS, _LARGEST_SHIFT, _PENALTY, _CAP = 48, 1.5, 0.002, 0.95
_FEWEST_FOR_A_TREND = 4


def levelled(
    examples: Examples, cutoffs: np.ndarray, habits: Sequence[str], horizon: int, start: int
) -> Examples:
    """Weighted so that every cutoff looks like a typical recent one.

    A holiday or a sale moves everyone's outcome at one cutoff. Left in, it is learnt through features that
    reveal the date, such as tenure. So each cutoff's own shift in log-odds is estimated beside a few habit
    features, and the rows are weighted to undo it.
    """
    distinct, places = np.unique(cutoffs, return_inverse=True)
    count = min(len(distinct), _MOST_PERIODS)
    if count < 2 or not examples.classes:
        return examples
    periods, y = places * count // len(distinct), examples.labels.astype(np.float64)
    transforms = {name: column_transform(examples.base[name], y) for name in habits}
    columns = [transform.apply(examples.base[name]) for name, transform in transforms.items() if transform]
    x = np.array([*columns, *(periods == period for period in range(count))], np.float32).T
    shifts = fit_ridge(x, y, examples.weights, _PENALTY).coefficients[-count:]
    sizes = np.bincount(periods)
    typical = _present_level(shifts, sizes, np.bincount(periods, cutoffs - start) / sizes / horizon)
    weights = np.exp(np.clip(shifts - typical, -_LARGEST_SHIFT, _LARGEST_SHIFT)[periods] * (0.5 - y))
    return replace(examples, weights=weights / weights.mean())


def _present_level(shifts: np.ndarray, sizes: np.ndarray, ages: np.ndarray) -> float:
    """The mean of the shifts, moved to the end of their trend as far as that stands out from the seasons.

    `ages` are the log's, in horizons. As a log grows, so do everyone's totals, and the same totals mean more
    risk. That drift slows with time, so the trend is in the logarithm of the age.
    """
    mean = np.average(shifts, weights=sizes * np.linspace(1, 3, len(shifts)))
    independent = min(len(ages), np.ptp(ages) + 1)  # cutoffs within a horizon share their outcomes
    if independent <= 2 or len(ages) < _FEWEST_FOR_A_TREND:
        return float(mean)
    trend = np.polyval(np.polyfit(np.log(ages), shifts, 1, w=sizes**0.5), np.log(ages))
    noise = np.var(shifts - trend) / (independent - 2)
    trust = max(0.0, 1 - 2 * noise / max(np.var(trend), 1e-12))
    return float(mean + trust * (trend[-1] - mean))


def capped(examples: Examples, growing: Sequence[str]) -> Examples:
    """Without the upper tail of features that grow with the calendar, such as the longest gap.

    An effect learnt from those few rows would later apply to many. Models are flat above the cap.
    """
    base = dict(examples.base)
    for name in growing:
        if len(known := base[name][~np.isnan(base[name])]):
            base[name] = np.minimum(base[name], np.quantile(known, _CAP, method="lower"))
    return replace(examples, base=base)
