"""`Model.evaluate` and `Model.training_frame`, which both bring labelled data to a saved model."""

from typing import Any

import msgspec
import polars as pl

from forewarn.api.inputs.data import file_options, input_of, open_table
from forewarn.api.results import Results
from forewarn.api.scoring import open_scored_log
from forewarn.fitted.inputs.log import LogInputs
from forewarn.fitted.model import FittedModel
from forewarn.fitted.rule import rule_from
from forewarn.spec import groups
from forewarn.spec.checking import check_only, part
from forewarn.spec.commands import Evaluating, TableInput
from forewarn.workflows.evaluating import OtherOnLog, check_comparable, judge_on_log, judge_on_table
from forewarn.workflows.training_frame import log_frame, table_frame


def evaluated(model: FittedModel, other: FittedModel | None, spec: dict[str, Any]) -> Results:
    source, by, inputs = input_of(spec), spec.get("by"), model.inputs
    model = msgspec.structs.replace(model, rule=rule_from(**part(spec, groups.Flagging)) or model.rule)
    use, worth = model.scorer.resolve(spec.get("use")), model.worth_for(spec.get("worth"))
    if other:
        check_comparable(model, other)
    if isinstance(inputs, LogInputs):
        labelling = spec.get("cutoffs", spec.get("at")), spec.get("labels"), spec.get("positive")
        log, reader = open_scored_log(source, inputs, list(model.readings), [by] if by else [], spec, worth)
        against = None
        if other and isinstance(other.inputs, LogInputs):
            against = OtherOnLog(
                other, *open_scored_log(source, other.inputs, list(other.readings), [], spec)
            )
        return Results(judge_on_log(model, use, log, reader, *labelling, against=against))
    check_only(spec, "a model of a table", TableInput, Evaluating)
    inputs, files = (
        msgspec.structs.replace(inputs, **part(spec, groups.Filter)),
        file_options(spec, inputs.options),
    )
    table, day = open_table(source, files), (spec.get("at"), spec.get("force", False))
    return Results(judge_on_table(model, inputs, use, table, files, by, other, *day, worth))


def training_frame(model: FittedModel, spec: dict[str, Any]) -> pl.DataFrame:
    inputs, source = model.inputs, input_of(spec)
    if isinstance(inputs, LogInputs):
        log, reader = open_scored_log(source, inputs, list(model.readings), [], spec)
        return log_frame(
            model, log, reader, spec.get("labels"), spec.get("positive", model.keywords.get("positive"))
        )
    files = file_options(spec, inputs.options)
    return table_frame(model, inputs, open_table(source, files), files)
