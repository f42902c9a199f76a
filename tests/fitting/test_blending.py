import numpy as np
import pytest
from fitting.made_examples import examples_of
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from forewarn.training.blending import blend_shares, blends_of, calibrate

RNG = np.random.default_rng(0)
FIRST, SECOND, NOISE = RNG.normal(0, 2, (3, 20_000))


def outcomes(log_odds, **more):
    return examples_of({}, (np.random.default_rng(1).random(len(log_odds)) < expit(log_odds)) * 1, **more)


def test_shares_find_the_true_mixture_and_give_noise_none():
    shares = blend_shares({"a": FIRST, "b": SECOND, "c": NOISE}, outcomes(0.7 * FIRST + 0.3 * SECOND))
    assert shares == pytest.approx({"a": 0.7, "b": 0.3}, abs=0.02)


def test_shares_stay_near_equal_when_the_rows_come_from_few_customers():
    margins, truth = {"a": FIRST, "b": FIRST + 0.3 * NOISE}, FIRST
    assert blend_shares(margins, outcomes(truth))["a"] > 0.85
    assert 0.5 < blend_shares(margins, outcomes(truth, groups=np.arange(len(truth)) % 20))["a"] < 0.55


def test_a_model_that_is_clearly_best_is_the_default_alone():
    blends, default = blends_of({"a": FIRST, "b": NOISE}, outcomes(FIRST))
    assert (list(blends), default) == (["a", "b"], "a")
    assert blends_of({"a": FIRST, "b": SECOND}, outcomes((FIRST + SECOND) / 2))[1] == "blend"


def test_calibration_is_a_weighted_logistic_regression_on_the_mixture():
    mixed, weights = 0.25 * FIRST + 0.75 * SECOND, RNG.uniform(0.2, 2, len(FIRST))
    examples = outcomes(0.6 * mixed - 2, weights=weights)
    blend = calibrate({"a": FIRST, "b": SECOND}, {"a": 0.25, "b": 0.75}, examples)
    peer = LogisticRegression(C=1e9, tol=1e-9).fit(mixed[:, None], examples.labels, weights)
    np.testing.assert_allclose(
        blend.mix({"a": FIRST, "b": SECOND}), peer.decision_function(mixed[:, None]), atol=1e-3
    )


def test_calibration_never_reverses_a_model_and_still_keeps_the_rate():
    examples = outcomes(-FIRST - 1)
    blend = calibrate({"a": FIRST}, {"a": 1.0}, examples)
    assert blend.weights == {"a": 0.05}
    assert expit(blend.mix({"a": FIRST})).mean() == pytest.approx(examples.labels.mean())


def test_several_overconfident_classes_are_softened():
    margins = np.column_stack([FIRST, SECOND, NOISE])
    labels = (softmax(0.8 * margins, axis=1).cumsum(axis=1) < RNG.random((len(FIRST), 1))).sum(axis=1)
    blend = calibrate({"a": margins}, {"a": 1.0}, examples_of({}, labels, ("x", "y", "z")))
    assert blend.weights["a"] == pytest.approx(0.8)
