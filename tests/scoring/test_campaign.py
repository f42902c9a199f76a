import polars as pl
import pytest
from samples import FEW, accounts, day, log_model, shop, table_model

import forewarn as fw


def test_rules():
    def flagged(**rule):
        return table_model().score(accounts(), **rule).filter("flagged")["probability"]

    chances = table_model().score(accounts())["probability"]
    assert sorted(flagged(top=10)) == sorted(chances)[-10:]
    assert len(flagged(top="5%")) == 30
    assert len(flagged(threshold=0.7)) == (chances >= 0.7).sum() > 0
    assert len(flagged(save_rate="20%", gain=100, cost=5, annoyance=10)) == (chances > 0.5).sum()


def test_the_rule_is_saved_and_applies_at_each_cutoff(tmp_path):
    fw.train(shop(), fw.Churn("14d"), top=7, **FEW).save(tmp_path / "m")
    scores = fw.load(tmp_path / "m").score(shop(), at=[day(150), day(200)])
    assert scores.group_by("cutoff").agg(pl.sum("flagged"))["flagged"].to_list() == [7, 7]


def test_the_excluded_make_room_for_others():
    first = log_model().score(shop(), top=10)
    second = log_model().score(shop(), top=10, exclude=first.head(10).select(who="customer_id"))
    assert second.filter("flagged")["customer_id"].equals(first["customer_id"][10:20])


def test_the_control_group_follows_the_seed_and_the_customer():
    def control(table, **options):
        return set(table_model().score(table, control="20%", **options).filter("control")["account_id"])

    chosen = control(accounts())
    assert len(chosen) == pytest.approx(120, abs=30)
    assert control(accounts().tail(300)) == {name for name in chosen if name >= "a00300"}
    assert len(control(accounts(), seed=1) & chosen) < 50


def test_a_column_of_the_log_is_carried_at_its_latest_value():
    log = shop().with_columns(email=pl.col("customer_id") + "@" + pl.col("timestamp").dt.month().cast(str))
    scores = log_model().score(log, carry="email")
    latest = dict(log.select("customer_id", "email").iter_rows())
    assert scores["email"].to_list() == [latest[name] for name in scores["customer_id"]]
