"""Every fitted predictor, with what it takes to get from base columns to predictions."""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct

from forewarn.errors import InputError, listing
from forewarn.fitted.derived import Derived, Tally, derive_columns
from forewarn.fitted.predictors import Additive, Blend, Columns, Contributions, Trees
from forewarn.tasks import task_of
from forewarn.tasks.spread import Spread

BASELINE = "baseline"
OFFSET = "offset"
"""The member of an amount's blends that holds the logarithm of its prior estimate."""


class Scorer(Struct, frozen=True):
    """A `use` names a blend: baseline, stepwise, additive or boosted alone, or the blend of several."""

    derived: tuple[Derived, ...]
    tallies: tuple[Tally, ...]
    additives: dict[str, Additive]
    trees: Trees | None
    blends: dict[str, Blend]
    default: str
    spreads: dict[str, Spread] = {}
    """For an amount, the interval of each use."""

    def outputs(
        self, base: Columns, rows: int, classes: Sequence[str], use: str | None = None
    ) -> dict[str, np.ndarray]:
        """The task's output columns by name, from base columns."""
        use = self.resolve(use)
        return self.outputs_of(self.log_odds(self.complete(base, use), rows, use)[use], classes, use)

    def outputs_of(self, margins: np.ndarray, classes: Sequence[str], use: str) -> dict[str, np.ndarray]:
        """The task's output columns by name, from one use's result of `log_odds`."""
        task = task_of(classes)
        predicted = task.predictions(margins)
        columns = self.spreads[use].around(predicted) if self.spreads else np.atleast_2d(predicted.T)
        return dict(zip(task.outputs, columns, strict=True))

    def resolve(self, use: str | None) -> str:
        if use is not None and use not in self.blends:
            raise InputError(f"--use cannot be {use!r}: this file holds {listing(self.blends)}.")
        return use or self.default

    def predictors(self, uses: Iterable[str]) -> dict[str, Additive | Trees]:
        members = {name for use in uses for name in self.blends[use].weights}
        every: dict[str, Additive | Trees] = dict(self.additives)
        if self.trees:
            every["boosted"] = self.trees
        return {name: predictor for name, predictor in every.items() if name in members}

    def columns(self, *uses: str) -> list[str]:
        """The base and derived columns that the predictors read."""
        return list(
            dict.fromkeys(name for predictor in self.predictors(uses).values() for name in predictor.columns)
        )

    def base_columns(self, *uses: str) -> list[str]:
        sources = {column.name: column.sources for column in self.derived}
        return list(
            dict.fromkeys(source for name in self.columns(*uses) for source in sources.get(name, (name,)))
        )

    def complete(self, base: Columns, *uses: str) -> Columns:
        """The base columns, and the derived ones that are needed."""
        needed = set(self.columns(*uses))
        return {**base, **derive_columns((c for c in self.derived if c.name in needed), base, self.tallies)}

    def log_odds(self, columns: Columns, rows: int, *uses: str) -> dict[str, np.ndarray]:
        """Each use's margins, from complete columns. For an amount they are logarithms, not log-odds."""
        each = {name: predictor.log_odds(columns, rows) for name, predictor in self.predictors(uses).items()}
        return {use: self.blends[use].mix(each) for use in uses}

    def contributions(self, columns: Columns, rows: int, use: str) -> Contributions:
        return self.explained(columns, rows, use)[1]

    def explained(self, columns: Columns, rows: int, use: str) -> tuple[np.ndarray, Contributions]:
        """The margins, exactly as `log_odds` gives them, and their contributions."""
        blend, each = self.blends[use], {}
        base, effects = blend.intercept, {name: np.zeros(rows) for name in self.columns(use)}
        for member, predictor in self.predictors([use]).items():
            each[member], (start, shares) = predictor.explained(columns, rows)
            base += blend.weights[member] * start
            for name, share in shares.items():
                effects[name] += blend.weights[member] * share
        return blend.mix(each), (base, effects)
