"""The rows that a saved model learnt from, made again from the same data."""

import numpy as np
import polars as pl

from forewarn.columns.dates import parse_time
from forewarn.datasets.logs.cohort import Cohort
from forewarn.datasets.tables.rows import labelled_rows
from forewarn.errors import InputError
from forewarn.fitted.inputs.table import TableInputs
from forewarn.fitted.model import FittedModel
from forewarn.io.options import FileOptions
from forewarn.io.raw import RawTable
from forewarn.logs.log import Log
from forewarn.outcomes.horizons import INTERVAL
from forewarn.scoring.logs import SnapshotReader
from forewarn.scoring.reasons.wording import levels_of
from forewarn.scoring.tables import identifiers_in
from forewarn.workflows.feature_table import as_columns, label_columns


def log_frame(
    model: FittedModel, log: Log, reader: SnapshotReader, labels: object, positive: object
) -> pl.DataFrame:
    """`use` says whether a row was learnt from before the backtest, judged in it, or only in the refit."""
    inputs, target = reader.inputs, reader.inputs.target
    if (target.kind == "labels") != (labels is not None):
        raise InputError("Give --labels FILE for a model that was trained on labels, and for no other.")
    periods = [period for period in model.findings["reading"]["periods"] if period["use"] != "dropped"]
    starts = [period["cutoff"] for period in periods]
    cohort = Cohort(
        log, target, None if labels is not None else starts, labels, positive, None, reader.contracts
    )
    cohort.keep_at_most(sum(period["rows"] for period in periods))
    history, snapshots = cohort.history, cohort.labelled.snapshots
    base = reader.base(history, snapshots)
    places = np.searchsorted([parse_time(start) for start in starts], snapshots.cutoffs, "right") - 1
    columns = [
        pl.Series("use", [period["use"] for period in periods]).gather(places),
        *as_columns(
            {name: base[name] for name in model.readings if name != INTERVAL},
            levels_of(inputs, model.readings),
        ),
        *label_columns(cohort.labelled, target, inputs.end),
    ]
    return history.frame(snapshots).hstack(columns).sort("cutoff", log.schema.customer)


def table_frame(
    model: FittedModel, inputs: TableInputs, whole: RawTable, options: FileOptions
) -> pl.DataFrame:
    raw, labels = labelled_rows(whole, inputs, model.classes, options)
    day = inputs.export_day(raw, model.readings, options, model.keywords.get("as_of"), True)
    columns = as_columns(inputs.base(raw, model.readings, options, day), levels_of(inputs, model.readings))
    outcomes = pl.Series(model.classes).gather(labels) if model.classes else pl.Series(labels)
    return pl.DataFrame([*raw.frame[identifiers_in(raw, inputs)], *columns, outcomes.alias(inputs.target)])
