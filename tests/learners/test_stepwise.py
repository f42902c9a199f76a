import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from learners.slow_ridge import additions, forward, log_odds, ridge, ridge_deviance, sample
from scipy.special import expit

import forewarn as fw
from forewarn.learners.linear.bounds import Steps
from forewarn.learners.linear.newton import Objective
from forewarn.learners.linear.selection import Selection
from forewarn.learners.linear.sources import MatrixSource

KINDS = ["sparse", "heavy", "outlier", "collinear", "separable"]


def awkward(kind, seed, rows=90, columns=10):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns))
    if kind == "sparse":
        x = rng.poisson(rng.uniform(0.02, 0.4, columns), x.shape).astype(float)
    if kind == "heavy":
        x = rng.pareto(0.9, x.shape)
    if kind == "collinear":  # windows over four days
        x = rng.poisson(2, (rows, 4)) @ rng.integers(0, 2, (4, columns)).astype(float)
    signal = np.arcsinh(x[:, :3] - x[:, :3].mean(axis=0)) @ rng.normal(0, 1.5, 3)
    y = (rng.random(rows) < expit((30 if kind == "separable" else 1) * (signal - np.median(signal)))).astype(
        int
    )
    y[:2] = 0, 1
    if kind == "outlier":
        x[rng.integers(rows, size=4), np.arange(4)] = rng.choice([-1, 1], 4) * 10 ** rng.uniform(1, 6, 4)
    return x, y, rng.uniform(0.1, 3, rows) if seed % 2 else np.ones(rows)


@pytest.mark.parametrize("kind", KINDS)
@settings(derandomize=True, max_examples=20, deadline=None, database=None)
@given(seed=st.integers(0, 2**32), penalty=st.sampled_from([1e-5, 1e-3, 0.1]))
def test_each_step_is_the_best_of_refitting_every_candidate(kind, seed, penalty):
    x, y, weights = awkward(kind, seed)
    model = fw.StepwiseClassifier(penalty, size=4, min_improve=0).fit(x, y, weights)
    chosen, last = [], model.null_deviance_
    for column, last in zip(model.positions_, model.deviances_):
        refitted = additions(x, y, chosen, weights, penalty)
        assert [last, refitted[column]] == pytest.approx([min(refitted.values())] * 2, abs=1e-5)
        chosen.append(column)
    if len(chosen) < 4:
        assert min(additions(x, y, chosen, weights, penalty).values(), default=last) > last - 1e-5


@pytest.mark.parametrize("kind", KINDS)
def test_no_refit_falls_under_its_floor(kind):
    bounded = 0
    for seed in range(8):
        x, y, weights = awkward(kind, seed, rows=300)
        selection = Selection(MatrixSource(x), Objective.of(y, weights, 0.001))
        selection.add(first := selection.best(None))
        refitted = additions(x, y, [first.column], weights)
        others = np.array(list(refitted))
        steps = Steps.adding_each(selection.objective, selection.optimum.point, selection._products())
        floors = steps.floors(
            others, selection._reaches(steps.steps[:, others], selection._standardised(list(others)))
        )
        assert (floors <= np.array(list(refitted.values())) + 1e-6).all()
        bounded += np.isfinite(floors).sum()
    assert bounded >= 10


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("order", "CF")
def test_many_rows_in_any_layout(dtype, order):
    x, y = sample(17_000, 6, effects=(0.5, -0.3, 0.1, 0.03))
    x = np.asarray(x, dtype, order)
    model = fw.StepwiseClassifier(size=4).fit(x, y)
    x = x.astype(float)
    assert model.positions_ == forward(x, y, 4)
    assert model.deviance_ == pytest.approx(ridge_deviance(x[:, model.positions_], y), abs=1e-5)


def test_start_comes_first_by_name_or_position_whatever_it_gains():
    x, y = sample()
    model = fw.StepwiseClassifier(size=4, start=["h", 5]).fit(pl.DataFrame(x, schema=list("abcdefgh")), y)
    assert model.positions_ == forward(x, y, 4, start=[7, 5])
    assert fw.StepwiseClassifier(size="peak", start=[0, 7, 5]).fit(x, y).positions_ == [0, 7, 5]


