"""A model's predictions at each further horizon."""

from collections.abc import Sequence

import numpy as np

from forewarn.fitted.predictors import Columns
from forewarn.fitted.scorer import Scorer
from forewarn.outcomes.definitions import Target
from forewarn.outcomes.horizons import accumulated


def further(
    scorer: Scorer,
    use: str,
    classes: Sequence[str],
    target: Target,
    first: np.ndarray,
    base: Columns,
    changes: Sequence[Columns],
) -> dict[int, np.ndarray]:
    """By horizon. `first` is the prediction at the first, and `changes` are from `LogInputs.changes`."""
    outputs = (scorer.outputs({**base, **changed}, len(first), classes, use) for changed in changes)
    by_interval = [first, *(next(iter(each.values())) for each in outputs)]
    return dict(zip(target.later, accumulated(target.kind, by_interval)[1:]))
