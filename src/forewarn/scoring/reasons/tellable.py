"""Adjust a model's warning signs to the values that make sense to a reader."""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from forewarn.columns.durations import DAY
from forewarn.fitted.inputs.log import LogInputs
from forewarn.fitted.model import FittedModel
from forewarn.fitted.predictors import Step
from forewarn.scoring.reasons.phrases import Wording

_OF_THE_AVERAGE, _OF_THE_SPREAD = 0.25, 0.2
"""A range is about average if it is within this share of the average, and of the span of the deciles."""
_STALE_HORIZONS = 3


def tellable_signs(model: FittedModel, wordings: Mapping[str, list[Wording]]) -> dict[str, Step]:
    """For each numeric column, 1 at the values that may be told."""
    log = model.inputs if isinstance(model.inputs, LogInputs) else None
    renewal = log and log.subscriptions and log.subscriptions.feature("renewal")
    features = log.features if log else ()
    waits = {f.name for f in features if f.measure == "recency" and not f.stream.excluding}

    def adjusted(signs: Step) -> np.ndarray:
        name, allowed = signs.column, np.array(signs.values)
        lows, highs = np.array([-np.inf, *signs.thresholds]), np.array([*signs.thresholds, np.inf])
        if name == renewal:
            # Pooled with short terms, a long one's last days look harmless, so a nearer renewal counts too.
            return np.maximum.accumulate(allowed[::-1])[::-1]
        if log and name in waits and allowed[0]:
            # The event harms by being recent, so one of long ago is no cause.
            return np.asarray(allowed * (lows < _STALE_HORIZONS * log.target.horizon / DAY))
        if signs.thresholds and _shows_average(wordings[name]):
            mean = model.profiles[name]["mean"]
            reach = min(_OF_THE_AVERAGE * abs(mean), _OF_THE_SPREAD * np.ptp(signs.thresholds))
            return np.asarray(allowed * ((lows < mean - reach) | (highs > mean + reach)))
        return allowed

    return {
        signs.column: replace(signs, values=tuple(adjusted(signs).tolist()))
        for signs in model.warning_signs
        if signs.column in wordings
    }


def _shows_average(wordings: list[Wording]) -> bool:
    parts = (part for wording in wordings for phrase in wording for part in phrase.parts)
    return any(isinstance(part, str) and "(average " in part for part in parts)