@pytest.mark.parametrize("size", ["all", "aic", "bic"])
def test_whole_weights_are_repeated_rows(size):
    x, y = sample()
    weights = np.random.default_rng(0).integers(0, 4, len(y))
    weighted = fw.StepwiseClassifier(size=size).fit(x, y, weights)
    repeated = fw.StepwiseClassifier(size=size).fit(x.repeat(weights, axis=0), y.repeat(weights))
    assert weighted.path_ == repeated.path_
    np.testing.assert_allclose(weighted.coef_, repeated.coef_, rtol=1e-6)


def test_the_path_ends_before_the_first_step_that_gains_too_little():
    x, y = sample()
    order = forward(x, y, 8)
    deviances = np.array([ridge_deviance(x[:, order[:size]], y) for size in range(9)])
    gains = 1 - deviances[1:] / deviances[:-1]
    model = fw.StepwiseClassifier(size="all", min_improve=0.01).fit(x, y)
    np.testing.assert_allclose(model.improvements_, gains[: np.argmax(gains < 0.01)], rtol=1e-6)
    assert fw.StepwiseClassifier(size="all", max_features=2).fit(x, y).positions_ == order[:2]


def test_offset_fits_one_column_a_step_and_then_all_together():
    x, y = sample(seed=3)
    chosen, deviances, offset = [], [], 0.0
    for _ in range(5):
        alone = {c: ridge_deviance(x[:, [c]], y, offset=offset) for c in range(8) if c not in chosen}
        chosen.append(min(alone, key=alone.get))
        deviances.append(min(alone.values()))
        offset = offset + log_odds(x[:, chosen[-1:]], ridge(x[:, chosen[-1:]], y, offset=offset))
    model = fw.StepwiseClassifier(size=5, method="offset").fit(x, y)
    assert model.positions_ == chosen
    np.testing.assert_allclose(model.deviances_, deviances, rtol=1e-7)
    np.testing.assert_allclose(model.coef_[0, chosen], ridge(x[:, chosen], y)[1:], rtol=1e-6)


def test_a_shortlist_finds_the_exact_path_on_mild_columns():
    x, y = sample(400, 20)
    assert fw.StepwiseClassifier(size=5, method="shortlist").fit(x, y).positions_ == forward(x, y, 5)


class Blocks:
    def __init__(self, x):
        self.x, self.names, self.fetched = x, [f"w{place}" for place in range(x.shape[1])], set()

    def blocks(self):
        return (self.x[:, start : start + 3] for start in range(0, len(self.names), 3))

    def columns(self, positions):
        self.fetched.update(positions)
        return self.x[:, positions]


def test_candidates_can_come_a_block_at_a_time():
    x, y = sample(columns=11)
    x = x[:, ::-1]
    whole, model = (fw.StepwiseClassifier().fit(given, y) for given in (x, Blocks(x)))
    assert model.selected_ == [f"w{place}" for place in forward(x, y, len(whole.selected_))]
    np.testing.assert_allclose(model.validation_deviances_, whole.validation_deviances_)
    np.testing.assert_allclose(model.predict_proba(source := Blocks(x)), whole.predict_proba(x))
    assert source.fetched == set(model.positions_)


def test_three_strong_columns_among_a_thousand():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2000, 1000))
    x[:, 900], x[:, 0] = x[:, 10], 4.2
    y = rng.random(2000) < expit(x[:, [10, 500, 999]] @ [2, -1.5, 1])
    model = fw.StepwiseClassifier().fit(x, y)
    assert model.selected_ == ["x10", "x500", "x999"]
    assert len(model.validation_deviances_) == 13
    assert not {"x0", "x900"} & set(model.path_)


def test_constants_and_copies_are_never_taken():
    x, y = sample(columns=3)
    x = np.column_stack([np.ones(len(y)), x, x])
    assert sorted(fw.StepwiseClassifier(size="all", min_improve=0).fit(x, y).positions_) == [1, 2, 3]
    empty = fw.StepwiseClassifier().fit(x[:, :1], y)
    assert empty.selected_ == []
    assert empty.predict_proba(x[:1, :1])[0, 1] == pytest.approx(y.mean())
