"""Take the calendar out of the labels.

A holiday or a sale moves everyone's outcome at one cutoff. Left in, it is learnt through whichever features
reveal the date, such as tenure, and those effects are wrong at every later date. So each cutoff's own shift
in log-odds is estimated beside a few habit features, and the rows are weighted to undo it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from forewarn.learners.ridge import fit_ridge
from forewarn.training.problem import Examples
from forewarn.training.terms import column_transform

_MOST_PERIODS, _LARGEST_SHIFT, _PENALTY = 48, 1.5, 0.002


def levelled(examples: Examples, cutoffs: np.ndarray, habits: Sequence[str]) -> Examples:
    """Weighted so that every cutoff looks like a typical recent one."""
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
