"""The columns that a model gives for some rows."""

import polars as pl

from forewarn.errors import InputError
from forewarn.fitted.model import FittedModel
from forewarn.fitted.predictors import Columns, probabilities
from forewarn.scoring.reasons import Reasons


class Predictor:
    """`names` are the base columns that it needs."""

    def __init__(self, model: FittedModel, use: str | None, reasons: int = 0) -> None:
        self.model, self.use = model, model.scorer.resolve(use)
        if not 0 <= reasons <= 20:
            raise InputError(f"--reasons cannot be {reasons}. Give a whole number from 0 to 20.")
        if reasons and len(model.classes) > 2:
            raise InputError(f"--reasons is for two classes, and this model has {len(model.classes)}.")
        self.reasons = Reasons(model, self.use, reasons) if reasons else None
        self.names = model.scorer.base_columns(self.use)

    def __call__(self, base: Columns, rows: int) -> list[pl.Series]:
        scorer, classes = self.model.scorer, self.model.classes
        columns = scorer.complete(base, self.use)
        chances = probabilities(scorer.log_odds(columns, rows, self.use)[self.use])
        if chances.ndim == 2:
            return [pl.Series(f"probability_{name}", column) for name, column in zip(classes, chances.T)]
        return [pl.Series("probability", chances), *(self.reasons(columns, rows) if self.reasons else ())]


def check_free(identifier: str, *others: str) -> None:
    """Before training, since an identifier is written beside the scores under its own name."""
    if identifier in ("probability", "flagged", "control", *others):
        raise InputError(f"The scores will have their own column {identifier!r}. Rename it in the input.")


def side_by_side(columns: list[pl.Series]) -> pl.DataFrame:
    names = [column.name for column in columns]
    for name in names:
        if names.count(name) > 1 or name in ("flagged", "control"):
            raise InputError(f"The scores already have a column {name!r}. Rename it in the input.")
    return pl.DataFrame(columns)
