import numpy as np
import pytest
from scipy.special import expit

from forewarn.datasets.seasons import levelled
from forewarn.training.examples import Examples

AGES = np.arange(1, 13)


def levelled_rates(shifts):
    """Each cutoff's weighted outcome rate, where the true one is `expit(shift)`."""
    cutoffs, rng = np.repeat(AGES, 4000), np.random.default_rng(0)
    labels = (rng.random(len(cutoffs)) < expit(shifts)[cutoffs - 1]).astype(int)
    examples = Examples({}, [], {}, {}, labels, ("0", "1"), np.ones(len(labels)), None)
    weights = levelled(examples, cutoffs, [], horizon=1, start=0).weights
    return np.bincount(cutoffs, weights * labels)[1:] / np.bincount(cutoffs, weights)[1:]


@pytest.mark.parametrize("holiday", [1, 6, 12])
def test_a_holiday_is_weighted_out_even_at_the_last_cutoff(holiday):
    rates = levelled_rates(np.where(holiday == AGES, 0.0, -1.0))
    np.testing.assert_allclose(rates, expit(-1), atol=0.05)


def test_a_steady_drift_is_followed_to_its_end():
    shifts = 0.4 * np.log(AGES) - 1.5
    np.testing.assert_allclose(levelled_rates(shifts), expit(shifts[-1]), atol=0.015)
