from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from fitting.made_examples import examples_of, shop
from sklearn.linear_model import TweedieRegressor
from sklearn.metrics import mean_tweedie_deviance

from forewarn.errors import InputError
from forewarn.learners.folds import Rows
from forewarn.learners.linear.ridge import fit_ridge
from forewarn.learners.linear.stepwise import forward_path
from forewarn.learners.stumps.boosting import StumpSettings, boost_stumps
from forewarn.tasks import Amount
from forewarn.training.effort import Effort
from forewarn.training.fitting import fit

USES = ["baseline", "stepwise", "additive", "boosted"]


def deviance(y, expected, weights=None):
    return mean_tweedie_deviance(y, expected, sample_weight=weights, power=1.5)


@cache
def fitted(level=0.0):
    return fit(shop(4000, 0, level)[0], Effort(), ["visits", "basket"])


def outputs(scorer, examples, use=None):
    return scorer.outputs(examples.base, len(examples), (), use)


def small_problem():
    examples, _ = shop(300, 1)
    x = np.column_stack([examples.base["noise"], np.log(examples.base["basket"]), examples.base["visits"]])
    return x, examples.labels, np.random.default_rng(0).uniform(0.5, 2, 300)


def test_ridge_is_scikit_learns_tweedie_regression():
    x, y, weights = small_problem()
    centred = x - np.average(x, axis=0, weights=weights)
    z = centred / np.average(centred**2, axis=0, weights=weights) ** 0.5
    peer = TweedieRegressor(power=1.5, alpha=0.5, solver="newton-cholesky", tol=1e-10).fit(z, y, weights)
    ridge = fit_ridge(x, y, weights, 0.5, Amount())
    np.testing.assert_allclose(np.exp(ridge.margins(x)), peer.predict(z), rtol=1e-6)
    assert ridge.deviance == pytest.approx(weights.sum() * deviance(y, peer.predict(z), weights))


def test_each_step_takes_the_column_that_refitting_all_would():
    x, y, weights = small_problem()
    chosen = []
    for column in forward_path(x, y, weights, task=Amount(), min_improve=0, max_features=2).columns:
        left = [other for other in range(3) if other not in chosen]
        assert column == min(
            left, key=lambda c: fit_ridge(x[:, [*chosen, c]], y, weights, task=Amount()).deviance
        )
        chosen.append(column)
    assert sorted(chosen) == [1, 2]


def test_the_stumps_curve_is_the_deviance_of_their_predictions():
    x, y, weights = small_problem()
    stumps = boost_stumps(Rows(x, y, weights), StumpSettings(60, 0.2, task=Amount()))
    expected = np.exp(stumps.collapse("abc").log_odds(dict(zip("abc", x.T)), len(y)))
    assert 2 * stumps.training_curve[-1] == pytest.approx(deviance(y, expected, weights))
    assert stumps.training_curve[-1] < 0.7 * stumps.training_curve[0]


@pytest.mark.parametrize("use", USES)
def test_every_model_nears_the_true_means_and_their_total(use):
    later, truth = shop(20_000, 1)
    expected = outputs(fitted().scorer, later, use)["expected"]
    null, best = deviance(later.labels, np.full(len(truth), truth.mean())), deviance(later.labels, truth)
    assert deviance(later.labels, expected) < best + 0.1 * (null - best)
    assert expected.sum() == pytest.approx(truth.sum(), rel=0.06)


@pytest.mark.parametrize("level", [-1.0, 0.0, 2.5])
def test_intervals_cover_about_four_in_five_among_small_and_large_customers(level):
    later, truth = shop(20_000, 1, level)
    expected, low, high = outputs(fitted(level).scorer, later).values()
    assert ((low <= expected) & (expected <= high)).all()
    inside = (low <= later.labels) & (later.labels <= high)
    for half in (truth < np.median(truth), truth >= np.median(truth)):
        assert 0.75 < inside[half].mean() < 0.9


@pytest.mark.parametrize("use", USES)
def test_a_customer_far_beyond_training_does_not_explode(use):
    giant = examples_of(
        {"visits": np.array([1e9]), "basket": np.array([1e12]), "noise": np.zeros(1)}, [0], ()
    )
    [expected] = outputs(fitted().scorer, giant, use)["expected"]
    assert 5 * shop(4000, 0)[0].labels.mean() < expected <= shop(4000, 0)[0].labels.max()


def test_the_currency_changes_nothing_but_the_unit():
    examples = shop(600, 0)[0]
    pounds, pence = (
        outputs(fit(replace(examples, labels=examples.labels * unit), Effort()).scorer, examples)
        for unit in (1, 128)
    )
    for name in pounds:
        np.testing.assert_allclose(pence[name], 128 * pounds[name], rtol=1e-4)


def test_a_prior_estimate_is_followed_and_its_bias_is_corrected():
    def with_prior(rows, seed):
        examples, truth = shop(rows, seed, 1.0)
        prior = np.where(np.arange(rows) == 0, np.nan, 3 * truth)
        return replace(
            examples_of({"noise": examples.base["noise"], "prior": prior}, examples.labels, ()),
            candidates=["noise"],
            offset="prior",
        ), truth

    scorer, (later, truth) = (
        fit(with_prior(500, 0)[0], Effort()).refit(with_prior(3000, 2)[0]).scorer,
        with_prior(2000, 1),
    )
    expected = outputs(scorer, later)["expected"]
    assert np.corrcoef(np.log(expected), np.log(truth))[0, 1] > 0.97
    assert expected.sum() == pytest.approx(truth.sum(), rel=0.08)
    base, effects = scorer.contributions(later.base, len(later), scorer.default)
    np.testing.assert_allclose(
        np.exp(base + sum(effects.values()))[truth < 1000], expected[truth < 1000], rtol=1e-6
    )


def test_a_category_of_many_levels_reaches_an_amount_through_its_code():
    rng = np.random.default_rng(0)
    means, towns = np.exp(rng.normal(3, 0.7, 60)), rng.integers(0, 60, 3000)
    examples = examples_of(
        {"town": towns * 1.0}, rng.gamma(2, means[towns] / 2), (), levels={"town": tuple(map(str, range(60)))}
    )
    expected = fit(examples, Effort("additive")).scorer.outputs({"town": np.arange(60.0)}, 60, ())["expected"]
    assert np.corrcoef(np.log(expected), np.log(means))[0, 1] > 0.95


@pytest.mark.parametrize("buyers", [1, 3])
def test_a_handful_of_buyers_gives_finite_amounts(buyers):
    examples = replace(shop(200, 0)[0], labels=50.0 * (np.arange(200) < buyers))
    found = outputs(fit(examples, Effort()).scorer, examples)
    assert np.isfinite(list(found.values())).all()
    assert found["expected"].sum() == pytest.approx(50 * buyers, rel=0.3)


def test_amounts_that_are_all_zero_are_refused():
    with pytest.raises(InputError, match="Every amount"):
        fit(replace(shop(50, 0)[0], labels=np.zeros(50)), Effort())
