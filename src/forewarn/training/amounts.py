"""An amount is learnt as a factor on a prior estimate, so that no model has to find its scale."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from msgspec import structs

from forewarn.defaults import DEFAULTS
from forewarn.errors import InputError
from forewarn.fitted.predictors import Additive, Blend, Term, Transform
from forewarn.fitted.scorer import BASELINE, OFFSET, Scorer
from forewarn.tasks.spread import Spread
from forewarn.training.examples import Examples


def offset_of(examples: Examples) -> Additive | None:
    """The logarithm of the prior estimate, scaled to the right total, or else that of the mean amount."""
    if examples.classes:
        return None
    mean = float(np.average(examples.labels, weights=examples.weights))
    if not mean > 0:
        raise InputError("Every amount to learn from is zero. Give data in which some amounts are positive.")
    priors = examples.base[examples.offset] if examples.offset else np.empty(0)
    priors = priors[np.isfinite(priors)].clip(0).astype(np.float64)
    if not (examples.offset and priors.any()):
        return Additive(float(np.log(mean)))
    # A later customer may be larger than any in training, but not without limit.
    shape = Transform(
        float(np.median(priors)), 0.0, 10 * float(priors.max()), DEFAULTS.least_prior * float(priors.mean())
    )
    logs = shape.apply(examples.base[examples.offset].astype(np.float64))
    centre = float(np.average(logs, weights=examples.weights))
    scale = mean / np.average(np.exp(DEFAULTS.prior_power * (logs - centre)), weights=examples.weights)
    return Additive(float(np.log(scale)), (Term(examples.offset, shape, DEFAULTS.prior_power, centre),))


def relative_to(offset: Additive | None, examples: Examples) -> Examples:
    """Labels as multiples of their prior estimates, weighted so that the Tweedie loss stays the same."""
    if offset is None:
        return examples
    priors = np.exp(offset.log_odds(examples.base, len(examples)))
    roots = np.sqrt(priors)
    weights = examples.weights * roots / np.average(roots, weights=examples.weights)
    return replace(examples, labels=examples.labels / priors, weights=weights)


def totalled(blend: Blend, margins: Mapping[str, np.ndarray], examples: Examples) -> Blend:
    """The blend, shifted so that its predictions add up to the examples' amounts.

    The Tweedie loss alone would not do that, since it heeds the largest customers less than a total does.
    """
    predicted = np.minimum(examples.task.predictions(blend.mix(margins)), examples.labels.max())
    shift = np.log(examples.weights @ examples.labels / (examples.weights @ predicted))
    return Blend(blend.weights, blend.intercept + float(shift))


def with_spreads(
    scorer: Scorer, margins: Mapping[str, np.ndarray], seen: np.ndarray, examples: Examples
) -> Scorer:
    """The scorer with an interval for each use, from the members' out-of-fold `margins` of rows `seen`."""
    # These two have so few coefficients that their own training rows can stand in for unseen ones.
    simple = {
        name: scorer.additives[name].log_odds(examples.base, len(examples))[seen]
        for name in (OFFSET, BASELINE)
    }
    actual = examples.labels[seen], examples.weights[seen], float(examples.labels.max())
    spreads = {
        use: Spread.of(np.exp(blend.mix({**margins, **simple})), *actual)
        for use, blend in scorer.blends.items()
    }
    return structs.replace(scorer, spreads=spreads)
