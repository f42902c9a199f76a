"""Scores that stay in Spark."""

from collections.abc import Callable, Iterable, Iterator

import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as sf

from forewarn.fitted.rule import Rule
from forewarn.io.sources import RawTable
from forewarn.scoring.campaign import Campaign
from forewarn.scoring.logs import PartScorer
from forewarn.spark.frames import as_raw, column, spark_schema, to_spark
from forewarn.spark.log import SparkLog


def score_spark_log(log: SparkLog, scorer: PartScorer, campaign: Campaign) -> DataFrame:
    key = log.schema.customer
    scores = log.map_parts(lambda part: (campaign.apply(frame, key) for frame in scorer(part)))
    return _ranked(scores, campaign.rule, ["cutoff"], [key])


def score_spark_table(
    table: DataFrame, score: Callable[[RawTable], pl.DataFrame], rule: Rule | None
) -> DataFrame:
    schema = spark_schema(score(as_raw(table.limit(100).toArrow())))

    def score_batches(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            yield from to_spark(score(as_raw(batch)), schema).to_batches()

    scores = table.mapInArrow(score_batches, schema)
    return _ranked(scores, rule, [], scores.columns[:1])


def _ranked(scores: DataFrame, rule: Rule | None, within: list[str], ties: list[str]) -> DataFrame:
    """A rule of the top few is the one step that needs every executor's rows together."""
    if rule is None or (rule.top is None and rule.share is None):
        return scores
    everyone = Window.partitionBy(*within)
    place = sf.row_number().over(everyone.orderBy(sf.desc("probability"), *map(column, ties)))
    count = (
        sf.lit(rule.top)
        if rule.top
        else sf.ceil(sf.round(sf.count("*").over(everyone) * (rule.share or 0), 6))
    )
    return scores.withColumn("flagged", place <= count)
