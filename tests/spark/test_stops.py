"""Broken input stops in Spark as it does in memory."""

import polars as pl
import pytest
from businesses import EXIT, SMALL, TIME, accounts, business
from samples import FEW

import forewarn as fw


def test_a_renamed_exit(spark):
    log, _ = business()
    renamed = log.with_columns(
        pl.col("event_type").replace("cancel", "quit"), TIME.dt.replace_time_zone("UTC")
    )
    with pytest.raises(fw.InputError, match="'cancel' has all but vanished"):
        fw.train(log, EXIT, **SMALL).score(spark.createDataFrame(renamed.to_arrow()))


def test_a_renamed_level(spark):
    renamed = accounts().with_columns(pl.col("plan").replace("Monthly", "Rolling"))
    with pytest.raises(fw.InputError, match="'Monthly' seems to have been renamed"):
        fw.train(accounts(), target="left", **FEW).score(spark.createDataFrame(renamed.to_arrow()))
