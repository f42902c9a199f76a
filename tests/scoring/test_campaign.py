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


def test_an_exclusion_list_must_match_somebody():
    wrong = accounts().head(9).select(pl.col("account_id").str.to_uppercase())
    with pytest.raises(fw.InputError, match=r"matches nobody.*'A00000'.*'a00000'"):
        table_model().score(accounts(), exclude=wrong)
    assert len(table_model().score(accounts(), exclude=wrong, force=True)) == 600
    with pytest.raises(fw.InputError, match="matches nobody"):
        log_model().score(shop(), exclude=wrong)
    scores = log_model().score(shop())
    long_gone = shop().join(scores, "customer_id", "anti").select("customer_id")
    for harmless in (long_gone, wrong.clear()):
        assert log_model().score(shop(), exclude=harmless).equals(scores)


def test_of_a_score_file_only_the_flagged_are_excluded(tmp_path):
    rows = log_model().score(shop(), top=10, out=tmp_path / "old.csv")["rows"]
    counts = log_model().score(shop(), top=10, exclude=tmp_path / "old.csv", out=tmp_path / "new.csv")
    assert counts == {"rows": rows - 10, "flagged": 10, "excluded": 10}


@pytest.mark.parametrize(("top", "room"), [(3, pl.lit(3)), ("10%", (pl.len() / 10).ceil())])
def test_each_owner_has_a_list(top, room):
    table = accounts().with_columns(owner=pl.when(pl.col("age") > 25).then(pl.col("age") % 4))
    for model, data, per in ((table_model(), table, "owner"), (log_model(), shop(), "device")):
        scores = model.score(data, top=top, per=per)
        place = pl.col("probability").rank("ordinal", descending=True)
        assert scores["flagged"].to_list() == scores.select((place <= room).over(per)).to_series().to_list()
        assert model.score(data, top=top, per=per, flagged_only=True).equals(scores.filter("flagged"))
    with pytest.raises(fw.InputError, match="size with"):
        table_model().score(table, threshold=0.5, per="owner")


def test_the_lately_flagged_cool_down(tmp_path):
    def flagged(number):
        earlier = {"cool_down": "10d", "earlier": tmp_path / "*.csv"} if number > 200 else {}
        scores = log_model().score(shop(), at=day(number), top=40, control="20%", **earlier)
        scores.write_csv(tmp_path / f"{number}.csv")
        return set(scores.filter("flagged")["customer_id"])

    first, second, third = flagged(200), flagged(205), flagged(210)
    assert (len(second), len(third), len(second & (first | third))) == (40, 40, 0)
    assert first & third
    assert flagged(210) == third
    with pytest.raises(fw.InputError, match="both"):
        log_model().score(shop(), cool_down="10d")


@pytest.mark.filterwarnings("ignore::forewarn.InputWarning")
def test_the_default_list_of_a_short_log_is_the_one_that_was_promised():
    log = shop(3000, 70).filter(pl.col("event_type") == "purchase")
    model = fw.train(log, fw.Churn("30d"), **FEW)
    promised = model.results.backtest.decision.share_flagged
    assert promised / 1.5 < model.score(log)["flagged"].mean() <= min(0.25, 1.5 * promised)


def test_an_amount_flags_the_top_tenth():
    model = fw.train(shop(), fw.Total("amount", "14d"), **FEW)
    scores = model.score(shop(), reasons=1)
    assert scores.columns[2:] == ["expected", "low", "high", "flagged", "reason_1"]
    assert scores["expected"].is_sorted(descending=True)
    assert scores["flagged"].to_list() == [place < len(scores) / 10 for place in range(len(scores))]
    assert (model.score(shop(), threshold=100)["flagged"] == (scores["expected"] >= 100)).all()
    for refused in ({"worth": "amount"}, {"save_rate": 0.1, "gain": 5}):
        with pytest.raises(fw.InputError, match="outcome"):
            model.score(shop(), **refused)
