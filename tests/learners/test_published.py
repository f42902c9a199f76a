"""Results on the data of Nina Zumel's "Working with Sessionized Data 2", as published and from R."""

import numpy as np
import polars as pl
import pytest
from learners.slow_ridge import deviance
from sklearn.metrics import accuracy_score, precision_score, recall_score

import forewarn as fw

PUBLISHED = ["B_1_1", "A_0_0", "B_6_0", "B_7_2", "B_9_3", "A_1_0", "A_5_5", "A_7_4"]
CORRECT = ["B_5_0", "A_0_0", "B_1_0", "B_9_8", "B_10_7", "A_1_0", "A_3_3", "A_7_6"]


@pytest.fixture(scope="module")
def sides(real_data):
    names = ("train.csv", "test.csv")
    tables = (pl.read_csv(real_data / "app_churn_wide" / name, infer_schema=False) for name in names)
    return [
        (t.select("^[AB]_.*$").cast(pl.Float64), (t["defaultsSoon"] == "TRUE").to_numpy()) for t in tables
    ]


def published(size):
    return fw.StepwiseClassifier(size=size, start=["B_1_1"], min_improve=0)


@pytest.mark.parametrize(
    ("model", "deviances", "rates"),
    [
        (fw.RidgeLogistic(), [722.147, 756.692], [0.7753, 0.7360, 0.7288]),
        (published(2), [762.653, 769.703], [0.7697, 0.7080, 0.7045]),
        (published(4), [741.644, 743.123], [0.7921, 0.7540, 0.7485]),
        (published(6), [735.214, 743.216], [0.7978, 0.7533, 0.7500]),
        (published(27), [722.167, 755.879], [0.7753, 0.7360, 0.7288]),
        (fw.StepwiseClassifier(size=2), [747.702, 740.992], [0.7865, 0.7487, 0.7424]),
        (fw.StepwiseClassifier(size=6), [735.043, 734.424], [0.7949, 0.7507, 0.7470]),
    ],
)
def test_ridge_models_match_glmnet(sides, model, deviances, rates):
    train, (x, y) = sides
    model.fit(*train)
    assert model.deviance_ == pytest.approx(deviances[0], abs=0.05)
    # After about 20 steps R's path follows its own rounding, so its last columns differ, and one prediction.
    slack, rate_slack = (0.2, 0.003) if getattr(model, "size", None) == 27 else (0.05, 6e-5)
    assert deviance(y, model.decision_function(x)) == pytest.approx(deviances[1], abs=slack)
    found = [score(y, model.predict(x)) for score in (recall_score, precision_score, accuracy_score)]
    assert found == pytest.approx(rates, abs=rate_slack)


@pytest.mark.parametrize(("start", "path"), [([], CORRECT), (["B_1_1"], PUBLISHED)])
def test_paths(sides, start, path):
    model = fw.StepwiseClassifier(size=8, start=start).fit(*sides[0])
    assert model.path_ == path
    assert model.null_deviance_ == pytest.approx(892.3776, abs=1e-4)


def test_boosted_stumps_are_within_the_range_of_gbm(sides):
    train, (x, y) = sides
    models = [fw.AdditiveClassifier(random_state=seed).fit(*train) for seed in range(5)]
    assert np.mean([deviance(y, model.decision_function(x)) for model in models]) <= 739
