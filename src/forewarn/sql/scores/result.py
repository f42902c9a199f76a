"""The stages from a model's base columns to the columns that `score` gives, in the same order."""

from dataclasses import dataclass

from forewarn.errors import InputError
from forewarn.fitted.inputs.log import LogInputs
from forewarn.fitted.model import FittedModel
from forewarn.fitted.rule import Rule
from forewarn.scoring.reasons.choosing import Reasons
from forewarn.sql.scores.control import control
from forewarn.sql.scores.flags import flagged
from forewarn.sql.scores.horizons import by_horizon, stacked
from forewarn.sql.scores.margins import margins
from forewarn.sql.scores.outputs import predictions
from forewarn.sql.scores.reasons import reason_columns
from forewarn.sql.syntax.chain import Chain
from forewarn.sql.syntax.expressions import Sql
from forewarn.sql.syntax.stages import Base, Stages


@dataclass(frozen=True)
class Marks:
    """What is given beside the predictions."""

    rule: Rule | None
    reasons: Reasons | None
    control: float | None
    seed: int


def result(
    stages: Stages, model: FittedModel, use: str, base: Base, marks: Marks
) -> tuple[str, dict[str, Sql]]:
    """The last stage, and the result's columns over it."""
    target = model.inputs.target if isinstance(model.inputs, LogInputs) and base.later else None
    stage, columns, interval = stacked(stages, base, target) if target else (base.stage, base.columns, None)
    chain = Chain(stages, stage)
    identifiers = {name: chain.carry(value, name) for name, value in base.identifiers.items()}
    worth = None if base.worth is None else chain.carry(base.worth, "worth")
    if marks.control is not None and base.key is None:
        raise InputError("--control needs an identifier column, and this table has none.")
    keyed = marks.control is not None or interval is not None
    key = chain.carry(base.key, "key") if keyed and base.key is not None else None
    interval = None if interval is None else chain.carry(interval, "interval")
    values = chain.replace("features", "What the model reads", columns, model.readings)
    chain.keeps_all = marks.reasons is not None
    added = margins(chain, model, use, values)
    told = reason_columns(chain, marks.reasons, values | added.inputs, added.effects) if marks.reasons else {}
    told = {name: chain.carry(text, name) for name, text in told.items()}
    chain.keeps_all = False
    scores = chain.replace("scores", "", predictions(chain, model, use, added.values))
    if target and interval is not None and key is not None:
        scores |= by_horizon(chain, target, scores, key, interval)
    score = next(iter(scores.values()))
    if marks.rule:
        scores["flagged"] = flagged(chain, marks.rule, score, worth, list(identifiers.values()))
    if worth is not None:
        scores |= {"worth": worth, "at_risk": chain.dialect.fill("x * y", score, y=worth)}
    if key is not None and marks.control is not None:
        told["control"] = control(chain, key, marks.control, marks.seed)
    return chain.stage, identifiers | scores | told
