"""Take the calendar out of the training rows, so that what is learnt still holds later."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from forewarn.learners.ridge import fit_ridge
from forewarn.training.problem import Examples
from forewarn.training.terms import column_transform

_MOST_PERIODS, _LARGEST_SHIFT, _PENALTY, _CAP = 48, 1.5, 0.002, 0.95


def levelled(examples: Examples, cutoffs: np.ndarray, habits: Sequence[str]) -> Examples:
    """Weighted so that every cutoff looks like a typical recent one.

    A holiday or a sale moves everyone's outcome at one cutoff. Left in, it is learnt through features that
    reveal the date, such as tenure. So each cutoff's own shift in log-odds is estimated beside a few habit
    features, and the rows are weighted to undo it.
    """
    distinct, places = np.unique(cutoffs, return_inverse=True)
    count = min(len(distinct), _MOST_PERIODS)
    if count < 2:
        return examples
    periods, y = places * count // len(distinct), examples.labels.astype(np.float64)
    transforms = {name: column_transform(examples.base[name], y) for name in habits}
    columns = [transform.apply(examples.base[name]) for name, transform in transforms.items() if transform]
    x = np.array([*columns, *(periods == period for period in range(count))], np.float32).T
    shifts = fit_ridge(x, y, examples.weights, _PENALTY).coefficients[-count:]
    typical = np.average(shifts, weights=np.bincount(periods) * np.linspace(1, 3, count))
    weights = np.exp(np.clip(shifts - typical, -_LARGEST_SHIFT, _LARGEST_SHIFT)[periods] * (0.5 - y))
    return replace(examples, weights=weights / weights.mean())


def capped(examples: Examples, growing: Sequence[str]) -> Examples:
    """Without the upper tail of features that grow with the calendar, such as the longest gap.

    An effect learnt from those few rows would later apply to many. Models are flat above the cap.
    """
    base = dict(examples.base)
    for name in growing:
        if len(known := base[name][~np.isnan(base[name])]):
            base[name] = np.minimum(base[name], np.quantile(known, _CAP, method="lower"))
    return replace(examples, base=base)
