import json
from functools import cache

import numpy as np
import polars as pl
import pytest
from samples import accounts, day, log_model, shop, table_model
from scipy import stats
from typer.testing import CliRunner

import forewarn as fw
from forewarn.campaigns.arms import Experiment, compared
from forewarn.campaigns.balance import check_balance
from forewarn.cli.main import app

TIME = pl.col("timestamp")


def trial(rng, rows=2000, held=0.1, saved=0.0, risk=(2, 5)):
    """A contact saves this share of those who would have left."""
    chance, contacted = rng.beta(*risk, rows), rng.random(rows) > held
    left = rng.random(rows) < chance * (1 - saved * contacted)
    worth = rng.lognormal(3, 1, rows)
    return Experiment(("control", "mail"), contacted.astype(int), left * 1.0, chance, left * worth, worth)


def as_table(experiment):
    group = np.array(experiment.names)[experiment.arms]
    columns = {"group": group, "left": experiment.outcomes.astype(int), "probability": experiment.scores}
    return pl.DataFrame(columns | {"fee": experiment.worth}).with_row_index("customer_id")


@pytest.mark.filterwarnings("error::forewarn.InputWarning")
@pytest.mark.parametrize("saved", [0.0, 0.3])
@pytest.mark.parametrize(("rows", "risk"), [(2000, (2, 5)), (400, (1, 9))])
def test_intervals_cover_a_planted_effect_and_random_groups_pass(saved, rows, risk):
    rng, truth, covered = np.random.default_rng(0), -saved * risk[0] / sum(risk), []
    for _ in range(400):
        experiment = trial(rng, rows, saved=saved, risk=risk)
        check_balance(experiment, {"score": [experiment.scores]}, "", False)
        arm = compared(experiment).row(1, named=True)
        money = truth * np.exp(3.5)
        covered.append((arm["low"] < truth < arm["high"], arm["money_low"] < money < arm["money_high"]))
    outcomes, money = np.mean(covered, axis=0)
    assert 0.92 < outcomes < 0.98
    assert money > 0.92  # a small control group makes it cautious


def test_an_amount_gets_welchs_interval():
    rng = np.random.default_rng(0)
    table = pl.DataFrame({"mailed": np.arange(500) % 2, "spend": rng.gamma(2, 20, 500)})
    arms = fw.effect(table, target="spend", treatment="mailed").arms
    expected = stats.ttest_ind(table["spend"][1::2], table["spend"][::2], equal_var=False)
    assert arms["arm"].to_list() == ["0", "1"]
    assert arms.select("low", "high").rows() == [(None, None), pytest.approx(expected.confidence_interval())]


def test_the_score_narrows_the_interval_and_gives_bands():
    table = as_table(trial(np.random.default_rng(0), 6000, 0.5, 0.5, (0.5, 0.5)))
    found, plain = (
        fw.effect(t, target="left", treatment="group") for t in (table, table.drop("probability"))
    )
    widths = [(each.arms["high"] - each.arms["low"])[1] for each in (found, plain)]
    assert widths[0] < 0.85 * widths[1]
    assert found.bands["difference"].drop_nulls().to_list() == pytest.approx([-0.04, -0.25, -0.46], abs=0.05)
    assert "The treatment lowered it by 2" in found.summary()
    assert plain.bands is None
    told = found.bands_in_words()["Effect, in points"].cast(float, strict=False)
    assert told.to_list()[1::2] == pytest.approx(100 * found.bands["difference"].drop_nulls(), abs=0.05)


def test_the_control_group_that_is_asked_for_shows_the_effect_four_times_in_five():
    rng = np.random.default_rng(0)
    needed = compared(trial(rng, 400_000, saved=0.25))["control_needed"][1]
    shown = [compared(trial(rng, 10 * needed, saved=0.25))["high"][1] < 0 for _ in range(200)]
    assert np.mean(shown) == pytest.approx(0.8, abs=0.09)
    small = fw.effect(as_table(trial(rng, 300)), target="left", treatment="group")
    assert "too small to tell" in small.summary()


