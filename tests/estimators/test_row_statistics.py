import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats
from sklearn.utils.estimator_checks import check_estimator

import forewarn as fw


def test_scikit_learns_checks():
    check_estimator(fw.RowStatistics(), on_skip=None)


def test_equal_pandas_with_ties_and_missing_values():
    rng = np.random.default_rng(0)
    x = rng.poisson(2, (300, 7)) * 0.5
    x[rng.random(x.shape) < rng.random((300, 1))] = np.nan
    x[0], x[1] = np.nan, 1.5
    rows = pd.DataFrame(x.T)
    expected = [
        rows.mean(),
        rows.median(),
        rows.mode().iloc[0],
        rows.var(),
        rows.std(),
        rows.skew(),
        rows.kurt(),
    ]
    for moment, least in zip(expected[-2:], (3, 4)):  # pandas leaves these undefined for a constant row
        moment[(rows.var() == 0) & (rows.count() >= least)] = 0
    found = fw.RowStatistics().fit_transform(x)
    np.testing.assert_allclose(found.T, [*expected, rows.min(), rows.max()], atol=1e-10)


def test_moments_equal_scipy_far_from_zero():
    x = np.random.default_rng(0).gamma(2, size=(5000, 12))
    found = fw.RowStatistics(statistics=["kurtosis", "skew"]).fit_transform(x + 1e6)
    np.testing.assert_allclose(
        found.T, [stats.kurtosis(x, 1, bias=False), stats.skew(x, 1, bias=False)], atol=1e-6
    )


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("columns", ["var_*", ["var_1", "var_2"]])
def test_a_block_of_a_frame_that_has_other_columns(frame, columns):
    x = frame({"id": ["a", "b"], "var_1": [1, None], "other": [9, 9], "var_2": [3.0, 5.0]})
    summary = fw.RowStatistics(columns, ["mean", "max"]).set_output(transform="polars").fit_transform(x)
    assert summary.to_dict(as_series=False) == {"row_mean": [2, 5], "row_max": [3, 5]}


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Column 'id' has 'a' where a number is needed"),
        ({"columns": "z*"}, "No column matches 'z"),
        ({"columns": ["z"]}, "A column cannot be 'z'"),
        ({"statistics": ["sum"]}, "A row statistic cannot be 'sum'"),
    ],
)
def test_bad_input_is_named(frame, options, message):
    with pytest.raises(fw.InputError, match=message):
        fw.RowStatistics(**options).fit_transform(frame({"id": ["a"], "v": [1]}))
