"""A stop on clean data is a fault too."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from businesses import CHURN, EXIT, KINDS, SMALL, TIME, accounts, business
from samples import FEW, day

import forewarn as fw
from forewarn.api.inputs.datasets import dataset_of
from forewarn.checks.broken_columns import Cells, check_cells
from forewarn.checks.broken_logs import check_log
from forewarn.columns.durations import DAY
from forewarn.fitted.inputs.usual import UsualColumn

SEED = 0
pytestmark = pytest.mark.filterwarnings("ignore::forewarn.InputWarning")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("outcome", [CHURN, EXIT, fw.Event("order", "14d")], ids=lambda outcome: outcome.kind)
def test_no_clean_business_is_stopped(kind, outcome):
    rng = np.random.default_rng([SEED, *map(ord, kind + outcome.kind)])
    seed, customers, pace = int(rng.integers(1000)), rng.integers(400, 2000), rng.uniform(0.04, 0.3)
    log, table = business(kind, seed, customers, pace=pace)
    log = log.filter(pl.col("event_type") != "cancel") if outcome is CHURN else log
    model = fw.train(log.filter(day(290) > TIME), outcome, customers=table, **SMALL)
    for cutoff in (day(296), day(312), day(340 + seed % 7), day(400)):
        known = table.filter(pl.col("signed_up") < cutoff + timedelta(1))
        assert len(model.score(log.filter(cutoff > TIME), customers=known))


def test_a_plan_that_nobody_cancels_is_no_leak():
    log, table = business()
    lifetime = table.filter(plan="yearly")["customer_id"].implode()
    log = log.filter((pl.col("event_type") != "cancel") | ~pl.col("customer_id").is_in(lifetime))
    assert "plan" in fw.train(log, EXIT, customers=table, **SMALL).features


def test_a_strong_predictor_is_no_leak():
    table = accounts().with_columns(score=pl.col("usage") + 2.0 * pl.col("left"))
    assert fw.train(table, target="left", **FEW).results.auc > 0.9


def test_a_segment_of_a_table_is_not_broken():
    model = fw.train(accounts(), target="left", **FEW)
    assert len(model.score(accounts(seed=1).filter(pl.col("usage") > 1, plan="Yearly")))


def test_quiet_weekends_raise_no_alarm_of_drift():
    log = business("weekly", pace=0.6)[0].filter(pl.col("event_type") != "cancel").drop("event_type")
    thursdays, mondays = [day(n) for n in range(73, 230, 14)], [day(n) for n in range(280, 380, 14)]
    model = fw.train(log.filter(day(270) > TIME), fw.Churn("7d"), cutoffs=thursdays, **SMALL)
    assert "any_recency" in model.features
    assert not any(shift.drifted for shift in model.evaluate(log, cutoffs=mondays).findings.drift.shifts)


def test_a_closure_is_no_failed_load():
    log, _ = business(pace=0.3)
    model = fw.train(log.filter(day(300) > TIME), EXIT, **SMALL)
    assert len(model.score(log.filter(day(395) > TIME), at=day(400)))


def test_a_quarterly_mailing_has_not_vanished_in_between():
    log, table = business(pace=0.05)
    mailings = [
        table.select("customer_id", timestamp=day(n), event_type=pl.lit("mail")) for n in range(15, 400, 90)
    ]
    log = pl.concat([log, *mailings], how="diagonal")
    model = fw.train(
        log.filter(day(290) > TIME), fw.Exit("cancel", "30d", activity=["order", "visit"]), **SMALL
    )
    assert len(model.score(log, at=day(360)))


def test_the_next_version_is_no_renamed_level_but_a_new_name_for_a_device_is():
    log, _ = business(pace=0.3)
    device = pl.when(pl.int_range(pl.len()) % 3 == 0).then(pl.lit("phone")).otherwise(pl.lit("laptop"))
    log = log.with_columns(version=pl.format("v{}x{}", TIME.dt.year(), TIME.dt.quarter()), device=device)
    inputs = dataset_of(log.filter(day(270) > TIME), EXIT, {"measures": ["latest"]}, 0).inputs
    names = ["activity_latest_device", "activity_latest_version"]
    assert set(names) <= {feature.name for feature in inputs.features}
    check_log(fw.read_events(log), inputs, names, None, inputs.end + 100 * DAY, True)
    renamed = fw.read_events(log.with_columns(pl.col("device").replace("phone", "mobile")))
    with pytest.raises(fw.InputError, match="'phone' seems to have been renamed"):
        check_log(renamed, inputs, names, None, inputs.end + 100 * DAY, True)


def test_a_column_with_no_common_level_may_have_one_later():
    check_cells("'product'", Cells(np.zeros(50), ["lamp"]), UsualColumn(filled=1.0), known=())
    with pytest.raises(fw.InputError, match="renamed"):
        check_cells("'product'", Cells(np.zeros(50), ["lamp"]), UsualColumn(1.0, {"desk": 0.9}), ["desk"])
