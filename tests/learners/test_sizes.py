import numpy as np
import pytest
from learners.slow_ridge import deviance, forward, log_odds, ridge, ridge_deviance, sample
from sklearn.model_selection import GroupKFold, StratifiedKFold, TimeSeriesSplit

import forewarn as fw
from forewarn.learners.elbow import elbow
from forewarn.learners.folds import Folds
from forewarn.learners.linear import sizes
from forewarn.learners.linear.stepwise import forward_path

X, Y = sample(150, 8, seed=1, effects=(1.2, -1.2, 0.5, 0.45, 0.4))
WEIGHTS = np.random.default_rng(0).uniform(0.5, 1.5, len(Y))


def kept(size):
    return len(fw.StepwiseClassifier(size=size, min_improve=0).fit(X, Y).selected_)


def test_rules_that_read_the_training_curve():
    order = forward(X, Y, 8)
    deviances = np.array([ridge_deviance(X[:, order[:size]], Y) for size in range(9)])
    gains = 1 - deviances[1:] / deviances[:-1]
    expected = {
        3: 3,
        99: 8,
        "all": 8,
        "aic": np.argmin(deviances + 2 * np.arange(9)),
        "bic": np.argmin(deviances + np.log(len(Y)) * np.arange(9)),
        "peak": gains.argmax() + 1,
        "elbow": elbow(gains),
    }
    assert {rule: kept(rule) for rule in expected} == expected
    assert expected["bic"] < expected["aic"] < 8


@pytest.mark.parametrize(
    ("curve", "count"),
    [([9, 8, 1, 0.9, 0.8, 0.7], 2), ([1, 9, 7, 0.5, 0.4, 0.3], 3), ([3, 2, 1], 3), ([5], 1), ([], 0)],
)
def test_the_elbow_keeps_what_comes_before_the_flat_part(curve, count):
    assert elbow(curve) == count


def test_press_is_close_to_refitting_without_each_row():
    path = forward_path(X, Y, np.ones(len(Y)), min_improve=0)
    exact = []
    for size in range(1, 9):
        x = X[:, path.columns[:size]]
        left_out = [log_odds(x[row], ridge(np.delete(x, row, 0), np.delete(Y, row))) for row in range(len(Y))]
        exact.append(deviance(Y, np.array(left_out)))
    np.testing.assert_allclose([sizes.press(path, size) for size in range(1, 9)], exact, rtol=0.005)
    assert kept("press") == np.argmin(exact) + 1


@pytest.mark.parametrize(
    ("splitter", "groups"),
    [(StratifiedKFold(3), None), (GroupKFold(3), np.arange(len(Y)) % 17), (TimeSeriesSplit(3), None)],
)
def test_cv_reruns_the_selection_inside_each_fold(splitter, groups):
    curve = np.zeros(5)
    for train, valid in splitter.split(X, Y, groups):
        order = forward(X[train], Y[train], 5, weights=WEIGHTS[train])
        for size in range(1, 6):
            x = X[:, order[:size]]
            fit = ridge(x[train], Y[train], WEIGHTS[train])
            curve[size - 1] += deviance(Y[valid], log_odds(x[valid], fit), WEIGHTS[valid])
    model = fw.StepwiseClassifier(max_features=5, min_improve=0, cv=splitter).fit(X, Y, WEIGHTS, groups)
    np.testing.assert_allclose(model.validation_deviances_, curve, rtol=1e-6)
    assert model.positions_ == forward(X, Y, curve.argmin() + 1, weights=WEIGHTS)


def test_a_fold_that_gives_up_early_is_resumed_to_the_same_curve(monkeypatch):
    x, y = sample(300, 30, effects=np.linspace(0.8, 0.1, 12))
    folds = Folds.of_matrix(x, y, np.ones(300), list(StratifiedKFold(5).split(x, y)))
    monkeypatch.setattr(sizes, "PATIENCE", 30)
    full = sizes.validate_paths(folds, min_improve=0)
    monkeypatch.setattr(sizes, "PATIENCE", 3)
    brief = sizes.validate_paths(folds, min_improve=0)
    assert brief.best_size + 3 <= len(brief.deviances) < len(full.deviances)
    np.testing.assert_allclose(brief.deviances, full.deviances[: len(brief.deviances)], rtol=1e-6)
    assert deviance(y, brief.margins(brief.best_size)) == pytest.approx(brief.deviances.min())
