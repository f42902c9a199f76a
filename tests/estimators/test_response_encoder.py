import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit
from sklearn.preprocessing import TargetEncoder
from sklearn.utils.estimator_checks import check_estimator

import forewarn as fw
from forewarn.learners.splits import dealt_splits

RNG = np.random.default_rng(0)
X = RNG.integers(0, [4, 30, 200], (300, 3))
Y = (RNG.random(300) < 0.15 + 0.2 * X[:, 0]).astype(int)


def slow_codes(values, y, new, smooth):
    return [
        (y[values == value].sum() + smooth * y.mean()) / ((values == value).sum() + smooth) for value in new
    ]


def test_scikit_learns_checks():
    check_estimator(fw.ResponseEncoder(), on_skip=None)


def test_plain_fractions():
    x = pd.DataFrame({"age": [30] * 5 + [20] * 4, "weight": [80, 80, 70, 70, 60, 80, 70, 70, 60]})
    encoder = fw.ResponseEncoder(smooth=0).set_output(transform="pandas").fit(x, [1, 1, 1, 0, 0, 1, 1, 0, 0])
    codes = encoder.transform(pd.DataFrame({"age": [30, 20, 25], "weight": [60, 70, 80]}))
    assert codes.to_dict("list") == {"age_r": [3 / 5, 2 / 4, 5 / 9], "weight_r": [0, 2 / 4, 1]}


def test_four_classes_give_three_codes_a_column_as_in_scikit_learn():
    y = np.array(list("abcd"))[(X[:, 0] + Y) % 4]
    encoder = fw.ResponseEncoder(smooth=7).fit(X[:200], y[:200])
    expected = TargetEncoder(smooth=7).fit(X[:200], y[:200]).transform(X)
    np.testing.assert_allclose(encoder.transform(X), np.delete(expected, [0, 4, 8], axis=1))
    assert list(encoder.get_feature_names_out()[:4]) == ["x0_r_b", "x0_r_c", "x0_r_d", "x1_r_b"]


@pytest.mark.parametrize(
    ("cv", "groups"),
    [(4, None), (4, X[:, 1]), (KFold(3), None), (GroupKFold(3), X[:, 1]), (TimeSeriesSplit(3), None)],
)
def test_training_rows_get_codes_from_the_other_side_of_their_fold(cv, groups):
    splits = dealt_splits(cv, Y, groups, 0) if cv == 4 else list(cv.split(X, Y, groups))
    expected = np.full(X.shape, Y[splits[0][0]].mean())
    for train, valid in splits:
        expected[valid] = np.transpose(
            [slow_codes(values[train], Y[train], values[valid], 2) for values in X.T]
        )
    np.testing.assert_allclose(fw.ResponseEncoder(2, cv).fit_transform(X, Y, groups), expected)


def test_dealt_folds_are_stratified_and_keep_groups_whole():
    splits = dealt_splits(5, Y, None, 0)
    assert sorted(np.concatenate([valid for _, valid in splits])) == list(range(300))
    assert np.ptp([Y[valid].sum() for _, valid in splits]) <= 1
    for train, valid in dealt_splits(5, Y, X[:, 1], 0):
        assert (len(train) + len(valid), len(set(X[valid, 1]))) == (300, 6)
        assert not set(X[train, 1]) & set(X[valid, 1])


@pytest.mark.parametrize("weight", [0.5, 4, 30])
def test_auto_recovers_the_weight_of_the_prior_that_made_the_levels(weight):
    rng = np.random.default_rng(1)
    levels = rng.integers(0, 3000, (90_000, 1))
    y = rng.random(len(levels)) < rng.beta(0.3 * weight, 0.7 * weight, 3000)[levels[:, 0]]
    found, ideal = (
        fw.ResponseEncoder(smooth).fit(levels, y).transform(levels) for smooth in ("auto", weight)
    )
    assert np.abs(found - ideal).mean() < 0.002


def pandas_column(dtype):
    return lambda values: pd.DataFrame({"c": pd.Series(values, dtype=dtype)})


def polars_column(dtype):
    return lambda values: pl.DataFrame({"c": pl.Series(values, dtype=dtype)})


