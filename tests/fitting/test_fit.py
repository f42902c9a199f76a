import numpy as np
import pytest
from fitting.made_examples import examples_of
from learners.slow_ridge import ridge_deviance
from scipy.special import expit

import forewarn as fw
from forewarn.defaults import DEFAULTS
from forewarn.learners.elbow import elbow
from forewarn.learners.linear.stepwise import METHODS
from forewarn.tasks import YES_NO
from forewarn.training.effort import Effort
from forewarn.training.fitting import fit
from forewarn.training.sampling import chances, importances


def drawn(x, effects, intercept=0.0, **more):
    truth = expit(intercept + x[:, : len(effects)] @ effects)
    return examples_of(x, (np.random.default_rng(len(x)).random(len(x)) < truth) * 1, **more), truth


def normal(rows, columns, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))


def terms(fitted):
    return fitted.scorer.additives["stepwise"].terms


def test_each_size_rule_keeps_what_its_definition_says():
    x = normal(400, 10, seed=4)
    examples, _ = drawn(x, [1.5, 1.4, 0.5, 0.3, 0.25, 0.2])
    y, names, whole = examples.labels, list(examples.base), fit(examples, Effort("stepwise", size="all"))
    order = [names.index(term.column) for term in terms(whole)]
    deviances = np.array([ridge_deviance(x[:, order[:size]], y) for size in range(len(order) + 1)])
    gains, sizes = 1 - deviances[1:] / deviances[:-1], np.arange(len(deviances))
    expected = {
        4: 4,
        "aic": np.argmin(deviances + 2 * sizes),
        "bic": np.argmin(deviances + np.log(len(y)) * sizes),
        "peak": gains.argmax() + 1,
        "elbow": elbow(gains),
        "press": len(fw.StepwiseClassifier(size="press").fit(x[:, order], y).selected_),
        "cv": np.argmin(whole.search().stepwise.validation_deviances) + 1,
    }
    assert {rule: len(terms(fit(examples, Effort("stepwise", size=rule)))) for rule in expected} == expected
    assert 1 < expected["peak"] < expected["bic"] < expected["aic"] < len(order)


@pytest.mark.parametrize("method", METHODS)
def test_train_keeps_the_sign_that_each_feature_has_alone_and_the_estimator_need_not(method):
    x = normal(2000, 4)
    x[:, 1] = x[:, 0] + 0.5 * x[:, 1]
    examples, _ = drawn(x, [2.5, -1.2, -0.6])
    alone = {name: np.sign(np.cov(values, examples.labels)[0, 1]) for name, values in examples.base.items()}
    assert alone["column b"] > 0 > fw.StepwiseClassifier(size=3).fit(x, examples.labels).coef_[0, 1]
    fitted = fit(examples, Effort("stepwise", size="all", method=method))
    assert [term.column for term in terms(fitted)][:2] == ["column a", "column c"]
    assert all(np.sign(term.weight) == alone[term.column] for term in terms(fitted))


def test_a_refit_keeps_the_features_but_for_one_whose_sign_turns():
    x = normal(3000, 3)
    first = fit(drawn(x, [1.5, 1.0, 0.6])[0], Effort("stepwise", size=3))
    x[:, 2] = x[:, 0] + 0.5 * x[:, 2]
    later = first.refit(drawn(x, [2.0, -1.0, -0.8])[0])
    assert [(term.column[-1], term.weight > 0) for term in terms(later)] == [("a", True), ("b", False)]
    assert [term.weight > 0 for term in terms(first)] == [True] * 3


def test_a_sample_keeps_every_rare_outcome_and_stands_for_all_rows():
    labels = (np.arange(200_000) % 100 == 0) * 1
    chance = chances(importances(YES_NO.responses(labels)), np.inf)
    assert chance[labels == 1].min() == pytest.approx(1) and chance.sum() < len(labels) / 3
    assert chances(importances(YES_NO.responses(labels)), 3000).sum() == pytest.approx(3000, rel=0.01)
    assert (chances(importances(YES_NO.responses(labels[:5000])), np.inf) == 1).all()


def test_models_of_a_rare_outcome_are_calibrated_although_they_saw_a_sample():
    x = normal(60_000, 3)
    examples, truth = drawn(x, [1.0, -0.5], -4.8)
    fitted = fit(examples[np.arange(45_000)], Effort()).refit(examples)
    for use in ("baseline", "stepwise", "additive", "boosted"):
        chance = fitted.scorer.outputs(examples.base, len(x), examples.classes, use)["probability"]
        assert chance.mean() == pytest.approx(truth.mean(), rel=0.12)
        assert use == "baseline" or np.corrcoef(chance, truth)[0, 1] > 0.8


def test_a_logs_shortlist_holds_the_features_that_matter_wherever_they_stand():
    x = normal(2000, 150)
    examples, _ = drawn(x, [0] * 147 + [1.0, -0.8, 0.6], on_log=True)
    names = list(examples.base)
    shortlist = fit(examples, Effort("additive"), baseline=names[140:141]).design.names
    assert len(shortlist) == DEFAULTS.shortlist_columns and {names[140], *names[147:]} <= set(shortlist)
