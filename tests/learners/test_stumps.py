import numpy as np
import pytest
from learners.slow_ridge import log_odds, ridge, sample
from scipy.special import expit, logit
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold

import forewarn as fw
from forewarn.learners.elbow import elbow
from forewarn.learners.stumps.bins import MISSING, Bins
from forewarn.learners.stumps.kernels import draw_rows


def slow_stumps(x, y, weights, trees, shrinkage, min_rows):
    """Log-odds and influence, from trying every cut with missing values on either side."""
    scores, gains = np.full(len(y), logit(np.average(y, weights=weights))), np.zeros(x.shape[1])
    cuts = [
        (column, left)
        for column, values in enumerate(x.T)
        for cut in np.unique(values[~np.isnan(values)])
        for left in (values <= cut, ~(values > cut))
        if min(weights[left].sum(), weights[~left].sum()) >= min_rows
    ]
    for _ in range(trees):
        p = expit(scores)
        residuals, curvatures = weights * (y - p), weights * p * (1 - p)
        explained = [
            sum(residuals[s].sum() ** 2 / weights[s].sum() for s in (left, ~left)) for _, left in cuts
        ]
        column, left = cuts[np.argmax(explained)]
        gains[column] += max(explained) - residuals.sum() ** 2 / weights.sum()
        for side in (left, ~left):
            scores[side] += shrinkage * residuals[side].sum() / curvatures[side].sum()
    return scores, 100 * gains / gains.sum()


def whole(**options):
    return fw.AdditiveClassifier(**{"trees": 30, "shrinkage": 0.3, "subsample": 1, "cv": None} | options)


@pytest.mark.parametrize("seed", range(3))
def test_collapsed_stumps_equal_a_slow_search_with_weights_and_missing_values(seed):
    x, y = sample(151, 4, seed)
    rng = np.random.default_rng(seed)
    x, weights = np.round(3 * x / x.std(axis=0)), rng.uniform(1, 3, len(y))
    x[rng.random(len(y)) < 0.05 + 0.2 * y, 1] = np.nan
    x[rng.random(len(y)) < 0.3 - 0.2 * y, 0] = np.nan
    scores, influence = slow_stumps(x, y, weights, 30, 0.3, 25)
    model = whole(min_rows=25).fit(x, y, weights)
    np.testing.assert_allclose(model.decision_function(x), scores, atol=1e-6)
    np.testing.assert_allclose(model.influence_, influence, atol=1e-6)
    assert model.training_curve_[-1] == pytest.approx(log_loss(y, expit(scores), sample_weight=weights))
    assert [step.column for step in model.model_.steps] == sorted(model.selected_)
    assert model.model_.intercept == pytest.approx(np.average(scores, weights=weights))


def test_equals_scikit_learns_gradient_boosting():
    x, y = sample(240)
    peer = GradientBoostingClassifier(n_estimators=30, learning_rate=0.3, max_depth=1, min_samples_leaf=10)
    expected = peer.fit(x, y).decision_function(x)
    np.testing.assert_allclose(whole().fit(x, y).decision_function(x), expected, atol=1e-6)


def test_the_number_of_trees_is_where_separate_fits_of_the_folds_do_best():
    x, y = sample(120, 10, effects=(1,))
    curve = np.zeros(25)
    for train, valid in KFold(3).split(x):
        fits = (whole(trees=trees, shrinkage=0.5).fit(x[train], y[train]) for trees in range(1, 26))
        curve += [log_loss(y[valid], fit.predict_proba(x[valid])) / 3 for fit in fits]
    model = whole(trees=25, shrinkage=0.5, cv=KFold(3)).fit(x, y)
    np.testing.assert_allclose(model.validation_curve_, curve, rtol=1e-7)
    assert model.trees_ == curve.argmin() + 1 < 25
    assert model.model_ == whole(trees=model.trees_, shrinkage=0.5).fit(x, y).model_
    patient = whole(trees=400, shrinkage=0.5, cv=KFold(3), patience=12).fit(x, y)
    assert (patient.trees_, len(patient.validation_curve_)) == (model.trees_, model.trees_ + 12)