@pytest.mark.parametrize(
    "table",
    [
        *map(pandas_column, [object, "str", "string[python]", "string[pyarrow]", "category"]),
        *map(polars_column, [pl.String, pl.Categorical, pl.Enum(["C", "B", "A"])]),
        lambda values: np.array(values)[:, None],
        lambda values: np.array(values, "S")[:, None],
        lambda values: np.array(values, object)[:, None],
        lambda values: [[value] for value in values],
    ],
)
def test_an_unseen_value_gets_the_prior(table):
    encoder = fw.ResponseEncoder(smooth=0).fit(table(list("AABB")), [1, 0, 0, 0])
    assert encoder.transform(table(list("CBA"))).ravel().tolist() == [0.25, 0, 0.5]


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_every_kind_of_missing_is_one_level_and_the_text_na_is_another(dtype):
    x = pandas_column(dtype)([None, np.nan, pd.NA, None, "NA", "NA", "FR"])
    encoder = fw.ResponseEncoder(smooth=0).fit(x, [1, 1, 1, 0, 1, 0, 0])
    assert encoder.transform(x).ravel().tolist() == [0.75] * 4 + [0.5, 0.5, 0]
    assert encoder.transform(pl.DataFrame({"c": [None, "NA"]})).ravel().tolist() == [0.75, 0.5]
    assert encoder.transform(pd.DataFrame({"c": [np.nan]})).item() == 0.75


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (pandas_column("Int64")([7, 7, 8, None]), polars_column(pl.Float32)([7, 8, np.nan])),
        (pandas_column("category")([7, 7, 8, None]), pandas_column(object)(["7", "8.0", None])),
        (pandas_column(object)([True, True, False, None]), pandas_column("boolean")([True, False, None])),
        (polars_column(pl.String)(["7", "7", "007", None]), pandas_column(object)([7.0, "007", None])),
        (
            polars_column(pl.Int64)([2**62, 2**62, 2**62 + 1, None]),
            pandas_column("Int64")([2**62, 2**62 + 1, None]),
        ),
        (
            pd.DataFrame({"c": pd.cut([1, 2, 7, 99], [0, 5, 9])}),
            pd.DataFrame({"c": pd.cut([3, 8, 99], [0, 5, 9])}),
        ),
    ],
)
def test_a_value_keeps_its_code_when_its_type_changes(before, after):
    encoder = fw.ResponseEncoder(smooth=0).fit(before, [1, 0, 0, 1])
    assert encoder.transform(after).ravel().tolist() == [0.5, 0, 1]
    assert encoder.transform(after[:0]).shape == (0, 1)


def test_counts_leave_out_a_training_row_itself():
    encoder = fw.ResponseEncoder(cv=2, counts=True)
    assert encoder.fit_transform([["a"], ["a"], ["a"], ["b"]], [0, 1, 0, 1])[:, 1].tolist() == [2, 2, 2, 0]
    assert encoder.transform([["a"], ["b"], ["c"]])[:, 1].tolist() == [3, 1, 0]
    assert list(encoder.get_feature_names_out()) == ["x0_r", "x0_n"]


@pytest.mark.parametrize("dtype", [float, object])
def test_numbers_can_be_rounded_or_binned(dtype):
    values = np.random.default_rng(0).normal(size=300)
    for options, levels in [({"decimals": 1}, values.round(1)), ({"bins": 4}, pd.qcut(values, 4).codes)]:
        x = values.astype(dtype)[:, None]
        codes = fw.ResponseEncoder(3, **options).fit(x, Y).transform(x)
        np.testing.assert_allclose(codes.ravel(), slow_codes(levels, Y, levels, 3))


@pytest.mark.parametrize("pairs", ["all", [("a", "b")], np.array([[0, 1]])])
def test_a_pair_is_coded_as_its_two_values_together(pairs):
    x, joint = pl.DataFrame({"a": X[:, 0], "b": X[:, 1].astype(str)}), X[:, :1] * 100 + X[:, 1:2]
    paired, single = fw.ResponseEncoder(pairs=pairs), fw.ResponseEncoder()
    expected = single.fit_transform(joint[:80], Y[:80])
    np.testing.assert_array_equal(paired.fit_transform(x[:80], Y[:80])[:, 2:], expected)
    np.testing.assert_array_equal(paired.transform(x)[:, 2:], single.transform(joint))
    assert list(paired.get_feature_names_out()) == ["a_r", "b_r", "a_x_b_r"]


def test_a_column_that_is_absent_or_has_become_text_is_named():
    encoder = fw.ResponseEncoder().fit(pl.DataFrame(X, list("abc")), Y)
    with pytest.raises(ValueError, match="missing:\n- c"):
        encoder.transform(pl.DataFrame({"a": [1], "b": [1]}))
    with pytest.raises(fw.InputError, match="Column 'b' has 'many' where a number is needed"):
        encoder.transform(pl.DataFrame({"a": [1], "b": ["many"], "c": [1]}))


@pytest.mark.parametrize(
    "options",
    [{"smooth": -1}, {"cv": 1}, {"bins": 1}, {"decimals": 0.5}, {"pairs": "some"}, {"pairs": [(0, 3)]}],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(fw.InputError, match=f"{next(iter(options))} cannot be"):
        fw.ResponseEncoder(**options).fit_transform(X, Y)
