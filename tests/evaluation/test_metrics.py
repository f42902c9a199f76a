import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics as reference

from forewarn.errors import InputError
from forewarn.evaluation import metrics


@pytest.mark.parametrize("digits", [1, 12], ids=["ties", "distinct"])
@pytest.mark.parametrize("weighted", [False, True])
def test_binary_metrics_agree_with_scikit_learn(digits, weighted):
    random = np.random.default_rng(digits)
    chances = random.random(500).round(digits)
    y = random.random(500) < 0.1 + 0.7 * chances
    weights = random.integers(0, 4, 500) * 0.7 if weighted else None
    for ours, theirs in [
        (metrics.auc, reference.roc_auc_score),
        (metrics.average_precision, reference.average_precision_score),
        (metrics.log_loss, reference.log_loss),
    ]:
        assert ours(y, chances, weights) == pytest.approx(theirs(y, chances, sample_weight=weights))
    summed = reference.log_loss(y, chances, sample_weight=weights, normalize=False)
    assert metrics.deviance(y, chances, weights) == pytest.approx(2 * summed)


def test_multiclass_metrics_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    chances, weights = random.dirichlet(np.ones(4), 400), random.random(400)
    y = random.multinomial(1, chances).argmax(axis=1)
    area = reference.roc_auc_score(y, chances, multi_class="ovr", sample_weight=weights)
    assert metrics.auc(y, chances, weights) == pytest.approx(area)
    assert metrics.log_loss(y, chances, weights) == pytest.approx(
        reference.log_loss(y, chances, sample_weight=weights)
    )


def test_lift_shares_out_a_tie_at_the_edge():
    y = [1, 0, 0, 0, 1, 0, 0, 0, 0, 0]
    assert metrics.lift(y, range(10, 0, -1)) == pytest.approx(5)
    assert metrics.lift(y, [9, 9, 0, 0, 0, 0, 0, 0, 0, 0]) == pytest.approx(2.5)
    assert metrics.lift(y, [0] * 10) == pytest.approx(1)


@pytest.mark.parametrize("column", [list, np.array, pd.Series, pl.Series])
def test_any_kind_of_column_is_accepted(column):
    assert metrics.auc(column([False, False, True, True]), column([0.1, 0.4, 0.35, 0.8])) == 0.75


def test_a_column_for_each_of_two_classes_is_accepted():
    assert metrics.log_loss([0, 1], [[0.9, 0.1], [0.2, 0.8]]) == metrics.log_loss([0, 1], [0.1, 0.8])


def test_one_class_has_no_auc():
    assert metrics.auc([1, 1], [0.2, 0.4]) is None
    assert metrics.auc_interval([0, 0], [0.2, 0.4]) is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([], []), "no labels"),
        ((["yes", "no"], [0.1, 0.2]), "labels must be numbers"),
        (([0, 2], [0.1, 0.2]), "2.0 at position 1"),
        (([0, 1], [0.1]), "1 predictions for 2 labels"),
        (([0, 1], [0.1, None]), "nan at position 1"),
        (([0, 1], [0.1, 1.2]), "from 0 to 1"),
        (([0], [[0.5, 0.4, 0.4]]), "add up to 1"),
        (([0, 1], [0.1, 0.2], [1, -1]), "weights of zero or more"),
        (([0, 1], [0.1, 0.2], [0, 0]), "Every weight is zero"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        metrics.log_loss(*arguments)


def repeated_customers(random, count=200, visits=5):
    customers = np.repeat(np.arange(count), visits)
    leaver = (random.random(count) < 0.3)[customers]
    return (
        leaver,
        leaver + random.normal(size=count)[customers] + random.normal(0, 0.3, len(leaver)),
        customers,
    )


def test_the_interval_matches_a_bootstrap_over_customers_not_rows():
    random = np.random.default_rng(1)
    y, scores, customers = repeated_customers(random)
    draws = random.multinomial(200, np.full(200, 1 / 200), 1500)
    bootstrap = np.quantile([metrics.auc(y, scores, draw[customers]) for draw in draws], [0.025, 0.975])
    interval = metrics.auc_interval(y, scores, customers=customers)
    assert interval == pytest.approx(bootstrap, abs=0.008)
    assert np.ptp(interval) > 1.8 * np.ptp(metrics.auc_interval(y, scores))


def test_the_interval_covers_the_true_auc_95_times_in_100():
    random, truth = np.random.default_rng(2), 0.75089  # The normal distribution at 1 / sqrt(2 * 1.09).
    samples = (repeated_customers(random) for _ in range(600))
    intervals = [metrics.auc_interval(y, scores, customers=who) for y, scores, who in samples]
    assert 0.925 < np.mean([low < truth < high for low, high in intervals]) < 0.975


def test_evaluation_loads_no_heavy_library():
    code = (
        "import sys, forewarn.findings.summary, forewarn.campaigns.default_rule;"
        "sys.exit(bool({'sklearn', 'scipy.stats', 'lightgbm'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
