"""A saved model on newer data whose outcomes are known."""

from typing import Any

import msgspec
import numpy as np
import polars as pl
from msgspec.structs import replace

from forewarn.columns.dates import format_time
from forewarn.columns.durations import format_duration, grain
from forewarn.columns.identifiers import canonical_keys
from forewarn.columns.tables import read_classes
from forewarn.datasets.cohort import Cohort
from forewarn.datasets.descriptions import (
    column_uses,
    file_name,
    log_reading,
    log_subject,
    table_reading,
    table_subject,
)
from forewarn.datasets.overlap import FINGERPRINT, overlap_caveat
from forewarn.datasets.table_rows import TableRows, with_labels
from forewarn.errors import InputError
from forewarn.evaluation.backtest import Entry, HeldOut, assess
from forewarn.evaluation.drift import Drift, Profile, Shift, shifts
from forewarn.findings.figures import counted
from forewarn.findings.records import Reading, Subject
from forewarn.findings.summary import Findings
from forewarn.fitted.log_inputs import LogInputs
from forewarn.fitted.model import FittedModel
from forewarn.fitted.predictors import Columns, probabilities
from forewarn.fitted.scorer import BASELINE
from forewarn.fitted.table_inputs import TableInputs
from forewarn.io.sources import FileOptions, RawTable
from forewarn.logs.reading import Log
from forewarn.scoring.logs import SnapshotReader
from forewarn.scoring.reasons import levels_of
from forewarn.scoring.watch import steady_columns

_MOST_ROWS = 200_000


def judge_on_log(
    model: FittedModel,
    use: str,
    log: Log,
    reader: SnapshotReader,
    cutoffs: Any,
    labels: object,
    positive: object,
) -> Findings:
    """By segment where `reader` carries a column."""
    inputs = reader.inputs
    if (inputs.target.kind == "labels") != (labels is not None):
        raise InputError("Give --labels FILE for a model that was trained on labels, and for no other.")
    cohort = Cohort(log, inputs.target, cutoffs, labels, positive, after=inputs.end)
    cohort.keep_at_most(_MOST_ROWS)
    snapshots, horizon = cohort.labelled.snapshots, inputs.target.horizon
    if not len(snapshots):
        raise InputError(
            f"There is nothing new to judge on. The training log ended at {format_time(inputs.end)}, so with "
            f"a horizon of {format_duration(horizon)} this one must run to {format_time(_needed(inputs))} or "
            f"later, with active customers. It ends at {format_time(log.census.labelled_until)}."
        )
    used = np.unique(snapshots.cutoffs).tolist()
    segments = next(map(_segments, reader.carried(cohort.history, snapshots)), None)
    subject = log_subject(cohort, f"{counted(len(used), 'cutoff')} since its training log ended")
    return _judge(
        model,
        use,
        reader.base(cohort.history, snapshots),
        cohort.held_out(np.arange(len(snapshots)), segments),
        subject,
        log_reading(cohort, dict.fromkeys(used, "backtest")),
    )


def _needed(inputs: LogInputs) -> int:
    unit = grain(inputs.target.horizon)
    return -(-inputs.end // unit) * unit + inputs.target.horizon


def judge_on_table(
    model: FittedModel, inputs: TableInputs, use: str, whole: RawTable, options: FileOptions, by: str | None
) -> Findings:
    raw, labels = with_labels(whole, read_classes(whole, inputs.target, classes=model.classes)[0])
    rows = TableRows(raw, labels, model.classes, inputs, options)
    held_out = rows.held_out(segments=None if by is None else _segments(raw.frame[raw.find(by)]))
    reading = table_reading(whole, len(labels), column_uses(inputs.columns))
    caveat = overlap_caveat(model.findings.get(FINGERPRINT, []), rows.examples, list(model.readings))
    judged_on = f"the rows of {file_name(raw.source)}" + (caveat and f", {caveat}")
    population = model.findings["subject"]["population"]
    subject = replace(
        table_subject(inputs.target, model.classes, raw.source, judged_on), population=population
    )
    return _judge(model, use, rows.examples.base, held_out, subject, reading)


def _segments(column: pl.Series) -> np.ndarray:
    return canonical_keys(column).fill_null("(missing)").to_numpy()


def _judge(
    model: FittedModel, use: str, base: Columns, held_out: HeldOut, subject: Subject, reading: Reading
) -> Findings:
    scorer, uses = model.scorer, list(model.scorer.blends)
    log_odds = scorer.log_odds(scorer.complete(base, *uses), len(np.asarray(held_out.labels)), *uses)
    entries = [Entry(name, probabilities(log_odds[name]), len(scorer.base_columns(name))) for name in uses]
    backtest = assess(
        held_out, entries, chosen=use, baseline=BASELINE if model.rule else None, rule=model.rule
    )
    drift = Drift(model.base_rate, backtest.base_rate if model.rule else None, _shifts(model, use, base))
    return Findings("evaluate", subject, reading, backtest, model.rule, drift=drift)


def _shifts(model: FittedModel, use: str, base: Columns) -> tuple[Shift, ...]:
    """A category has no mean."""
    names = steady_columns(model.inputs, model.scorer.base_columns(use))
    profiles = {name: msgspec.convert(model.profiles[name], Profile) for name in names}
    levels = levels_of(model.inputs, names)
    return tuple(
        replace(shift, mean_before=None, mean_now=None) if shift.name in levels else shift
        for shift in shifts(profiles, base, model.readings)
    )
