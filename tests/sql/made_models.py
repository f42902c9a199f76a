"""Models whose every term a test chooses, and the check of a query's scores against Python's."""

import numpy as np
import polars as pl
from msgspec import to_builtins
from polars.testing import assert_frame_equal

from forewarn.api.model import Model
from forewarn.columns.tables import TableColumn
from forewarn.evaluation.drift import profile
from forewarn.fitted.inputs.log import LogInputs
from forewarn.fitted.inputs.table import TableInputs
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


def numbers(names):
    return TableInputs(NO_OPTIONS, tuple(TableColumn(name, name, "number") for name in names), "y", ("id",))


def log_inputs(log, outcome, features, attributes=None):
    return LogInputs(
        options=NO_OPTIONS,
        schema=log.schema,
        target=outcome.target(outcome.horizon, log),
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
    """Every column that `score` gives, but for the cutoff. SQLite has 1 and 0 for true and false."""
    key, expected = expected.columns[0], expected.drop("cutoff", strict=False)
    assert found.columns == expected.columns
    found, expected = (scores.cast(expected.schema).sort(pl.col(key)) for scores in (found, expected))
    assert_frame_equal(found, expected, rel_tol=0, abs_tol=1e-6)
    assert expected.to_series(1).std() > 1e-3
