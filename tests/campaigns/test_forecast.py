import json

import numpy as np
import polars as pl
import pytest
from samples import FEW, START, accounts, day, log_model, shop, table_model
from scipy import stats
from typer.testing import CliRunner

import forewarn as fw
from forewarn.campaigns.forecast import totals
from forewarn.cli.main import app
from forewarn.fitted.swing import Swing
from forewarn.tasks import YES_NO, task_of


def weekly_business(seed, swing, customers=1000, weeks=52):
    """Everyone buys at their own pace, which each week's mood moves for all of them at once."""
    rng = np.random.default_rng(seed)
    pace = rng.gamma(3, 0.4, (customers, 1)) * rng.lognormal(0, swing, weeks)
    cells = np.repeat(np.arange(pace.size), rng.poisson(pace).ravel())
    seconds = (cells % weeks + rng.random(len(cells))) * 7 * 86_400
    return pl.DataFrame(
        {
            "customer_id": cells // weeks,
            "timestamp": np.datetime64(START, "us") + seconds.astype(int) * 1_000_000,
            "amount": rng.lognormal(3, 0.7, len(cells)),
        }
    )


@pytest.mark.filterwarnings("ignore::forewarn.InputWarning")
@pytest.mark.parametrize(("kind", "swing"), [("churn", 0.15), ("total", 0.15), ("total", 0.0)])
def test_intervals_cover_later_periods(kind, swing):
    errors, covered, widths, outcome = (
        [],
        [],
        [],
        fw.Churn("7d") if kind == "churn" else fw.Total("amount", "7d"),
    )
    for seed in range(2):
        log = weekly_business(seed, swing)
        model = fw.train(log, outcome, until=day(7 * 32), measures=["count", "sum"], **FEW)
        scores = model.score(log, at=[day(7 * week) for week in range(32, 52)])
        weeks = log.group_by("customer_id", cutoff=pl.col("timestamp").dt.truncate("1w")).agg(
            pl.sum("amount")
        )
        task = task_of(model.classes)
        for rows in scores.join(weeks, ["customer_id", "cutoff"], "left").partition_by("cutoff"):
            total, _ = totals([rows], task, model.fitted.swing, None, False)
            actual = rows["amount"].null_count() if kind == "churn" else rows["amount"].sum()
            covered.append(total["low"] <= actual <= total["high"])
            errors.append(abs(actual - total["expected"]))
            widths.append((total["high"] - total["low"]) / 2)
    assert np.mean(covered) >= 0.7
    assert np.mean(widths) < 2 * np.quantile(errors, 0.8)


def test_with_no_swing_the_interval_is_the_binomials():
    total, _ = totals([pl.DataFrame({"probability": [0.2] * 500})] * 2, YES_NO, Swing(0, 9), None, False)
    assert (total["low"], total["high"]) == pytest.approx(stats.binom.interval(0.8, 1000, 0.2), abs=1)


def test_the_figures_are_sums_of_the_scores():
    scores = log_model().score(shop(), worth="amount", carry="device")
    plain, found = log_model().forecast(shop()), log_model().forecast(shop(), worth="amount", by="device")
    assert plain.low < plain.expected == pytest.approx(scores["probability"].sum())
    assert found.high > found.expected == pytest.approx(scores["at_risk"].sum())
    expected = scores.group_by("device").agg(pl.len(), pl.sum("probability", "at_risk")).sort("at_risk")[::-1]
    assert found.frame["segment"].to_list() == expected["device"].to_list()
    np.testing.assert_allclose(
        found.frame["customers", "expected", "worth_expected"], expected.drop("device")
    )
    assert "are expected to go quiet for the next 14 days." in found.summary()
    assert found.summary().endswith("going by their usual amount per 14 days.")
    with pytest.raises(fw.InputError, match="one cutoff"):
        log_model().forecast(shop(), at=[day(200), day(210)])


def test_the_command_on_a_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table_model().save("m")
    accounts().write_csv("t.csv")
    printed = CliRunner().invoke(app, "forecast m t.csv --by plan --out f.csv").stdout
    assert "basic" in printed
    assert "\nplan " in printed
    assert "A table shows only one period" in printed
    figures = json.loads(CliRunner().invoke(app, "forecast m t.csv --json").stdout)
    assert figures["expected"] == pytest.approx(pl.read_csv("f.csv")["expected"].sum())
    assert figures["low"] < (accounts()["churned"] == "Yes").sum() < figures["high"]


@pytest.mark.filterwarnings("ignore::forewarn.InputWarning")
@pytest.mark.parametrize("target", ["spend", "left"])
def test_a_tables_interval_covers_a_larger_new_table(target):
    def table(rng, rows):
        size = rng.normal(size=rows)
        outcomes = {"spend": rng.gamma(1, 500 * np.exp(size / 2)), "left": rng.logistic(size=rows) < size - 1}
        return pl.DataFrame({"size": size, target: outcomes[target]})

    covered = []
    for rng in map(np.random.default_rng, range(20)):
        new = table(rng, 5000)
        found = fw.train(table(rng, 500), target=target, **FEW).forecast(new)
        covered.append(found.low < new[target].sum() < found.high)
        assert found.high < 1.25 * found.expected
    assert np.mean(covered) >= 0.7
