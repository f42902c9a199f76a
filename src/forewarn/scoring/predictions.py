"""The columns that a model gives for some rows."""

from collections.abc import Sequence

import polars as pl

from forewarn.columns.durations import format_duration
from forewarn.errors import InputError
from forewarn.fitted.inputs.log import LogInputs
from forewarn.fitted.model import FittedModel
from forewarn.fitted.predictors import Columns
from forewarn.io.outputs import check_distinct
from forewarn.parallel import spans
from forewarn.scoring.horizons import further
from forewarn.scoring.reasons.choosing import Reasons

MARKS = ("flagged", "control")
_CELLS_PER_SLICE = 16_000_000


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

    def slices(self, rows: int) -> list[slice]:
        """At least one, each of as many rows as are worked on together."""
        columns = {*self.names, *self.model.scorer.columns(self.use)}
        return spans(rows, _CELLS_PER_SLICE // (len(columns) + 8)) or [slice(0, 0)]

    def __call__(self, base: Columns, rows: int, later: Sequence[Columns] = ()) -> list[pl.Series]:
        """`later` has, for each further horizon, the base columns that differ from the first's."""
        scorer, classes, use = self.model.scorer, self.model.classes, self.use
        columns = scorer.complete(base, use)
        if self.reasons:
            margins, (_, effects) = scorer.explained(columns, rows, use)
            reasons = self.reasons(columns, effects, rows)
        else:
            margins, reasons = scorer.log_odds(columns, rows, use)[use], []
        outputs = scorer.outputs_of(margins, classes, use)
        if later and isinstance(inputs := self.model.inputs, LogInputs):
            name, target = next(iter(outputs)), inputs.target
            totals = {target.horizon: outputs[name]} | further(
                scorer, use, classes, target, outputs[name], base, later
            )
            outputs |= {f"{name}_{format_duration(horizon)}": total for horizon, total in totals.items()}
        series = [pl.Series(name, values) for name, values in outputs.items()]
        return [*series, *reasons]

    def within(self, span: int) -> "Predictor":
        """The same for a log of this length, which no reason's window is then called longer than."""
        if self.reasons:
            self.reasons = Reasons(self.model, self.use, self.reasons.count, span)
        return self


def check_free(*identifiers: str) -> None:
    """Before training, since an identifier is written beside the scores under its own name."""
    check_distinct([*identifiers, "probability", *MARKS])


def side_by_side(columns: list[pl.Series]) -> pl.DataFrame:
    check_distinct([*(column.name for column in columns), *MARKS])
    return pl.DataFrame(columns)
