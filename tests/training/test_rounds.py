from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from samples import FEW, accounts, shop

import forewarn as fw

CHURN = fw.Churn("14d")


def test_each_round_counts_what_followed_and_learns_nothing_from_later():
    results = fw.backtest(shop(), CHURN, rounds=3, **FEW)
    rounds = results.rounds
    assert {"trained_until", "auc", "log_loss", "expected", "actual"} <= set(rounds.columns)
    assert (rounds.height, rounds["rows"].sum()) == (3, results.backtest.rows)
    assert rounds["trained_until"].is_sorted()
    assert rounds["auc"].min() > 0.6
    assert "Round by round" in results.to_html()

    # Once the first round's outcomes are known, half of the customers vanish.
    known = rounds["trained_until"][1] + timedelta(14)
    gone = (pl.col("timestamp") > known) & (pl.col("customer_id") < "c0250")
    changed = fw.backtest(
        shop().filter(~gone), CHURN, rounds=3, until=results.findings.reading.end, **FEW
    ).rounds
    assert changed["trained_until"].equals(rounds["trained_until"])
    np.testing.assert_allclose(changed.drop("trained_until").row(0), rounds.drop("trained_until").row(0))
    assert changed["actual"][1] > rounds["actual"][1] + 0.1


def test_a_total_over_two_horizons_walks_forward_too():
    results = fw.backtest(shop(), fw.Total("amount", ["14d", "28d"]), rounds=2, **FEW)
    assert results.rounds["gini"].min() > 0.3
    assert results.horizons["expected"].to_list() == pytest.approx(
        results.horizons["actual"].to_list(), rel=0.25
    )
    assert results.horizons["days"].to_list() == [14, 28]


def test_too_many_rounds_and_a_table_are_refused():
    with pytest.raises(fw.InputError, match=r"room for \d+ rounds, not 500"):
        fw.backtest(shop(), CHURN, rounds=500, **FEW)
    with pytest.raises(fw.InputError, match="target"):
        fw.backtest(accounts(), target="churned")
