"""A log that is read and kept in Spark, whose executors each take a bucket of customers at a time."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import Any, TypeVar

import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sf

from forewarn.columns.identifiers import code_column, stable_hashes
from forewarn.io.options import FileOptions
from forewarn.io.raw import RawTable, Wanted, as_strings
from forewarn.io.sources import Source
from forewarn.limits import memory_cap
from forewarn.logs.events import Batch, Part
from forewarn.logs.intake.conversion import Converter
from forewarn.logs.intake.pipeline import Store, ThisMachine, take_in
from forewarn.logs.intake.rows import Rows
from forewarn.logs.log import EventLog, Origin, PartedLog
from forewarn.logs.tables import sources_of, tables_of
from forewarn.spark.frames import SOURCE, as_raw, spark_schema, to_spark
from forewarn.spark.rows import RECORD, SparkRows, packed, unpacked

Result = TypeVar("Result")
Work = Callable[[EventLog], Iterable[pl.DataFrame]]
_BYTES_PER_EVENT = 800


class SparkLog(PartedLog):
    """A log with at least one Spark frame among its tables."""

    def __init__(self, origin: Origin) -> None:
        frame = next(source for source in sources_of(origin.source) if isinstance(source, DataFrame))
        self._buckets = _SparkStore(frame.sparkSession, memory_cap(origin.memory))
        assemble, _ = take_in(origin, _Cluster(self._buckets))
        # The origin goes to the executors, where no frame can follow it.
        tables = dict.fromkeys(tables_of(origin.source), SOURCE)
        origin = replace(assemble.origin, source=tables.get("", tables))
        super().__init__(replace(assemble, origin=origin), self._buckets)

    def map_parts(self, work: Work) -> DataFrame:
        """`work` gives at least one frame for any part, and always the same columns."""
        assemble = self._assemble
        schema = spark_schema(next(iter(work(assemble(self._buckets.some())))))
        return self._buckets.apply(lambda part: to_spark(pl.concat(work(assemble(part))), schema), schema)


@dataclass
class _Cluster(ThisMachine):
    buckets: "_SparkStore"

    def open(self, source: Source, options: FileOptions) -> Rows:
        return SparkRows(source) if isinstance(source, DataFrame) else super().open(source, options)

    def store(self, tables: Sequence[Rows], origin: Origin) -> Store:
        return self.buckets


@dataclass(frozen=True)
class _Layout:
    """How the batches of a part lie in one frame, whose columns are those of all of them."""

    batches: dict[str, tuple[list[str], list[str]]] = field(default_factory=dict)
    """For each batch, the columns of its own frame, and the names of its details."""

    def frames(self, part: Part) -> Iterator[pl.DataFrame]:
        for name, events in part.items():
            own, customers = events.frame(), events.customers
            texts = [column for column in own if column.dtype in (pl.Categorical, pl.Enum, pl.Null)]
            own = own.with_columns(
                *map(as_strings, texts),
                type=pl.Series(events.types, dtype=pl.String).gather(events.type_codes),
            )
            places = stable_hashes(customers.originals)[customers.codes] / 2.0**64
            yield own.rename(self._stored(name)).with_columns(batch=pl.lit(name), place=places)

    def part(self, table: pa.Table) -> Part:
        rows, part = pl.DataFrame(table), {}
        for name, (columns, details) in self.batches.items():
            stored = self._stored(name)
            own = rows.filter(batch=name).select(pl.col(stored.get(c, c)).alias(c) for c in columns)
            types = code_column(own["type"])
            own = own.with_columns(type=pl.Series(types.codes, dtype=pl.Int16))
            part[name] = Batch.from_frame(own, tuple(types.originals), details)
        return part

    def _stored(self, name: str) -> dict[str, str]:
        number, columns = list(self.batches).index(name), self.batches[name][0]
        return {
            column: f"{column} {number}".replace(" ", "_")
            for column in columns
            if column.startswith("detail")
        }


class _SparkStore:
    """Converted events as a Spark frame. A customer's `place` is their stable hash, as a fraction."""

    def __init__(self, session: SparkSession, cap: int) -> None:
        self._session, self._cap, self._layout = session, cap, _Layout()
        self._frames: list[DataFrame] = []
        self._events = 0

    def add(self, rows: Rows, wanted: Wanted, convert: Converter) -> Counter[str]:
        first = convert(rows.sample)[0]
        batches = {name: (events.frame().columns, events.details.columns) for name, events in first.items()}
        layout = self._layout = _Layout(self._layout.batches | batches)

        def stored(raw: RawTable) -> pl.DataFrame:
            return pl.concat(layout.frames(convert(raw)[0]), how="diagonal")

        schema = spark_schema(stored(rows.sample))
        counts = rows.each(partial(_count_rows, convert), wanted)
        if isinstance(rows, SparkRows):
            frame = rows.select(wanted).mapInArrow(
                lambda batches: (
                    out for b in batches for out in to_spark(stored(as_raw(b)), schema).to_batches()
                ),
                schema,
            )
        else:
            frame = self._session.createDataFrame(to_spark(stored(rows.collect()), schema), schema)
        self._frames.append(frame)
        self._events += sum(events for events, _ in counts)
        return sum((left_out for _, left_out in counts), Counter())

    def each(self, work: Callable[[Part], Result]) -> list[Result]:
        return unpacked(self.apply(lambda part: packed(partial(work, part)), RECORD)) or [work(self.some())]

    def parts(self) -> Iterator[Part]:
        """Each bucket in turn, brought to the driver."""
        for bucket in range(self._count + 1):
            yield self._layout.part(self._rows.where(sf.col("bucket") == bucket).toArrow())

    def lowest(self, share: float) -> Part:
        return self._layout.part(self._rows.where(sf.col("place") <= share * (1 + 1e-9)).toArrow())

    def some(self) -> Part:
        """A few events, from which to learn the columns that a step makes."""
        return self._layout.part(self._rows.limit(100).toArrow())

    def apply(self, work: Callable[[Part], pa.Table], schema: Any) -> DataFrame:
        layout = self._layout
        # Stated, because Spark would size the tasks by their shuffle and not by the work that they make.
        buckets = self._rows.repartition(2 * self._count, "bucket").groupBy("bucket")
        return buckets.applyInArrow(lambda table: work(layout.part(table)), schema)

    @property
    def _count(self) -> int:
        return max(math.ceil(self._events * _BYTES_PER_EVENT / self._cap), 4)

    @property
    def _rows(self) -> DataFrame:
        rows = reduce(lambda rows, more: rows.unionByName(more, allowMissingColumns=True), self._frames)
        return rows.withColumn("bucket", sf.floor(sf.col("place") * self._count))


def _count_rows(convert: Converter, batches: Iterable[RawTable]) -> tuple[int, Counter[str]]:
    events, left_out = 0, Counter[str]()
    for part, others in map(convert, batches):
        events += sum(len(batch.times) for batch in part.values())
        left_out.update(others)
    return events, left_out
