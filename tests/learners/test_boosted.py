import lightgbm
import numpy as np
import polars as pl
import pytest
from learners.slow_ridge import sample
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold, TimeSeriesSplit

import forewarn as fw
from forewarn.learners.folds import Folds
from forewarn.learners.trees.boosting import FoldBooster
from forewarn.learners.trees.settings import BOUNDS, starting_parameters
from forewarn.tasks import YES_NO

X, Y = sample(600, 5)


def brief(parameters=(), **options):
    settings = {"random_trials": 2, "guided_trials": 2, "cv": 3} | options
    return fw.BoostedClassifier(parameters={"num_iterations": 20, **dict(parameters)}, **settings)


def test_the_ensemble_is_the_mean_of_plain_lightgbm_on_each_fold():
    splitter = StratifiedKFold(3)
    model = brief({"feature_fraction": 1}, random_trials=0, guided_trials=0, cv=splitter).fit(X, Y)
    settings = model.best_params_ | {"objective": "binary", "verbosity": -1, "num_threads": 1}
    scores = []
    for train, valid in splitter.split(X, Y):
        rows = lightgbm.Dataset(X[train], Y[train])
        scores.append(lightgbm.train(settings, rows).predict(X, raw_score=True))
        np.testing.assert_allclose(model.oof_[valid], scores[-1][valid], atol=1e-8)
    np.testing.assert_allclose(model.decision_function(X), np.mean(scores, axis=0), atol=1e-8)
    assert (model.influence_.argmax(), model.influence_.sum()) == (0, pytest.approx(100))


def test_one_seed_gives_one_model():
    first, again, other = (brief(random_state=seed).fit(X, Y) for seed in (1, 1, 2))
    assert first.trials_ == again.trials_ != other.trials_
    assert first.ensemble_.texts == again.ensemble_.texts != other.ensemble_.texts


@pytest.mark.parametrize("change", [{"min_data_in_leaf": 3}, {"max_bin": 15}])
def test_a_trial_on_reused_bins_equals_a_fresh_fit(change):
    x = np.column_stack([X, (np.arange(len(Y)) < 60) * Y])  # too rare to split on at first
    folds = Folds.of_matrix(
        x, Y, np.ones(len(Y)), list(StratifiedKFold(2, shuffle=True, random_state=0).split(x, Y))
    )
    first = starting_parameters(*x.shape, 2) | {"min_data_in_leaf": 100}
    reused, fresh = (FoldBooster(folds, YES_NO, seed=0) for _ in range(2))
    before = reused.validate(first, [0], 30)[0]
    after, expected = (booster.validate(first | change, [0], 30)[0] for booster in (reused, fresh))
    np.testing.assert_array_equal(after.margins, expected.margins)
    assert after.loss != before.loss


def test_only_a_fit_that_cannot_catch_its_rival_is_given_up():
    y = (X[:, 0] * X[:, 1] > 0).astype(float)  # stumps cannot learn this
    folds = Folds.of_matrix(X, y, np.ones(len(y)), list(StratifiedKFold(2).split(X, y)))
    booster, deep = FoldBooster(folds, YES_NO, seed=0), starting_parameters(*X.shape, 2)
    [rival] = booster.validate(deep, [0])
    [stumps] = booster.validate(deep | {"num_leaves": 2, "learning_rate": 0.5}, [0], rivals=[rival])
    [winner] = booster.validate(deep, [0], rivals=[stumps])
    assert stumps.pruned and stumps.trees <= 10
    assert (winner.pruned, winner.text) == (False, rival.text)


def test_every_other_fold_takes_its_own_settings():
    folds = Folds.of_matrix(X, Y, np.ones(len(Y)), list(StratifiedKFold(4).split(X, Y)))
    booster = FoldBooster(folds, YES_NO, seed=0, every_other={"extra_trees": True})
    texts = booster.refit(starting_parameters(*X.shape, 2), 5)
    assert ["[extra_trees: 1]" in text for text in texts] == [False, True, False, True]


def test_trials_keep_to_the_bounds_and_a_clear_gain_is_taken():
    bounds = {"learning_rate": (0.01, 0.4), "num_leaves": (10, 12), "bagging_fraction": [0.8]}
    model = brief({"max_bin": 31, "min_data_in_leaf": 10}, bounds=bounds, random_trials=5).fit(X, Y)
    assert len(model.trials_) == 8
    for trial in model.trials_[1:]:
        assert set(trial.parameters) == {*BOUNDS, *bounds} - {"max_bin", "min_data_in_leaf"}
        assert repr(trial.parameters["num_leaves"]) in ("10", "11", "12")
    [chosen] = (trial for trial in model.trials_ if trial.chosen)
    assert chosen.score == min(trial.score for trial in model.trials_) < model.trials_[0].score
    assert model.best_params_.items() >= (chosen.parameters | {"max_bin": 31, "bagging_freq": 1}).items()


@pytest.mark.parametrize(("metric", "score"), [("auc", roc_auc_score), ("log_loss", log_loss)])
def test_the_metric_scores_the_trials(metric, score):
    splits = list(StratifiedKFold(2).split(X, Y))
    model = brief(metric=metric, cv=splits, budget=0).fit(X, Y)
    expected = np.mean([score(Y[valid], 1 / (1 + np.exp(-model.oof_[valid]))) for _, valid in splits])
    assert [trial.score for trial in model.trials_] == [pytest.approx(expected)]


@pytest.fixture
def ctrl_c_in_the_fourth_trial(monkeypatch):
    validate, calls = FoldBooster.validate, iter(range(99))

    def interrupted(*arguments):
        if next(calls) == 4:
            raise KeyboardInterrupt
        return validate(*arguments)

    return lambda: monkeypatch.setattr(FoldBooster, "validate", interrupted)


def test_ctrl_c_stops_the_estimator(ctrl_c_in_the_fourth_trial):
    ctrl_c_in_the_fourth_trial()
    with pytest.raises(KeyboardInterrupt):
        brief(random_trials=50).fit(X, Y)


def test_ctrl_c_in_train_keeps_the_best_so_far(ctrl_c_in_the_fourth_trial):
    table = pl.DataFrame(X).with_columns(y=Y)
    expected = fw.train(table, target="y", model="boosted", trials=3).score(table)
    ctrl_c_in_the_fourth_trial()
    model = fw.train(table, target="y", model="boosted", trials=50)
    search = model.fitted.findings["search"]["boosted"]
    assert (search["interrupted"], len(search["trials"])) == (True, 4)
    assert model.score(table).equals(expected)


def test_a_fold_that_saw_one_class_is_left_out_of_the_ensemble():
    y = np.where(np.arange(600) < 150, 0, Y)
    model = brief(random_trials=0, guided_trials=0, cv=TimeSeriesSplit(3)).fit(X, y)
    assert len(model.ensemble_.texts) == 2
    assert model.predict_proba(X)[:, 1].mean() > 0.15
    assert np.isnan(model.oof_).tolist() == [True] * 150 + [False] * 450


def test_a_class_rarer_than_the_folds_still_trains():
    y = np.array(["low", "mid", "top"])[np.digitize(X[:, 0], np.quantile(X[:, 0], [0.3, 0.7]))]
    y[0] = "one"
    model = brief(random_trials=1, guided_trials=0).fit(X, y)
    assert model.predict_proba(X).shape == model.oof_.shape == (600, 4)
    assert model.score(X, y) > 0.9
