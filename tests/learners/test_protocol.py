"""What the four classifiers share."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from learners.slow_ridge import sample
from scipy.stats import loguniform
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.utils.estimator_checks import check_estimator

import forewarn as fw

X, Y = sample(300, 4)
NAMES = ["age", "a b:{c}", "names", "blocks"]
# LightGBM counts rows, not weight, in its leaves and bins. Without those limits, weights equal repeats.
UNRESTRAINED = {
    "min_data_in_leaf": 1,
    "min_data_in_bin": 1,
    "lambda_l1": 0,
    "lambda_l2": 0,
    "feature_fraction": 1,
}
BRIEF = {"num_iterations": 10, "learning_rate": 0.3}
MODELS = {
    "ridge": fw.RidgeLogistic(),
    "stepwise": fw.StepwiseClassifier(),
    "additive": fw.AdditiveClassifier(trees=40, shrinkage=0.3, subsample=1),
    "boosted": fw.BoostedClassifier(parameters=UNRESTRAINED | BRIEF, random_trials=0, guided_trials=0, cv=2),
}


@pytest.fixture(params=MODELS)
def model(request):
    return clone(MODELS[request.param])


def test_scikit_learns_checks(model):
    check_estimator(model, on_skip=None)


def test_numpy_pandas_and_polars_give_one_model(model):
    labels = np.array(["stays", "went"])[Y]
    expected = model.fit(X, Y).predict_proba(X)
    for frame, y in [
        (pd.DataFrame(X, columns=NAMES), pd.Series(labels)),
        (pl.DataFrame(X, NAMES), pl.Series(labels)),
    ]:
        np.testing.assert_allclose(model.fit(frame, y).predict_proba(frame), expected, atol=1e-9)
        assert (model.columns_, set(model.predict(frame))) == (NAMES, {"stays", "went"})


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_column_that_is_absent_or_not_numbers_is_named(model, frame):
    columns = dict(zip(NAMES, X.T))
    model.fit(frame(columns), Y)
    with pytest.raises(ValueError, match="missing:\n- age"):
        model.predict(frame({name: columns[name] for name in NAMES[1:]}))
    with pytest.raises(fw.InputError, match="Column 'names' has 'old' where a number is needed"):
        model.predict(frame(columns | {"names": ["1"] * 299 + ["old"]}))
    with pytest.raises(fw.InputError, match="Column 'age' has the value inf"):
        model.predict(frame(columns | {"age": np.full(300, np.inf)}))


@pytest.mark.parametrize(
    "model",
    [
        *MODELS.values(),
        fw.RidgeLogistic(0),
        fw.StepwiseClassifier(0, "press"),
        fw.AdditiveClassifier(shrinkage=1),
    ],
)
def test_perfect_separation_stays_finite(model):
    x = np.column_stack([X, Y])
    fitted = clone(model).fit(x, Y)
    assert np.isfinite(fitted.decision_function(x)).all()
    assert fitted.score(x, Y) == 1


@pytest.mark.parametrize(
    ("name", "option", "poor", "good"),
    [
        ("stepwise", "size", 1, 3),
        ("additive", "trees", 1, 40),
        ("boosted", "parameters", BRIEF | {"learning_rate": 0.001}, BRIEF),
    ],
)
def test_grid_search_over_a_pipeline(name, option, poor, good):
    pipeline = make_pipeline(fw.ResponseEncoder(bins=6), MODELS[name])
    key = f"{pipeline.steps[1][0]}__{option}"
    search = GridSearchCV(pipeline, {key: [poor, good]}, scoring="neg_log_loss", cv=3, error_score="raise")
    assert search.fit(pd.DataFrame(X, columns=NAMES), Y).best_params_ == {key: good}


@pytest.mark.parametrize("estimator", [fw.StepwiseClassifier(), fw.ResponseEncoder()])
def test_a_missing_label_or_group_is_located(estimator):
    gappy = pl.Series(["a", "b", None] * 100)
    with pytest.raises(fw.InputError, match="y is missing at row 2"):
        estimator.fit(X, gappy)
    with pytest.raises(fw.InputError, match="groups is missing at row 2"):
        estimator.fit(X, Y, groups=gappy)


def test_randomised_search():
    space = {"penalty": loguniform(1e-3, 1e3)}
    search = RandomizedSearchCV(fw.RidgeLogistic(), space, n_iter=8, scoring="neg_log_loss", random_state=0)
    assert search.fit(pl.DataFrame(X), Y).best_params_["penalty"] < 1


def customers():
    """Five rows each, with a random label for each customer."""
    groups = np.arange(200).repeat(5)
    return (
        pd.DataFrame({"customer": groups.astype(str)}),
        np.random.default_rng(0).integers(0, 2, 200)[groups],
        groups,
    )


@pytest.mark.parametrize(
    "prepare", [fw.ResponseEncoder(), make_pipeline(FunctionTransformer(), fw.ResponseEncoder())]
)
def test_groups_reach_the_folds_and_the_codes(prepare):
    x, y, groups = customers()
    boosted = clone(MODELS["boosted"]).set_params(prepare=prepare, cv=4)
    assert roc_auc_score(y, boosted.fit(x, y).oof_) > 0.95
    assert roc_auc_score(y, boosted.fit(x, y, groups=groups).oof_) == pytest.approx(0.5, abs=0.07)
    stepwise = fw.StepwiseClassifier(prepare=prepare).fit(x, y, groups=groups)
    assert stepwise.deviance_ > 0.98 * stepwise.null_deviance_


@pytest.mark.parametrize("levels", [np.arange(1000), np.zeros(1000)])
def test_codes_of_unique_or_constant_levels_find_nothing_in_random_labels(levels):
    y = np.random.default_rng(0).integers(0, 2, 1000)
    boosted = clone(MODELS["boosted"]).set_params(prepare=fw.ResponseEncoder(), cv=4).fit(levels[:, None], y)
    assert roc_auc_score(y, boosted.oof_) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(
    ("name", "options"), [("stepwise", {"start": ["plan_z"]}), ("additive", {"top": 1}), ("boosted", {})]
)
def test_a_folds_transformer_may_make_other_columns(name, options):
    x = pd.DataFrame({"plan": [*"abcd", *np.where(Y[4:], "z", ["m", "n"] * 148)]})
    prepare = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    model = clone(MODELS[name]).set_params(prepare=prepare, **options).fit(x, Y)
    assert model.score(x[4:], Y[4:]) == 1
    assert name == "stepwise" or model.columns_[model.influence_.argmax()] == "plan_z"


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (fw.RidgeLogistic(-1), "penalty cannot be -1"),
        (fw.StepwiseClassifier(size="best"), "size cannot be 'best'"),
        (fw.StepwiseClassifier(method="fast"), "method cannot be 'fast'"),
        (fw.StepwiseClassifier(start="x0"), "start cannot be 'x0'. Give a list"),
        (fw.StepwiseClassifier(start=["x9"]), "start has 'x9', which is not a column"),
        (fw.StepwiseClassifier(start=["x1", 1]), "start has 'x1' twice"),
        (fw.StepwiseClassifier(start=[0, 1], size=1), "start has 2 columns, and size is 1"),
        (fw.StepwiseClassifier(start=[0, 1], max_features=1), "start has 2 columns, and max_features is 1"),
        (fw.StepwiseClassifier(cv=1), "cv cannot be 1"),
        (fw.AdditiveClassifier(top=0), "top cannot be 0"),
        (fw.AdditiveClassifier(subsample=0), "subsample cannot be 0"),
        (fw.BoostedClassifier(metric="f1"), "metric cannot be 'f1'"),
        (fw.BoostedClassifier(guided_trials=-1), "guided_trials cannot be -1"),
        (fw.BoostedClassifier(bounds={"num_leaves": (9, 3)}), "The bounds of num_leaves cannot be"),
        (
            fw.BoostedClassifier(parameters={"num_leafs": 3}),
            "'num_leafs' is not the main name .* Try 'num_leaves'",
        ),
    ],
)
def test_a_bad_option_is_named(model, message):
    with pytest.raises(fw.InputError, match=message):
        model.fit(X, Y)
