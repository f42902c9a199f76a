"""`forecast`: a model's scores, added up to a total with an interval."""

from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from forewarn.api.data import check_out, input_of, is_spark
from forewarn.api.scoring import scores_of
from forewarn.campaigns.forecast import Forecast, totals
from forewarn.errors import InputError
from forewarn.fitted.log_inputs import LogInputs
from forewarn.fitted.model import FittedModel
from forewarn.io.outputs import write_frames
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
    task = task_of(classes)
    scoring = {name: value for name, value in spec.items() if name != "by"} | {"carry": [by] if by else []}
    campaign = Campaign(None, score=task.outputs[0], worth=worth)
    scores = scores_of(data, Predictor(model, spec.get("use")), campaign, scoring)
    frames = [pl.DataFrame(scores.toArrow())] if is_spark(data) else scores
    total, segments = totals(_at_one_cutoff(frames), task, model.swing, by, worth is not None)
    if isinstance(inputs, LogInputs):
        outcome = inputs.target.reading
    else:
        outcome = f"{inputs.target} = {classes[1]}" if classes else f"total {inputs.target}"
    counts_swings = isinstance(inputs, LogInputs) and model.swing is not None
    found = Forecast(total, segments, outcome, worth, not classes, counts_swings)
    if "out" in spec:
        write_frames([found.frame], spec["out"])
    return found


def _at_one_cutoff(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    cutoffs = set()
    for frame in frames:
        cutoffs |= set(frame.get_column("cutoff", default=pl.Series()).unique())
        if len(cutoffs) > 1:
            raise InputError("A forecast is made at one cutoff. Give --at once.")
        yield frame