def test_by_default_400_trees_are_tried_and_more_only_while_they_help():
    x, y = sample(100, 4, effects=(0.5,))
    assert fw.AdditiveClassifier().fit(x, y).model_ == fw.AdditiveClassifier(400).fit(x, y).model_
    x, y = sample(3000, 10, effects=[1] * 10)
    usual, longer = (fw.AdditiveClassifier(trees, cv=2).fit(x, y).validation_curve_ for trees in (400, None))
    np.testing.assert_array_equal(longer[:400], usual)
    assert longer.min() < 0.9 * usual.min()
    assert len(longer) == longer.argmin() + 201


@pytest.mark.parametrize("top", [2, "elbow"])
def test_refits_use_the_most_influential_columns(top):
    x, y = sample(400, 20, effects=(1.2, -1.4, 1.0, 0.4, 0.4, 0.4))
    influence = whole().fit(x, y).influence_
    ranked = np.argsort(-influence)[: np.count_nonzero(influence)]
    kept = ranked[: elbow(influence[ranked]) if top == "elbow" else top]
    stumps, linear = (whole(top=top, refit=refit).fit(x, y) for refit in ("stumps", "ridge"))
    assert stumps.selected_ == linear.selected_ == [f"x{place}" for place in kept]
    assert set(ranked[:3]) == {0, 1, 2} and len(kept) < len(ranked)
    narrow = x[:, kept]
    np.testing.assert_allclose(stumps.decision_function(x), whole().fit(narrow, y).decision_function(narrow))
    np.testing.assert_allclose(linear.decision_function(x), log_odds(narrow, ridge(narrow, y)), atol=1e-6)


def test_a_value_never_seen_missing_has_no_effect_when_it_is():
    x, y = sample()
    model = whole().fit(x, y)
    assert model.decision_function(np.full((1, 8), np.nan)) == pytest.approx(
        model.decision_function(x).mean()
    )


def test_the_seed_decides_each_trees_rows():
    x, y = sample()
    first, again, other = (whole(subsample=0.5, random_state=seed).fit(x, y).model_ for seed in (1, 1, 2))
    assert first == again != other
    rows, times = np.empty(1000, np.uint32), np.zeros(1000)
    for seed in np.random.default_rng(0).bit_generator.random_raw(400):
        times[rows[: draw_rows(seed, 0.3, rows)]] += 1
    assert (times.mean(), times.var()) == (pytest.approx(120, rel=0.01), pytest.approx(84, rel=0.15))


@pytest.mark.parametrize("shortcut", [{"rescan_every": 20}, {"subsample": 0.5}])
def test_shortcuts_lose_little(shortcut):
    x, y = sample(12_000, 30, effects=np.linspace(1, 0.1, 10))
    full, quick = (whole(trees=200, **options).fit(x[:6000], y[:6000]) for options in ({}, shortcut))
    losses = [log_loss(y[6000:], model.predict_proba(x[6000:])) for model in (full, quick)]
    assert losses[1] < 1.02 * losses[0]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_bins_are_even_and_agree_with_their_thresholds(dtype):
    rng = np.random.default_rng(0)
    rows = 12_345
    columns = [
        rng.normal(size=rows),
        rng.poisson(0.3, rows),
        rng.pareto(0.5, rows) * (rng.random(rows) < 0.2),
    ]
    x = np.column_stack([*columns, np.ones(rows), np.full(rows, np.nan)]).astype(dtype)
    x[::7, 0] = np.nan
    bins = Bins.of(x, np.ones(rows), 255)
    codes = bins.codes(x)
    for values, edges, found in zip(x.T, bins.thresholds, codes):
        np.testing.assert_array_equal(
            found, np.where(np.isnan(values), MISSING, np.searchsorted(edges, values))
        )
    assert bins.counts[[0, 2, 3, 4]].tolist() == [254, 254, 0, 0]
    assert np.bincount(codes[0])[:MISSING].max() < 2 * rows / 255
