"""Models whose every term a test chooses, and the check of a query's scores against Python's."""

import numpy as np
import polars as pl
from msgspec import to_builtins

from forewarn.api.model import Model
from forewarn.evaluation.drift import profile
from forewarn.fitted.log_inputs import LogInputs
from forewarn.fitted.model import FittedModel
from forewarn.fitted.predictors import Additive, Blend, Term, Transform
from forewarn.fitted.scorer import Scorer
from forewarn.io.options import NO_OPTIONS


def linear(names, weight=0.1):
    """Each column has its own weight, so that swapping two would show."""
    shape = Transform(-2.0, -50.0, 1e4, 0.5)
    return tuple(Term(name, shape, weight * np.cos(place), 0.3) for place, name in enumerate(names))


def model_of(inputs, terms=(), steps=(), derived=(), tallies=()):
    blends = {"additive": Blend({"additive": 0.9}, -0.2)}
    additives = {"additive": Additive(0.1, tuple(terms), tuple(steps))}
    scorer = Scorer(tuple(derived), tuple(tallies), additives, None, blends, "additive")
    readings = {name: name for name in scorer.base_columns("additive")}
    readings |= {feature.name: feature.reading for feature in getattr(inputs, "features", ())}
    profiles = dict.fromkeys(readings, to_builtins(profile([0.0, 1.0])))
    findings = {"search": {"blend": {}}}
    return Model(FittedModel(inputs, ("no", "yes"), scorer, None, readings, 0.5, profiles, findings))


def log_inputs(log, outcome, features, attributes=None):
    return LogInputs(
        options=NO_OPTIONS,
        schema=log.schema,
        target=outcome.target(outcome.horizon, log.types),
        features=tuple(features),
        levels={name: tuple(log.text(name)[1]) for name in log.schema.texts},
        attributes=attributes,
        start=log.census.start,
        end=log.census.end,
        recent_rates={},
    )


def log_model(log, outcome, features):
    return model_of(log_inputs(log, outcome, features), linear(feature.name for feature in features))


def assert_same_scores(found, expected):
    key = expected.columns[0]
    assert found.columns == [key, "probability"]
    found, expected = (scores.sort(pl.col(key)) for scores in (found, expected))
    assert found[key].to_list() == expected[key].to_list()
    np.testing.assert_allclose(found["probability"], expected["probability"], rtol=0, atol=1e-6)
    assert expected["probability"].std() > 1e-3
