"""A Spark DataFrame as a log. Executors read buckets of customers exactly as one machine reads parts."""

import math
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import polars as pl
import pyarrow as pa
from pyspark import cloudpickle
from pyspark.sql import DataFrame
from pyspark.sql import functions as sf

from forewarn.columns.dates import parse_time
from forewarn.columns.identifiers import stable_hashes
from forewarn.logs.census import (
    Calendar,
    Census,
    Extent,
    Headcount,
    find_extent,
    merge_calendars,
    take_census,
)
from forewarn.logs.events import Events, check_types, convert
from forewarn.logs.log import EventLog, Log, Origin, sampled
from forewarn.logs.reading import memory_cap
from forewarn.logs.schema import LogSchema, Survey
from forewarn.progress import announce
from forewarn.spark.frames import SOURCE, as_raw, column, spark_schema, to_spark

_PLACE, _BUCKET = "__forewarn_place", "__forewarn_bucket"
_BYTES_PER_EVENT = 800

Work = Callable[[EventLog], Iterable[pl.DataFrame]]


@dataclass(frozen=True)
class _Reader:
    """What an executor needs to turn rows into events."""

    schema: LogSchema
    origin: Origin
    until: int | None

    def convert(self, table: pa.Table | pa.RecordBatch) -> tuple[Events, Calendar]:
        return convert(as_raw(table), self.schema, self.until)

    def part(self, table: pa.Table, extent: Extent, census: Census, share: float = 1) -> EventLog:
        events = sampled(self.convert(table)[0].within(extent), share)
        return EventLog(self.schema, census, self.origin, events)

    def placed(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """With each customer's stable hash, as a fraction."""
        for batch in batches:
            places = stable_hashes(pl.Series(batch[self.schema.customer])) / 2.0**64
            yield batch.append_column(_PLACE, pa.array(places))


class SparkLog(Log):
    def __init__(self, origin: Origin) -> None:
        announce("Reading the log in Spark")
        frame: DataFrame = origin.source  # type: ignore[assignment]
        origin = replace(origin, source=SOURCE)
        head = as_raw(frame.limit(0).toArrow())
        survey = Survey(head, origin.request, origin.options)
        for other in _surveys(frame, survey):
            survey.merge(other)
        schema = survey.schema()
        until = None if origin.until is None else parse_time(origin.until, schema.timezone)
        self._reader = reader = _Reader(schema, origin, until)
        names = (schema.customer, schema.time, schema.event, *schema.values, *schema.labels)
        frame = frame.select(*(column(head.find(name)) for name in names if name))
        self._head = frame.limit(100).toArrow()
        calendars = frame.mapInArrow(
            lambda batches: _encoded(
                merge_calendars(reader.convert(batch)[1] for batch in batches)
            ).to_batches(),
            "record binary",
        )
        calendar = merge_calendars(_decoded(calendars, Calendar))
        self._extent = extent = find_extent(calendar, until, SOURCE)
        self._rows = frame.mapInArrow(
            reader.placed, frame.withColumn(_PLACE, sf.lit(None).cast("double")).schema
        )
        by_size = sum(day[0] for day in calendar.days.values()) * _BYTES_PER_EVENT / memory_cap(origin.memory)
        self._buckets = max(math.ceil(by_size), 4)
        headcounts = self._by_bucket(
            lambda table: _encoded(reader.convert(table)[0].within(extent).headcount()), "record binary"
        )
        census = take_census(extent, _decoded(headcounts, Headcount), survey.notes)
        check_types(len(census.type_counts), schema)
        super().__init__(schema, census, origin)

    def map_parts(self, work: Work) -> DataFrame:
        """`work` gives at least one frame for any part, and always the same columns."""
        reader, extent, census = self._reader, self._extent, self.census
        schema = spark_schema(next(iter(work(reader.part(self._head, extent, census)))))
        return self._by_bucket(
            lambda table: to_spark(pl.concat(work(reader.part(table, extent, census))), schema), schema
        )

    def sample(self, share: float) -> EventLog:
        table = self._rows.where(sf.col(_PLACE) <= share * (1 + 1e-9)).toArrow()
        return self._reader.part(table, self._extent, self.census, share)

    def parts(self) -> Iterator[EventLog]:
        raise NotImplementedError("A Spark log's parts stay on the executors: use map_parts.")

    def _by_bucket(self, work: Callable[[pa.Table], pa.Table], schema: Any) -> DataFrame:
        rows = self._rows.withColumn(_BUCKET, sf.floor(sf.col(_PLACE) * self._buckets))
        # Stated, because Spark would size the tasks by their shuffle and not by the work that they make.
        return rows.repartition(2 * self._buckets, _BUCKET).groupBy(_BUCKET).applyInArrow(work, schema)


def _surveys(frame: DataFrame, blank: Survey) -> list[Survey]:
    """One for each partition. They hold functions, so they travel as Spark's own tasks do."""

    def survey(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        own = deepcopy(blank)
        for batch in batches:
            own.add(as_raw(batch))
        yield pa.record_batch({"record": [cloudpickle.dumps(own)]})

    records = frame.select(*map(column, blank.judged)).mapInArrow(survey, "record binary")
    return [cloudpickle.loads(row.record) for row in records.collect()]


def _encoded(record: msgspec.Struct) -> pa.Table:
    return pa.table({"record": [msgspec.json.encode(record)]})


def _decoded(records: DataFrame, kind: Any) -> list[Any]:
    return [msgspec.json.decode(row.record, type=kind) for row in records.collect()]
