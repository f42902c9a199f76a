import numpy as np
import polars as pl
import pytest
from samples import accounts

import forewarn as fw

PEOPLE = pl.DataFrame(
    {
        "age": [30] * 5 + [20] * 4,
        "weight": [80, 80, 70, 70, 60, 80, 70, 70, 60],
        "y": [1, 1, 1, 0, 0, 1, 1, 0, 0],
    }
)


def test_a_test_file_gets_the_plain_fractions():
    test = pl.DataFrame({"weight": [60, 70, 80], "age": [30, 20, 99]})
    coded, tested = fw.encode(PEOPLE, "y", test=test, smooth=0)
    assert coded.columns == ["age", "age_r", "weight", "weight_r", "y"]
    np.testing.assert_allclose(tested["age_r"], [3 / 5, 2 / 4, 5 / 9])
    np.testing.assert_allclose(tested["weight_r"], [0, 2 / 4, 1])


def test_training_rows_do_not_see_their_own_label():
    coded = fw.encode(accounts(), "churned", columns=["account_id", "plan"], smooth=0, counts=True)
    truth = coded["churned"] == "Yes"
    assert abs(np.corrcoef(coded["account_id_r"], truth)[0, 1]) < 0.05
    assert np.corrcoef(coded["plan_r"], truth)[0, 1] > 0.15
    assert (coded.select(pl.len().over("plan") - 1).to_series() == coded["plan_n"]).all()


def test_row_statistics():
    table = PEOPLE.rename({"age": "var_0", "weight": "var_1"})
    assert fw.encode(table, "y", row_stats="var_*")["row_mean"].to_list()[:3] == [55, 55, 50]
    with pytest.raises(fw.InputError, match="matches no number column"):
        fw.encode(table, "y", row_stats="x*")
