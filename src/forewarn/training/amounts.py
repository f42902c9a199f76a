"""What an amount needs beyond its loss: a unit, a prior estimate, a right total, and an interval."""

from collections.abc import Mapping

import numpy as np
from msgspec import structs

from forewarn.defaults import DEFAULTS
from forewarn.errors import InputError
from forewarn.fitted.predictors import Additive, Blend, Step, Term, Transform
from forewarn.fitted.scorer import OFFSET, Scorer
from forewarn.outcomes.horizons import INTERVAL
from forewarn.tasks.spread import Spread
from forewarn.training.examples import Examples


def unit_of(examples: Examples) -> float:
    """The mean amount. The learners see multiples of it, so that no penalty depends on the currency."""
    mean = float(np.average(examples.labels, weights=examples.weights))
    if not mean > 0:
        raise InputError("Every amount to learn from is zero. Give data in which some amounts are positive.")
    return mean


def prior_of(examples: Examples) -> Additive | None:
    """The logarithm of the prior estimate, less its mean. It is None if no row has a positive estimate."""
    if examples.offset is None:
        return None
    values = examples.base[examples.offset].astype(np.float64)
    known = values[np.isfinite(values)].clip(0)
    if not known.any():
        return None
    # A later customer may be larger than any in training, but not without limit.
    shape = Transform(
        float(np.median(known)), 0.0, 10 * float(known.max()), DEFAULTS.least_prior * float(known.mean())
    )
    logs = shape.apply(values)
    steps = (_by_interval(examples, np.exp(logs - logs.mean())),) if INTERVAL in examples.base else ()
    return Additive(0.0, (Term(examples.offset, shape, 1.0, float(logs.mean())),), steps)


def _by_interval(examples: Examples, priors: np.ndarray) -> Step:
    """With several horizons, one estimate serves intervals of different lengths, so each has its factor."""
    intervals, places = np.unique(examples.base[INTERVAL].astype(np.float64), return_inverse=True)
    actual, estimated = (np.bincount(places, examples.weights * each) for each in (examples.labels, priors))
    logs = np.log(actual / estimated + 1e-3 * actual.sum() / estimated.sum())
    logs -= logs[places].mean()
    return Step(INTERVAL, tuple(((intervals[1:] + intervals[:-1]) / 2).tolist()), tuple(logs.tolist()), 0.0)


def with_prior(blend: Blend) -> Blend:
    share = DEFAULTS.prior_share
    return Blend({name: (1 - share) * weight for name, weight in blend.weights.items()} | {OFFSET: share})


def totalled(blend: Blend, margins: Mapping[str, np.ndarray], examples: Examples) -> Blend:
    """The blend with the intercept at which its predictions add up to the examples' amounts.

    The Tweedie loss alone would not give that, since it heeds the largest customers less than a total does.
    """
    factors, total = (
        examples.task.predictions(Blend(blend.weights).mix(margins)),
        examples.weights @ examples.labels,
    )
    scale = total / (examples.weights @ factors)
    scale *= total / (examples.weights @ np.minimum(scale * factors, examples.labels.max()))
    return Blend(blend.weights, float(np.log(scale)))


def with_spreads(
    scorer: Scorer, margins: Mapping[str, np.ndarray], seen: np.ndarray, examples: Examples
) -> Scorer:
    """The scorer with an interval for each use, from the predictors' `margins` for the rows `seen`."""
    actual = examples.labels[seen], examples.weights[seen], float(examples.labels.max())
    predicted = {use: examples.task.predictions(blend.mix(margins)) for use, blend in scorer.blends.items()}
    return structs.replace(scorer, spreads={use: Spread.of(each, *actual) for use, each in predicted.items()})
