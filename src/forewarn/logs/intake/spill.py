"""The events of a log that is too large for memory, kept on disk in buckets of customers."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import polars as pl

from forewarn.columns.identifiers import stable_hashes
from forewarn.io.raw import RawTable, Wanted, stack
from forewarn.io.scratch import Scratch
from forewarn.logs.events import KEYS, Batch, Part
from forewarn.logs.intake.conversion import Converter, check_types
from forewarn.logs.intake.rows import Rows
from forewarn.parallel import in_threads

Result = TypeVar("Result")
_BUCKETS_PER_PART = 3


class Spill:
    """A bucket is a range of customer hashes, so a sample reads only the first few.

    The files are removed when the spill is no longer used.
    """

    def __init__(self, parts: int) -> None:
        self._parts, self._scratch = parts, Scratch()
        self._rows = [0] * min(parts * _BUCKETS_PER_PART, 4096)
        self._files: dict[tuple[str, int], list[Path]] = defaultdict(list)
        self._types: dict[str, None] = {}
        self._empty: dict[str, tuple[pl.DataFrame, list[str]]] = {}

    def add(self, rows: Rows, wanted: Wanted, convert: Converter) -> Counter[str]:
        def keep(batches: Iterable[RawTable]) -> Counter[str]:
            left_out = Counter[str]()
            for part, others in map(convert, batches):
                left_out.update(others)
                for name, events in part.items():
                    self._keep(name, events)
            return left_out

        return sum(rows.each(keep, wanted), Counter())

    def each(self, work: Callable[[Part], Result]) -> list[Result]:
        held = [bucket for bucket, rows in enumerate(self._rows) if rows]
        return [work(self._load([bucket], details=False)) for bucket in held or [0]]

    def parts(self) -> Iterator[Part]:
        """Neighbouring buckets up to a part's size. One with a very busy customer stands alone."""
        group, held, most = list[int](), 0, 1.1 * sum(self._rows) / self._parts
        for bucket, rows in enumerate(self._rows):
            if held and held + rows > most:
                yield self._load(group)
                group, held = [], 0
            group.append(bucket)
            held += rows
        yield self._load(group)

    def lowest(self, share: float) -> Part:
        return self._load(range(math.floor(min(share, 1) * len(self._rows)) + 1))

    def _keep(self, name: str, events: Batch) -> None:
        self._types.update(dict.fromkeys(events.types))
        check_types(len(self._types))
        frame, customers = events.with_types(tuple(self._types)).frame(), events.customers
        self._empty.setdefault(name, (frame.clear(), events.details.columns))
        buckets = ((stable_hashes(customers.originals) >> 32) * len(self._rows) >> 32).astype(np.uint16)
        frame = frame.with_columns(bucket=buckets[customers.codes])
        pieces = frame.partition_by("bucket", as_dict=True, include_key=False)
        in_threads(partial(self._write, name), pieces.items())

    def _write(self, name: str, piece: tuple[tuple[int, ...], pl.DataFrame]) -> None:
        (bucket,), frame = piece
        self._files[name, bucket].append(self._scratch.keep(partial(frame.write_ipc, compression="lz4")))
        self._rows[bucket] += frame.height

    def _load(self, buckets: Iterable[int], details: bool = True) -> Part:
        part = {}
        for name, (empty, names) in self._empty.items():
            columns = [column for column in empty.columns if details or column in KEYS]
            frames = [pl.read_ipc(path, columns=columns) for b in buckets for path in self._files[name, b]]
            part[name] = Batch.from_frame(
                stack(frames or [empty]), tuple(self._types), names if details else ()
            )
        return part
