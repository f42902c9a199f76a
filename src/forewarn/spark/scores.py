"""Scores that stay in Spark."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as sf

from forewarn.columns.identifiers import canonical_keys
from forewarn.io.sources import RawTable
from forewarn.scoring.campaign import Campaign
from forewarn.scoring.logs import PartScorer
from forewarn.spark.frames import as_raw, column, spark_schema, to_spark
from forewarn.spark.log import SparkLog


def score_spark_log(log: SparkLog, scorer: PartScorer, campaign: Campaign) -> DataFrame:
    key = log.schema.customer
    scores = log.map_parts(lambda part: (campaign.marked(frame, key) for frame in scorer(part)))
    if campaign.exclude:
        campaign.exclude.check_known(part.customer_keys for part in log.parts())
    return _listed(scores, campaign, ["cutoff"], [key])


def score_spark_table(
    table: DataFrame, score: Callable[[RawTable], pl.DataFrame], campaign: Campaign
) -> DataFrame:
    schema = spark_schema(score(as_raw(table.limit(100).toArrow())))

    def score_batches(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            yield from to_spark(score(as_raw(batch)), schema).to_batches()

    scores = table.mapInArrow(score_batches, schema)
    if campaign.exclude and (key := scores.columns[0]) in table.columns:
        rows = table.select(column(key)).toLocalIterator()
        batches = iter(lambda: [row[0] for row in islice(rows, 10_000)], [])
        campaign.exclude.check_known(canonical_keys(pl.Series(keys, strict=False)) for keys in batches)
    return _listed(scores, campaign, [], scores.columns[:1])


def _listed(scores: DataFrame, campaign: Campaign, within: list[str], ties: list[str]) -> DataFrame:
    """Give out a rule's places, which is the one step that needs every executor's rows together."""
    rule, flagged = campaign.rule, sf.col("flagged")
    if rule and rule.ranks:
        everyone = Window.partitionBy(*map(column, [*within, *campaign.groups(scores.columns)]))
        order = everyone.orderBy(flagged.desc(), *map(sf.desc_nulls_last, campaign.order), *map(column, ties))
        share = sf.round(sf.count("*").over(everyone) * (rule.share or rule.cap or 0), 6)
        room = sf.ceil(share) if rule.cap is None else sf.greatest(sf.floor(share), sf.lit(1))
        scores = scores.withColumn("flagged", flagged & (sf.row_number().over(order) <= (rule.top or room)))
    return scores.filter(flagged) if campaign.flagged_only else scores
