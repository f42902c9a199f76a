"""Between Spark's Arrow batches and Polars."""

import polars as pl
import pyarrow as pa
from pyspark.sql import Column
from pyspark.sql import functions as sf
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

from forewarn.io.raw import RawTable, flatten

SOURCE = "the Spark frame"


def column(name: str) -> Column:
    """Quoted, because Spark reads a dot as a field of a structure."""
    return sf.col(f"`{name.replace('`', '``')}`")


def as_raw(table: pa.Table | pa.RecordBatch) -> RawTable:
    return RawTable(flatten(pl.DataFrame(table)), SOURCE, lambda _row: SOURCE)


def spark_schema(frame: pl.DataFrame) -> StructType:
    return from_arrow_schema(frame.clear().to_arrow().schema, prefer_timestamp_ntz=True)


def to_spark(frame: pl.DataFrame, schema: StructType) -> pa.Table:
    return frame.to_arrow().cast(to_arrow_schema(schema))
