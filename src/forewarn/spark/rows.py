"""The rows of a Spark frame, which are worked on where they are."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, TypeVar

import pyarrow as pa
from pyspark import cloudpickle
from pyspark.sql import DataFrame

from forewarn.errors import InputError
from forewarn.io.raw import RawTable, Wanted
from forewarn.logs.intake.rows import SAMPLE_ROWS
from forewarn.spark.frames import as_raw, column

Result = TypeVar("Result")
RECORD = "record binary"


class SparkRows:
    whole = False

    def __init__(self, frame: DataFrame) -> None:
        self._frame, self.head = frame, as_raw(frame.limit(0).toArrow())

    @cached_property
    def sample(self) -> RawTable:
        return as_raw(self._frame.limit(SAMPLE_ROWS).toArrow())

    def select(self, wanted: Wanted) -> DataFrame:
        """The columns that are wanted, or that hold a nested field that is."""
        held = [name for name in self.head.frame.columns if wanted(name)]
        names = [
            name for name in self._frame.columns if any(f"{own}.".startswith(f"{name}.") for own in held)
        ]
        return self._frame.select(*map(column, names))

    def each(self, work: Callable[[Iterable[RawTable]], Result], wanted: Wanted) -> list[Result]:
        records = self.select(wanted).mapInArrow(
            lambda batches: packed(lambda: work(map(as_raw, batches))).to_batches(), RECORD
        )
        return unpacked(records)

    def collect(self) -> RawTable:
        return as_raw(self._frame.toArrow())


def packed(work: Callable[[], object]) -> pa.Table:
    """A result, or the error that the input caused. It may hold functions, so it is pickled as tasks are."""
    try:
        result = work()
    except InputError as error:
        result = error
    return pa.table({"record": [cloudpickle.dumps(result)]})


def unpacked(records: DataFrame) -> list[Any]:
    results = [cloudpickle.loads(row.record) for row in records.collect()]
    for result in results:
        if isinstance(result, InputError):
            raise result
    return results
