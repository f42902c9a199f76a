"""Score a wide table, keeping its row order."""

from collections.abc import Sequence

import polars as pl

from forewarn.fitted.inputs.table import TableInputs, rows_where
from forewarn.io.matching import matching
from forewarn.io.sources import FileOptions, RawTable
from forewarn.progress import announce
from forewarn.scoring.predictions import Predictor, side_by_side
from forewarn.scoring.watch import Watch


def identifiers_in(raw: RawTable, inputs: TableInputs) -> list[str]:
    return [found for name in inputs.identifiers if (found := matching(name, raw.frame.columns))]


def score_table(
    raw: RawTable,
    inputs: TableInputs,
    predictor: Predictor,
    options: FileOptions,
    carry: Sequence[str],
    day: int | None = None,
    places: str | None = None,
) -> pl.DataFrame:
    """`day` is that of the table's export. `places` names a column to add, of each row's place in `raw`."""
    announce("Scoring")
    raw, kept = rows_where(raw, inputs.where, options)
    base, height = inputs.base(raw, predictor.names, options, day), raw.frame.height
    watch = Watch(predictor.model, predictor.names)
    watch.see(base, height)
    watch.warn_of_features()
    scores = pl.concat(
        pl.DataFrame(predictor({name: values[rows] for name, values in base.items()}, rows.stop - rows.start))
        for rows in predictor.slices(height)
    )
    identifiers = identifiers_in(raw, inputs)
    carried = [name for name in dict.fromkeys(map(raw.find, carry)) if name not in identifiers]
    scores = side_by_side(
        [*(raw.frame[name] for name in identifiers), *scores, *(raw.frame[name] for name in carried)]
    )
    return scores.insert_column(0, kept.alias(places)) if places else scores
