import numpy as np
import polars as pl
import pytest
from samples import QUICK, accounts, table_model

import forewarn as fw
from forewarn.findings.figures import amount
from forewarn.workflows.grouping import by_range


def test_a_tables_planted_causes_lead_with_their_actual_rates():
    results = table_model().results
    assert results.drivers.columns == ["topic", "share", "direction", "reading"]
    assert results.drivers["share"].sum() == pytest.approx(1)
    found = {driver.topic: driver for driver in results.findings.drivers[:3]}
    assert {topic: driver.direction for topic, driver in found.items() if topic != "city"} == {
        "age": "lowers",
        "plan": "by level",
    }
    rates = dict(accounts().group_by("plan").agg((pl.col("churned") == "Yes").mean()).iter_rows())
    assert {group.label: group.rate for group in found["plan"].groups} == pytest.approx(rates)
    assert found["plan"].reading.startswith(f"Plan: basic {rates['basic']:.0%}, ")
    assert all(f"{plan} {rate:.0%}" in found["plan"].reading for plan, rate in rates.items())


def test_a_logs_planted_cause_leads_in_the_users_words_and_no_window_outlasts_the_log():
    log = fw.simulate_app(1500, days=60)
    model = fw.train(log, fw.Exit("exit", "7d"), names={"paid": "premium"}, windows="0,2,365", **QUICK)
    directions = dict(model.results.drivers.select("topic", "direction").head(2).iter_rows())
    assert directions.pop("premium events") == "raises"
    assert directions.get("free events", "lowers") == "lowers"
    assert "365 days" not in model.results.to_html()


def test_the_direction_is_the_topics_even_if_it_is_shown_by_a_wait():
    model = fw.train(fw.simulate_app(1500, days=60), fw.Exit("exit", "7d"), measures="recency", **QUICK)
    paid = model.results.drivers.filter(topic="paid events").row(0, named=True)
    assert paid["reading"].startswith(
        "Days since the last paid event: the higher, the less likely to leave ("
    )
    assert paid["direction"] == "raises"


@pytest.mark.parametrize(
    ("shape", "direction"),
    [
        (lambda x: x, "raises"),
        (lambda x: 1 - x, "lowers"),
        (lambda x: abs(2 * x - 1), "mixed"),
        (lambda x: 0.3, "unclear"),
    ],
)
def test_the_direction_is_that_of_the_actual_rate(shape, direction):
    draws = np.random.default_rng(0).random((20, 2, 3000))
    found = [by_range(x, amount, "missing", luck < shape(x), np.ones(3000), ("0", "1")) for x, luck in draws]
    assert [each.direction for each in found].count(direction) >= 19
    assert [group.share for group in found[0].groups] == pytest.approx([0.2] * 5)


def test_a_common_value_and_missing_ones_are_groups_of_their_own():
    values = np.repeat([0, 1, 2, 9, np.nan], [700, 100, 95, 5, 100])
    found = by_range(values, amount, "missing", values > 0, np.ones(1000), ("0", "1"))
    assert [(g.label, g.rate) for g in found.groups] == [("0", 0), ("1", 1), ("2 or more", 1), ("missing", 0)]
