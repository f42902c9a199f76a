"""A table with its response codes and row statistics beside the original columns."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np
import polars as pl

from forewarn.columns.roles import CATEGORY, DATE
from forewarn.columns.tables import infer_columns, read_classes, read_keys, table_values
from forewarn.errors import InputError, listing
from forewarn.estimators.response_encoder import ResponseEncoder
from forewarn.fitted.row_summaries import STATISTICS, summarise_rows
from forewarn.io.outputs import check_distinct
from forewarn.io.sources import FileOptions, RawTable


class CodedTable:
    """`frame` has out-of-fold codes; a row with no target is coded as a new row would be."""

    def __init__(
        self,
        raw: RawTable,
        encoder: ResponseEncoder,
        options: FileOptions,
        target: str,
        positive: object = None,
        columns: Sequence[str] = (),
        drop: Sequence[str] = (),
        group: str | None = None,
        row_stats: str | None = None,
    ) -> None:
        self.encoder, self.options = encoder, options
        labels, self.classes = read_classes(raw, target, positive)
        skipped = {raw.find(name) for name in (target, group, *drop) if name}
        described = infer_columns(
            raw, [name for name in raw.frame.columns if name not in skipped], None, options
        )
        self.block = [
            c
            for c in described
            if c.role == "number" and c.name == c.source and fnmatchcase(c.name, row_stats or "")
        ]
        if row_stats and not self.block:
            raise InputError(
                f"--row-stats {row_stats!r} matches no number column of {listing(raw.frame.columns)}."
            )
        if columns:
            named = {raw.find(name) for name in columns}
            as_text = {c.source: CATEGORY for c in described if not c.has_values or c.role == DATE}
            described = infer_columns(raw, named, as_text, options)
        self.columns = [column for column in described if column.has_values and column.name == column.source]
        if not self.columns:
            raise InputError(f"{raw.source} has no column to code. Name some with --column.")
        known, values = labels >= 0, self._values(raw)
        groups = None if group is None else read_keys(raw, group).fill_null("").to_numpy()[known]
        fitted = encoder.fit_transform(values.filter(known), labels[known], groups)
        codes = fitted if known.all() else encoder.transform(values)
        if not known.all():
            codes[known] = fitted
        self.frame = self._beside(raw, codes)

    def apply(self, raw: RawTable) -> pl.DataFrame:
        """Codes from every training row."""
        return self._beside(raw, self.encoder.transform(self._values(raw)))

    def _values(self, raw: RawTable) -> pl.DataFrame:
        """Levels go as text, so that only numbers are rounded or binned."""
        values = table_values(raw, self.columns, self.options)
        series = (pl.Series(column.name, values[column.name]) for column in self.columns)
        return pl.DataFrame([s.cast(pl.String) if c.categorical else s for c, s in zip(self.columns, series)])

    def _beside(self, raw: RawTable, codes: np.ndarray) -> pl.DataFrame:
        classes = [self.classes[int(place)] for place in self.encoder.classes_[1:]]
        ends = (["r"] if len(classes) == 1 else [f"r_{name}" for name in classes]) + [
            "n"
        ] * self.encoder.counts
        added = {raw.find(column.name): place * len(ends) for place, column in enumerate(self.columns)}
        columns = []
        for series in raw.frame:
            columns.append(series)
            if (first := added.get(series.name)) is not None:
                columns += [
                    pl.Series(f"{series.name}_{end}", codes[:, first + k]) for k, end in enumerate(ends)
                ]
        if self.block:
            block = np.array(list(table_values(raw, self.block, self.options).values())).T
            summaries = zip(STATISTICS, summarise_rows(block).T)
            columns += [pl.Series(f"row_{name}", values, nan_to_null=True) for name, values in summaries]
        check_distinct(column.name for column in columns)
        return pl.DataFrame(columns)
