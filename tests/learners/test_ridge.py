import numpy as np
import pytest
from learners.slow_ridge import deviance, ridge, sample
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import forewarn as fw


@pytest.mark.parametrize(("rows", "columns"), [(150, 7), (9000, 5), (400, 210)])
@pytest.mark.parametrize("order", "CF")
def test_equals_scikit_learn_on_standardised_columns(rows, columns, order):
    x, y = sample(rows, columns)
    weights = np.random.default_rng(1).uniform(0, 3, rows)
    z = StandardScaler().fit(x, sample_weight=weights).transform(x)
    peer = LogisticRegression(C=1 / (0.01 * weights.sum()), solver="newton-cholesky", tol=1e-12)
    expected = peer.fit(z, y, weights).decision_function(z)
    model = fw.RidgeLogistic(0.01).fit(np.asarray(x, order=order), y, weights)
    np.testing.assert_allclose(model.decision_function(x), expected, atol=1e-5)
    assert model.deviance_ == pytest.approx(deviance(y, expected, weights), rel=1e-6)


def test_a_constant_has_no_weight_and_a_distant_origin_costs_no_precision():
    x, y = sample()
    model = fw.RidgeLogistic().fit(np.column_stack([np.full(len(y), 0.1), x + 1.7e9]), y)
    assert model.coef_[0, 0] == 0
    np.testing.assert_allclose(model.coef_[0, 1:], ridge(x, y)[1:], rtol=1e-4)


def test_float32_gives_the_model_of_the_same_values_in_float64():
    x, y = sample()
    narrow = x.astype(np.float32)
    np.testing.assert_allclose(
        fw.RidgeLogistic().fit(narrow, y).coef_[0], ridge(narrow.astype(float), y)[1:], rtol=1e-6
    )
