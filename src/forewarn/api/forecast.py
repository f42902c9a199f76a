"""`forecast`: a model's scores, added up to a total with an interval."""

from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl
from msgspec import convert
from msgspec.structs import replace

from forewarn.api.inputs.data import check_out, input_of, is_spark
from forewarn.api.scoring import scores_of
from forewarn.campaigns.forecast import Forecast, totals
from forewarn.columns.durations import Duration, format_duration, in_words, parse_duration
from forewarn.errors import InputError, check_choice
from forewarn.findings.records import Subject
from forewarn.findings.words import words_for
from forewarn.fitted.inputs.log import LogInputs
from forewarn.fitted.model import FittedModel
from forewarn.io.outputs import write_frames
from forewarn.outcomes.definitions import Target
from forewarn.scoring.campaign import Campaign
from forewarn.scoring.predictions import Predictor
from forewarn.scoring.reasons.own_names import OwnNames
from forewarn.scoring.worth import value_column
from forewarn.tasks import task_of


def forecast_of(model: FittedModel, spec: dict[str, Any]) -> Forecast:
    inputs, classes = model.inputs, model.classes
    if len(classes) > 2:
        raise InputError(
            f"A forecast is for two classes or an amount, and this model has {len(classes)} classes."
        )
    check_out(spec.get("out"), spec)
    data, by, worth = input_of(spec), spec.get("by"), model.worth_for(spec.get("worth"))
    task, target = task_of(classes), _target(model, spec.get("horizon"))
    scoring = {name: value for name, value in spec.items() if name not in ("by", "horizon")}
    scoring["carry"] = [by] if by else []
    campaign = Campaign(None, score=task.outputs[0], worth=worth)
    scores = scores_of(data, Predictor(model, spec.get("use")), campaign, scoring)
    frames: Iterable[pl.DataFrame] = [pl.DataFrame(scores.toArrow())] if is_spark(data) else scores
    if target and target.later:
        column = f"{campaign.score}_{format_duration(target.horizon)}"
        frames = (frame.with_columns(pl.col(column).alias(campaign.score)) for frame in frames)
    total, segments = totals(_at_one_cutoff(frames), task, model.swing, by, worth is not None)
    words = words_for(convert(model.findings["subject"], Subject))
    if classes:
        outcome = f"{words.do} {_within(target)}".strip()
    else:
        outcome = OwnNames(model.names).text(target.reading if target else f"the total {inputs.target}")
    caveat = None
    if model.swing is None or model.swing.periods <= 1:
        lack = "The model has no record of how periods differ" if target else "A table shows only one period"
        caveat = f"{lack}, so the interval does not allow for change over time."
    worth_words = worth and _worth_words(model, worth)
    found = Forecast(total, segments, outcome, worth_words, by, words.unit, not classes, caveat)
    if "out" in spec:
        write_frames([found.frame], spec["out"])
    return found


def _within(target: Target | None) -> str:
    """The words for the horizon, and for any lead before it."""
    if target is None:
        return ""
    _, within, rest = target.reading.rpartition("within the next")
    return ("for the next" if target.kind == "churn" else within) + rest


def _worth_words(model: FittedModel, worth: str) -> str:
    inputs, name = model.inputs, model.names.get(worth, worth)
    if not isinstance(inputs, LogInputs) or not value_column(worth, inputs.schema.values):
        return f"their {name}"
    if inputs.subscriptions and inputs.subscriptions.amount == worth:
        return f"their subscriptions' {name}"
    return f"their usual {name} per {in_words(inputs.target.horizon).removeprefix('1 ')}"


def _target(model: FittedModel, horizon: Duration | None) -> Target | None:
    """A log's outcome, at the horizon that is asked for."""
    target = model.inputs.target if isinstance(model.inputs, LogInputs) else None
    if horizon is None:
        return target
    if target is None:
        raise InputError("--horizon does not apply to a model of a table. Leave it out.")
    length = parse_duration("--horizon", horizon)
    check_choice("--horizon", format_duration(length), map(format_duration, target.horizons))
    return replace(target, horizon=length)


def _at_one_cutoff(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    cutoffs = set()
    for frame in frames:
        cutoffs |= set(frame.get_column("cutoff", default=pl.Series()).unique())
        if len(cutoffs) > 1:
            raise InputError("A forecast is made at one cutoff. Give --at once.")
        yield frame
