"""A table's splits, dates, classes and amounts."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from businesses import accounts, notes
from samples import FEW, QUICK
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import forewarn as fw
from forewarn.checks.copies import copy_groups


@pytest.mark.parametrize("copied", [pl.col("left") == 1, pl.lit(True)], ids=["to balance", "by a join"])
def test_copies_stay_on_one_side(copied):
    table = accounts(800).drop("account_id").with_columns(left=pl.col("left").shuffle(0))
    model = fw.train(pl.concat([table, *[table.filter(copied)] * 3]), target="left", **QUICK)
    assert model.results.auc == pytest.approx(0.5, abs=0.12)
    assert f"{3 * len(table.filter(copied)):,} rows are copies" in notes(model)


def test_rows_that_are_alike_by_chance_are_no_copies():
    rng = np.random.default_rng(0)
    patterns = rng.integers(0, 3000, 5000)
    labels = (rng.random(5000) < expit(rng.normal(-1, 1.5, 3000))[patterns]).astype(int)
    assert copy_groups(patterns.astype(np.uint64), labels) is None


def test_groups_and_time_both_hold():
    rng, who = np.random.default_rng(0), np.repeat(np.arange(300), 10)
    columns = {"who": who, "month": np.tile(np.arange(10), 300), "y": rng.integers(0, 2, 300)[who]}
    table = pl.DataFrame(columns | {"age": rng.random(300)[who], "income": rng.random(300)[who]})
    results = fw.train(table, target="y", group="who", time="month", **QUICK).results
    assert (results.backtest.customers, results.backtest.rows) == (100, 200)
    assert results.auc == pytest.approx(0.5, abs=0.17)


def export(today, seed=0):
    rng, day = np.random.default_rng(seed), np.datetime64(today)
    idle = rng.exponential(15, 2000).astype(int)
    return pl.DataFrame(
        {
            "seen": np.where(np.arange(2000) < 3, np.datetime64("9999-12-31"), day - idle),
            "renews": day + rng.integers(0, 365, 2000),
            "y": (rng.random(2000) < expit(0.09 * idle - 2.8)).astype(int),
        }
    )


@pytest.mark.parametrize("as_of", [None, "2024-03-01"])
def test_dates_count_back_from_each_export(as_of):
    model = fw.train(export("2024-03-01"), target="y", as_of=as_of, **FEW)
    assert "Dates count back from 2024-03-01" in notes(model)
    then, later = export("2024-03-01", 1), export("2024-06-15", 1)
    right = model.score(then)["probability"]
    assert roc_auc_score(then["y"], right) > 0.72
    np.testing.assert_allclose(model.score(later)["probability"][3:], right[3:])
    assert model.evaluate(later).auc == pytest.approx(model.evaluate(then).auc, abs=1e-3)
    np.testing.assert_allclose(model.score(later[5:8], at=date(2024, 6, 15))["probability"], right[5:8])
    for undated in (later[5:8], export("2023-09-01")):
        with pytest.raises(fw.InputError, match="Give that day with"):
            model.score(undated)


def test_each_row_may_have_its_own_date():
    days = [date(2024, 1, 1), date(2024, 7, 1)]
    table = pl.concat(export(day, seed).with_columns(taken=day) for seed, day in enumerate(days))
    model = fw.train(table, target="y", as_of="taken", **FEW)
    assert model.results.auc > 0.72
    assert roc_auc_score(table["y"], model.score(table)["probability"]) > 0.72


def named(leaves, stays):
    return accounts(300).with_columns(pl.col("left").replace_strict({1: leaves, 0: stays}))


@pytest.mark.parametrize(
    "classes", [("Lapsed", "Retained"), ("Abgang", "Bestand"), ("Not renewed", "Renewed"), (2, 1)]
)
def test_classes_that_are_not_yes_and_no(classes):
    with pytest.raises(fw.InputError, match="Say which of them to predict"):
        fw.train(named(*classes), target="left", **FEW)
    assert fw.train(named(*classes), target="left", positive=classes[0], **FEW).classes[1] == str(classes[0])


@pytest.mark.parametrize("classes", [("Churned", "Stayed"), ("Churn", "No churn"), ("Inactive", "Active")])
def test_classes_that_name_a_loss(classes):
    assert fw.train(named(*classes), target="left", **FEW).classes[1] == classes[0]


def test_where_is_kept_in_the_model(tmp_path):
    table, chosen = accounts().to_pandas(), accounts().filter(pl.col("plan") != "Yearly")
    fw.train(table, target="left", where="plan <> 'Yearly'", **FEW).save(tmp_path / "m")
    model = fw.load(tmp_path / "m")
    scores, right = model.score(table), fw.train(chosen, target="left", **FEW).score(chosen)
    np.testing.assert_allclose(scores["probability"], right["probability"])
    assert list(scores.index) == list(table.index[table["plan"] != "Yearly"])
    assert model.results.findings.reading.left_out == {"not meeting --where": len(table) - len(chosen)}
    assert model.evaluate(table).backtest.rows == len(chosen)
    with pytest.raises(fw.InputError, match=r"No row of .* meets"):
        fw.train(table, target="left", where="plan = 'Daily'")


def test_a_target_of_many_numbers_is_an_amount():
    table = accounts().drop("left")
    mean = np.exp(3 + 0.5 * table["usage"].to_numpy())
    table = table.with_columns(spend=np.random.default_rng(0).gamma(2, mean / 2).round(2))
    model = fw.train(table, target="spend", **FEW)
    assert model.classes == ()
    assert "taken for an amount" in notes(model)
    assert np.median(abs(model.score(table)["expected"].to_numpy() / mean - 1)) < 0.1
    with pytest.raises(fw.InputError, match="Likely leak: 'tax'"):
        fw.train(table.with_columns(tax=pl.col("spend") * 0.2), target="spend", **FEW)
    with pytest.raises(fw.InputError, match="many negative values"):
        fw.train(table, target="size", **FEW)


def test_a_target_of_a_few_numbers_is_classes_unless_told():
    table = accounts(400).with_columns(orders=pl.col("left") + (pl.col("size") > 0)).drop("left", "size")
    model = fw.train(table, target="orders", **QUICK)
    assert model.classes == ("0", "1", "2")
    assert "taken for 3 classes" in notes(model)
    assert fw.train(table, target="orders", target_type="amount", **FEW).classes == ()
