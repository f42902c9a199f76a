"""A saved model on newer data whose outcomes are known."""

from collections.abc import Collection, Sequence
from datetime import date
from typing import Any, NamedTuple

import msgspec
import numpy as np
import polars as pl
from msgspec.structs import replace

from forewarn.columns.dates import format_time
from forewarn.columns.durations import format_duration, grain
from forewarn.columns.identifiers import canonical_keys
from forewarn.datasets.descriptions import (
    column_uses,
    file_name,
    log_reading,
    table_reading,
)
from forewarn.datasets.logs.cohort import Cohort
from forewarn.datasets.tables.overlap import FINGERPRINT, overlap_caveat
from forewarn.datasets.tables.rows import TableRows, labelled_rows
from forewarn.errors import InputError
from forewarn.evaluation.backtest import Backtest, Entry, HeldOut, assess
from forewarn.evaluation.drift import Drift, Profile, Shift, shifts
from forewarn.findings.figures import counted
from forewarn.findings.records import AGAINST, Findings, Reading
from forewarn.fitted.inputs.table import TableInputs
from forewarn.fitted.model import FittedModel
from forewarn.fitted.predictors import Columns
from forewarn.fitted.scorer import BASELINE
from forewarn.io.sources import FileOptions, RawTable
from forewarn.logs.reading import Log
from forewarn.outcomes.horizons import INTERVAL
from forewarn.scoring.logs import SnapshotReader
from forewarn.scoring.reasons.own_names import column_readings
from forewarn.scoring.reasons.wording import levels_of
from forewarn.scoring.watch import steady_columns
from forewarn.tasks import task_of
from forewarn.workflows.reporting import completed

_MOST_ROWS, _MANY_DATES = 200_000, 8


class OtherOnLog(NamedTuple):
    """A second model, with the log as that model reads it."""

    model: FittedModel
    log: Log
    reader: SnapshotReader


def judge_on_log(
    model: FittedModel,
    use: str,
    log: Log,
    reader: SnapshotReader,
    cutoffs: Any,
    labels: object,
    positive: object,
    *,
    against: OtherOnLog | None = None,
) -> Findings:
    """By segment where `reader` carries a column. Only cutoffs that are new to both models are used."""
    inputs = reader.inputs
    end = max(inputs.end, against.reader.inputs.end if against else inputs.end)
    if (inputs.target.kind == "labels") != (labels is not None):
        raise InputError("Give --labels FILE for a model that was trained on labels, and for no other.")
    cohort = Cohort(log, inputs.target, cutoffs, labels, positive, end, reader.contracts)
    cohort.worth = reader.worth
    cohort.keep_at_most(_MOST_ROWS)
    snapshots, horizon = cohort.labelled.snapshots, inputs.target.horizon
    if not len(snapshots):
        raise InputError(
            f"There is nothing new to judge on. The training log ended at {format_time(end)}, so with "
            f"a horizon of {format_duration(horizon)} this one must run to "
            f"{format_time(_needed(end, horizon))} or later, with active customers. "
            f"It ends at {format_time(log.census.labelled_until)}."
        )
    used = np.unique(snapshots.cutoffs).tolist()
    segments = next(map(_segments, reader.carried(cohort.history, snapshots)), None)
    others = []
    if against:
        other = Cohort(against.log, inputs.target, cutoffs, labels, positive, end, against.reader.contracts)
        others = [_other_entry(against.model, _others_base(against, cohort, other), len(snapshots))]
    return _judge(
        model,
        use,
        reader.base(cohort.history, snapshots),
        cohort.held_out(np.arange(len(snapshots)), segments),
        f"{counted(len(used), 'date')} since its training log ended",
        log_reading(cohort, dict.fromkeys(used, "backtest")),
        others,
        inputs.changes(cohort.history, snapshots, reader.contracts),
    )


