"""`forecast`: a model's scores, added up to a total with an interval."""

from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl
from msgspec.structs import replace

from forewarn.api.data import check_out, input_of, is_spark
from forewarn.api.scoring import scores_of
from forewarn.campaigns.forecast import Forecast, totals
from forewarn.columns.durations import Duration, format_duration, parse_duration
from forewarn.errors import InputError, check_choice
from forewarn.fitted.log_inputs import LogInputs
from forewarn.fitted.model import FittedModel
from forewarn.io.outputs import write_frames
from forewarn.outcomes.definitions import Target
from forewarn.scoring.campaign import Campaign
from forewarn.scoring.predictions import Predictor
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
    of_table = f"{inputs.target} = {classes[1]}" if classes else f"the total {inputs.target}"
    outcome = target.reading if target else of_table
    counts_swings = model.swing is not None and model.swing.periods > 1
    found = Forecast(
        total, segments, outcome, worth and model.names.get(worth, worth), not classes, counts_swings
    )
    if "out" in spec:
        write_frames([found.frame], spec["out"])
    return found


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
