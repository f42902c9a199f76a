"""A stepwise search over more windows than fit in memory, made a block at a time."""

from collections.abc import Iterator, Sequence

import numpy as np

from forewarn.features.compute import fill
from forewarn.features.measures import Feature
from forewarn.fitted.predictors import Transform
from forewarn.learners.linear.stepwise import forward_path
from forewarn.logs.history import History
from forewarn.outcomes.labelling import Labelled
from forewarn.parallel import spans
from forewarn.progress import announce
from forewarn.training.terms import column_transform

_STEPS = 20


class WindowSource:
    """Features as a linear model sees them. Only their transforms are kept between passes."""

    def __init__(self, history: History, labelled: Labelled, features: Sequence[Feature], width: int) -> None:
        self.history, self.labelled, self.features, self.width = history, labelled, features, width
        self.names = [feature.name for feature in features]
        self._transforms: dict[int, Transform | None] = {}

    def blocks(self) -> Iterator[np.ndarray]:
        places = range(len(self.features))
        return (self.columns(places[span]) for span in spans(len(places), self.width))

    def columns(self, positions: Sequence[int]) -> np.ndarray:
        block = np.empty((len(positions), len(self.labelled.labels)), np.float32)
        fill(
            self.history, self.labelled.snapshots, [self.features[place] for place in positions], list(block)
        )
        for place, values in zip(positions, block):
            if place not in self._transforms:
                self._transforms[place] = column_transform(values, self.labelled.labels > 0)
            transform = self._transforms[place]
            values[:] = transform.apply(values) if transform else 0
        return block.T


def narrowed(history: History, labelled: Labelled, features: list[Feature], room: int) -> list[Feature]:
    """The search's picks, and then an even spread of the rest."""
    announce(f"Searching {len(features):,} candidate features block by block")
    numeric = [feature for feature in features if not feature.is_level]
    y = (labelled.labels > 0).astype(np.float64)
    source = WindowSource(history, labelled, numeric, room)
    path = forward_path(source, y, np.ones(len(y)), max_features=_STEPS, method="shortlist")
    picks = [numeric[place] for place in path.columns] + [feature for feature in features if feature.is_level]
    return list(dict.fromkeys(picks + features[:: len(features) // room] + features))[:room]
