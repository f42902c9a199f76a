"""The keywords of `forecast` and `effect`."""

from functools import partial
from typing import Annotated

from forewarn.spec import groups as g
from forewarn.spec.types import About, Length, Tables

_trial = partial(About, "The experiment")


class Forecast(
    g.LogReading,
    g.Customers,
    g.Rows,
    g.At,
    g.Use,
    g.Worth,
    g.Segments,
    g.Force,
    g.Output,
    g.Project,
    total=False,
):
    horizon: Annotated[
        Length | None, About("Options", "TIME", "Which of the model's horizons. Default: the first.")
    ]


class Comparing(g.Worth, g.Force, g.Output, g.Project):
    """What every comparison with a control group takes."""


class ModelEffectKeywords(g.LogReading, g.Customers, Comparing):
    """All but `scores`, which may also be given by position."""


class ModelEffect(ModelEffectKeywords, total=False):
    scores: Annotated[
        Tables | None, _trial("FILE", "With a model, the scores that were written with --control.", True)
    ]


class TableEffect(g.Files, g.Drop, g.Positive, Comparing, total=False):
    target: Annotated[str | None, _trial("COLUMN", "With no model, the table's outcome or amount.")]
    treatment: Annotated[str | None, _trial("COLUMN", "The column that holds each row's group.")]
    control: Annotated[
        str | float | bool | None, _trial("VALUE", "The control group. Default: 'control', 0 or false.")
    ]
    covariate: Annotated[
        str | None, _trial("COLUMN", "A score from beforehand, to narrow the interval. Default: probability.")
    ]
    customer: Annotated[str | None, _trial("COLUMN", "Count each of these once. Default: found by its name.")]


class Effect(ModelEffect, TableEffect):
    pass