def _needed(end: int, horizon: int) -> int:
    unit = grain(horizon)
    return -(-end // unit) * unit + horizon


def check_comparable(model: FittedModel, other: FittedModel) -> None:
    """Refuse a second model that predicts something else."""

    def meaning(each: FittedModel) -> tuple[object, ...]:
        target = each.inputs.target
        return each.classes, target if isinstance(target, str) else replace(
            target, active=0, later=(), linger=0
        )

    if meaning(model) != meaning(other):
        own, others = (each.findings["subject"]["outcome"] for each in (model, other))
        raise InputError(
            f"--against needs a model of the same outcome, defined in the same way. This one predicts {own}, "
            f"and the other {others}."
        )


def _others_base(against: OtherOnLog, own: Cohort, other: Cohort) -> Columns:
    other.keep_at_most(_MOST_ROWS)
    first, second = own.labelled, other.labelled
    same = own.history.keys(first.snapshots).equals(other.history.keys(second.snapshots))
    if not (same and np.array_equal(first.labels, second.labels)):
        raise InputError(
            "The two models read this log differently, so they have different customers or outcomes. "
            "Evaluate each on its own, without --against."
        )
    return against.reader.base(other.history, second.snapshots)


def judge_on_table(
    model: FittedModel,
    inputs: TableInputs,
    use: str,
    whole: RawTable,
    options: FileOptions,
    by: str | None,
    against: FittedModel | None = None,
    at: str | date | None = None,
    force: bool = False,
    worth: str | None = None,
) -> Findings:
    """`at` is the day of the table's export, from which its dates count back."""
    raw, labels = labelled_rows(whole, inputs, model.classes, options)
    day = inputs.export_day(raw, model.readings, options, at, force)
    rows = TableRows(raw, labels, model.classes, inputs, options, day, worth)
    held_out = rows.held_out(segments=None if by is None else _segments(raw.frame[raw.find(by)]))
    reading = table_reading(whole, len(labels), column_uses(inputs.columns))
    caveat = overlap_caveat(model.findings.get(FINGERPRINT, []), rows.examples, list(model.readings))
    judged_on = f"the rows of {file_name(raw.source)}" + (caveat and f", {caveat}")
    others = []
    if against and isinstance(against.inputs, TableInputs):
        day = against.inputs.export_day(raw, against.readings, options, at, force)
        base = against.inputs.base(raw, against.readings, options, day)
        others = [_other_entry(against, {name: base[name][rows.order] for name in base}, len(labels))]
    found = _judge(model, use, rows.examples.base, held_out, judged_on, reading, others)
    return replace(found, seen_in_training=bool(caveat))


def _segments(column: pl.Series) -> np.ndarray:
    return canonical_keys(column).fill_null("(missing)").to_numpy()


def _entries(
    model: FittedModel, base: Columns, rows: int, uses: Collection[str], changes: Sequence[Columns] = ()
) -> list[Entry]:
    scorer, task = model.scorer, task_of(model.classes)
    margins = scorer.log_odds(scorer.complete(base, *uses), rows, *uses)
    plain = (Entry(use, task.predictions(margins[use]), len(scorer.base_columns(use))) for use in uses)
    return [completed(entry, scorer, model.classes, model.inputs, base, changes) for entry in plain]


def _other_entry(other: FittedModel, base: Columns, rows: int) -> Entry:
    return replace(_entries(other, base, rows, [other.scorer.default])[0], name=AGAINST)


def _judge(
    model: FittedModel,
    use: str,
    base: Columns,
    held_out: HeldOut,
    judged_on: str,
    reading: Reading,
    others: list[Entry],
    changes: Sequence[Columns] = (),
) -> Findings:
    trained, uses = msgspec.convert(model.findings, Findings), model.scorer.blends
    if model.rule:
        model.rule.check_fits(len(model.classes), held_out.worth is not None)
    entries = _entries(model, base, len(np.asarray(held_out.labels)), uses, changes) + others
    held_out = replace(held_out, amounts=not model.classes)
    backtest = assess(
        held_out, entries, chosen=use, baseline=BASELINE if BASELINE in uses else None, rule=model.rule
    )
    drift = Drift(
        model.base_rate, backtest.base_rate if backtest.decision else None, _shifts(model, use, base)
    )
    then, lately = _brief(trained.backtest), _lately(held_out, entries, backtest)
    subject = replace(trained.subject, held_out=judged_on)
    return Findings(
        "evaluate", subject, reading, backtest, model.rule, drift=drift, training=then, lately=lately
    )


def _lately(held_out: HeldOut, entries: list[Entry], whole: Backtest) -> Backtest | None:
    """The figures of the last quarter of the dates, if there are enough for that to differ."""
    if whole.cutoffs < _MANY_DATES:
        return None
    cutoffs = np.asarray(held_out.cutoffs)
    rows = cutoffs >= np.unique(cutoffs)[-(whole.cutoffs // 4)]
    labels, customers = (np.asarray(column)[rows] for column in (held_out.labels, held_out.customers))
    latest = HeldOut(labels, customers=customers, cutoffs=cutoffs[rows], amounts=held_out.amounts)
    kept = (entry for entry in entries if entry.name in (whole.chosen, whole.baseline))
    some = [Entry(entry.name, np.asarray(entry.probabilities)[rows], entry.features) for entry in kept]
    return _brief(assess(latest, some, chosen=whole.chosen, baseline=whole.baseline))


def _brief(backtest: Backtest) -> Backtest:
    return replace(backtest, curves={}, by_cutoff=(), by_segment=(), timeliness=None, lists=())


def _shifts(model: FittedModel, use: str, base: Columns) -> tuple[Shift, ...]:
    """A category has no mean."""
    names = steady_columns(model.inputs, [n for n in model.scorer.base_columns(use) if n != INTERVAL])
    profiles = {name: msgspec.convert(model.profiles[name], Profile) for name in names}
    levels = levels_of(model.inputs, names)
    return tuple(
        replace(shift, mean_before=None, mean_now=None) if shift.name in levels else shift
        for shift in shifts(profiles, base, column_readings(model.inputs, model.readings, model.names))
    )