def test_groups_that_were_chosen_stop_but_what_follows_a_treatment_does_not():
    table = as_table(trial(np.random.default_rng(0), held=0.5))
    mailed, options = pl.col("group") == "mail", {"target": "left", "treatment": "group"}
    opened = table.with_columns(opened=mailed & (pl.col("fee") > 20), refund=pl.col("left") * pl.col("fee"))
    assert "'opened', 'refund'" in fw.effect(opened, **options).summary()
    chosen = table.filter(mailed | (pl.col("fee") < 30))
    with pytest.raises(fw.InputError, match=r"not drawn at random.*'fee'"):
        fw.effect(chosen, **options)
    with pytest.warns(fw.InputWarning, match="'fee'"):
        assert fw.effect(chosen, force=True, **options).arms.equals(
            fw.effect(chosen, drop="fee", **options).arms
        )


def test_a_customer_counts_once():
    table, options = as_table(trial(np.random.default_rng(0))), {"target": "left", "treatment": "group"}
    assert fw.effect(pl.concat([table, table[:500]]), **options).arms.equals(fw.effect(table, **options).arms)
    with pytest.raises(fw.InputError, match="two groups"):
        fw.effect(pl.concat([table, table[:50].with_columns(group=pl.lit("control"))]), **options)
    with pytest.raises(fw.InputError, match="one of 'control', 'mail'"):
        fw.effect(table, control="none", **options)


@cache
def campaign():
    return [log_model().score(shop(), at=day(n), top="80%", control="50%") for n in (190, 200, 235)]


def test_a_logs_campaign_is_counted_from_each_first_flag():
    first = pl.concat(campaign()).filter("flagged").unique("customer_id", keep="first")
    first = first.filter(pl.col("cutoff") < day(226))
    soon = TIME.is_between("cutoff", pl.col("cutoff") + pl.duration(days=14), "left")
    spent = shop().join(first, "customer_id").filter(soon).group_by("customer_id").agg(pl.sum("amount"))
    expected = (
        first.join(spent, "customer_id", "left")
        .group_by("control")
        .agg(pl.len(), pl.col("amount").is_null().mean(), money=pl.sum("amount") / pl.len())
        .sort("control", descending=True)
    )
    found = log_model().effect(shop(), campaign(), worth="amount")
    assert found.arms["arm"].to_list() == ["control", "contacted"]
    np.testing.assert_allclose(found.arms.select("rows", "rate", "money"), expected.drop("control"))
    assert "horizon has not ended" in found.summary()


def test_a_campaign_that_cannot_be_judged_says_why():
    scores = campaign()[0]
    for log, given, cause in [
        (shop(), campaign()[2], "too soon"),
        (shop(), scores.drop("control"), "nobody was held back"),
        (shop().filter(day(185) < TIME), scores, "no outcome for"),
        (shop(), scores.with_columns(control=pl.col("probability") < 0.3), "not drawn at random"),
    ]:
        with pytest.raises(fw.InputError, match=cause):
            log_model().effect(log, given)


def test_a_table_models_scores_are_joined_to_the_later_table():
    scores = table_model().score(accounts(), control="40%", worth="age")
    flagged = scores.filter("flagged", "control").join(accounts(), "account_id")
    control = table_model().effect(accounts().reverse(), scores).arms.row(0, named=True)
    left = flagged["churned"] == "Yes"
    assert (control["rate"], control["money"]) == pytest.approx((left.mean(), (left * flagged["age"]).mean()))


def test_the_command_takes_a_model_or_a_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    log_model().save("m")
    shop().write_csv("log.csv")
    for number, scores in enumerate(campaign()):
        scores.write_csv(f"s{number}.csv")
    printed = CliRunner().invoke(app, ["effect", "m", "log.csv", "--scores", "s*.csv", "--json"]).stdout
    assert pl.DataFrame(json.loads(printed)["arms"])["rate"].equals(
        log_model().effect(shop(), campaign()).arms["rate"]
    )
    as_table(trial(np.random.default_rng(0), saved=0.5)).write_csv("t.csv")
    command = "effect t.csv --target left --treatment group --worth fee --out arms.csv"
    assert "lower per customer" in CliRunner().invoke(app, command).stdout
    assert pl.read_csv("arms.csv")["arm"].to_list() == ["control", "mail"]


@pytest.mark.filterwarnings("error::forewarn.InputWarning")
def test_hillstroms_emails(real_data):
    path = real_data / "hillstrom/table.parquet"
    found = {
        target: fw.effect(path, target=target, treatment="segment", control="No E-Mail").arms["difference"][
            1:
        ]
        for target in ("visit", "conversion", "spend")
    }
    assert found["visit"].to_list() == pytest.approx([0.077, 0.045], abs=0.001)
    assert found["spend"].to_list() == pytest.approx([0.77, 0.42], abs=0.01)
