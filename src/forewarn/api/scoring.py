"""Scoring whatever a user gives: a log or a table, here or in Spark."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl
from msgspec.structs import asdict, replace

from forewarn.api.inputs.data import (
    ROW,
    PathName,
    deliver,
    file_options,
    is_spark,
    open_beside,
    open_each,
    open_table,
)
from forewarn.api.inputs.tables import Tables
from forewarn.checks.broken_columns import check_table
from forewarn.checks.broken_logs import check_log
from forewarn.errors import InputError, listing
from forewarn.fitted.inputs.log import LogInputs
from forewarn.fitted.inputs.table import TableInputs, rows_where
from forewarn.fitted.model import FittedModel
from forewarn.fitted.rule import parse_share, rule_from
from forewarn.io.matching import matching
from forewarn.io.options import NO_OPTIONS
from forewarn.io.raw import RawTable
from forewarn.io.sources import is_pandas
from forewarn.logs.reading import Log
from forewarn.outcomes.cutoffs import check_scorable
from forewarn.scoring.campaign import Campaign
from forewarn.scoring.exclusions import CoolDown, Exclusions
from forewarn.scoring.logs import PartScorer, SnapshotReader, schema_to_read, score_log, scoring_cutoffs
from forewarn.scoring.predictions import MARKS, Predictor
from forewarn.scoring.rows import ChosenRows, only_chosen
from forewarn.scoring.tables import identifiers_in, score_table
from forewarn.scoring.worth import table_worth, to_cents, with_worth
from forewarn.spec import groups
from forewarn.spec.checking import check_only, part
from forewarn.spec.commands import Scoring, TableInput
from forewarn.tasks import task_of


def scores_of(data: Any, predictor: Predictor, campaign: Campaign, spec: dict[str, Any]) -> Any:
    """Frames in order or, for a Spark frame, another."""
    inputs, carry = predictor.model.inputs, spec.get("carry", [])
    if campaign.per and not matching(campaign.per, carry):
        spec = spec | {"carry": [*carry, campaign.per]}
    if isinstance(inputs, LogInputs):
        return _log_scores(data, inputs, predictor, campaign, spec)
    return _table_scores(data, inputs, predictor, campaign, spec)


def write_scores(
    frames: Iterable[pl.DataFrame], data: Any, out: PathName, campaign: Campaign
) -> dict[str, int]:
    """How many rows were written, and how many of them are flagged or in the control group."""
    marked = Counter[str]()

    def counted(frame: pl.DataFrame) -> pl.DataFrame:
        marked.update({name: int(frame[name].sum()) for name in MARKS if name in frame.columns})
        if campaign.rule and str(out).lower().endswith(".csv"):
            return to_cents(frame, campaign.score, campaign.worth is not None)
        return frame

    rows, _ = deliver(map(counted, frames), data, out)
    return {"rows": rows, **marked, **campaign.counts}


def campaign_of(model: FittedModel, spec: dict[str, Any]) -> Campaign:
    rule, control = rule_from(**part(spec, groups.Flagging)), spec.get("control")
    worth, exclude = model.worth_for(spec.get("worth")), open_beside(spec.get("exclude"), NO_OPTIONS)
    if rule:
        rule.check_fits(len(model.classes), worth is not None)
    cool_down = None
    if spec.keys() & {"cool_down", "earlier"}:
        customer = model.inputs.schema.customer if isinstance(model.inputs, LogInputs) else None
        cool_down = CoolDown(open_each(spec.get("earlier")), customer, spec.get("cool_down"))
    return Campaign(
        rule or model.rule,
        Exclusions(exclude, spec.get("force", False)) if exclude else None,
        None if control is None else parse_share("--control", control),
        spec.get("seed", 0),
        task_of(model.classes).outputs[0],
        worth,
        spec.get("per"),
        spec.get("flagged_only", False),
        cool_down,
    )


def _log_scores(
    data: Any, inputs: LogInputs, predictor: Predictor, campaign: Campaign, spec: dict[str, Any]
) -> Any:
    at = spec.get("at")
    log, reader = open_scored_log(data, inputs, predictor.names, spec.get("carry", []), spec, campaign.worth)
    options = log.origin.options.spellings
    chosen = ChosenRows(open_table(spec["rows"], options), log.schema, options) if "rows" in spec else None
    if chosen and chosen.cutoffs and at is not None:
        raise InputError("--rows has its own cutoffs. Leave out --at.")
    cutoffs = chosen.cutoffs if chosen and chosen.cutoffs else scoring_cutoffs(log, at, inputs.target.horizon)
    if chosen and not spec.get("force"):
        check_scorable(log.census, inputs.target.horizon, cutoffs[-1])
    scorer = PartScorer(reader, predictor.within(cutoffs[-1] - log.census.start), cutoffs, chosen)
    if not spec.get("force"):
        timed = at is not None or bool(chosen and chosen.cutoffs)
        check_log(
            log,
            inputs,
            predictor.names,
            reader.attributes,
            cutoffs[-1],
            timed,
            chosen is None,
            reader.contracts,
        )
    if is_spark(data):
        from forewarn.spark.scores import score_spark_log

        return score_spark_log(log, scorer, campaign)  # type: ignore[arg-type]
    return score_log(log, scorer, campaign)


def _table_scores(
    data: Any, inputs: TableInputs, predictor: Predictor, campaign: Campaign, spec: dict[str, Any]
) -> Any:
    files, carry = file_options(spec, inputs.options), spec.get("carry", [])
    check_only(spec, "a model of a table", TableInput, Scoring, groups.At)
    chosen = open_beside(spec.get("rows"), files)
    indexed = is_pandas(data)  # `score` is sent to Spark's executors, so it must not hold the data
    inputs = replace(inputs, where=spec.get("where", inputs.where))
    # Of a table in Spark, the driver checks a sample.
    table = open_table(
        data.sample(min(1.0, 1e5 / max(data.count(), 1)), seed=0) if is_spark(data) else data, files
    )
    day = check_table(table, inputs, predictor.names, files, spec.get("at"), spec.get("force", False))
    key = next(iter(identifiers_in(table, inputs)), None)

    def score(raw: RawTable) -> pl.DataFrame:
        scores = score_table(raw, inputs, predictor, files, carry, day, ROW if indexed else None)
        if campaign.worth:
            scored = rows_where(raw, inputs.where, files)[0]
            scores = with_worth(scores, table_worth(scored, campaign.worth, files))
        return scores if chosen is None else only_chosen(scores, key, chosen)

    if is_spark(data):
        from forewarn.spark.scores import score_spark_table

        return score_spark_table(data, lambda raw: campaign.marked(score(raw), key), campaign)
    return [campaign.apply(score(table), key)]


def open_scored_log(
    data: Any,
    inputs: LogInputs,
    names: list[str],
    carry: list[str],
    spec: dict[str, Any],
    worth: str | None = None,
) -> tuple[Log, SnapshotReader]:
    files = file_options(spec, NO_OPTIONS if isinstance(data, Log) else inputs.options)
    needed = [table.name for table in inputs.schema.tables]
    if len(needed) > 1 and not isinstance(data, Mapping | Log):
        raise InputError(
            f"The model reads the tables {listing(needed)}. Give them by name, or with --config."
        )
    tables, customers = Tables.of(data, spec, inputs.subscriptions), open_beside(spec.get("customers"), files)
    like = schema_to_read(
        inputs, names, carry, customers, tables.contracts.raw if tables.contracts else None, worth=worth
    )
    log = tables.log(spec.get("force", False), like=like, **part(spec, groups.LogReading) | asdict(files))
    return log, SnapshotReader.of(inputs, names, log, carry, customers, tables.contracts, worth)
