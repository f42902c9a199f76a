"""A user's transformer, fitted on all the rows or on one fold's."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter


class Preparation:
    """`numbers` checks the transformer's output.

    A fold's transformer may make other columns than the one for all rows does, as when a level is rare.
    Given that one's `layout`, shared columns keep their positions, absent ones are zero, and others follow.
    """

    def __init__(
        self, prepare: Any, numbers: Callable[[Any], np.ndarray], seed: int, layout: list[str] | None = None
    ) -> None:
        self.transformer, self._numbers, self._layout = _seeded(clone(prepare), seed), numbers, layout

    def fit_transform(self, raw: Any, y: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
        routed = {} if groups is None else dict.fromkeys(_group_keywords(self.transformer), groups)
        x = self._numbers(self.transformer.fit_transform(raw, y, **routed))
        try:
            self.names = [str(name) for name in self.transformer.get_feature_names_out()]
        except AttributeError:  # a Pipeline has the method even when one of its steps lacks it
            self.names = [f"x{place}" for place in range(x.shape[1])]
        return self._laid_out(x)

    def transform(self, raw: Any) -> np.ndarray:
        return self._laid_out(self._numbers(self.transformer.transform(raw)))

    def _laid_out(self, x: np.ndarray) -> np.ndarray:
        if self._layout is None or self._layout == self.names:
            return x
        places = {name: place for place, name in enumerate(dict.fromkeys(self._layout + self.names))}
        laid_out = np.zeros((len(x), len(places)), x.dtype)
        laid_out[:, [places[name] for name in self.names]] = x
        return laid_out


def _seeded(transformer: Any, seed: int) -> Any:
    """A fold may be prepared more than once, and must come out the same."""
    settings = transformer.get_params()
    unset = [name for name, value in settings.items() if name.endswith("random_state") and value is None]
    return transformer.set_params(**dict.fromkeys(unset, seed))


def _group_keywords(transformer: Any) -> list[str]:
    if isinstance(transformer, Pipeline):
        return [f"{name}__{key}" for name, step in transformer.steps for key in _group_keywords(step)]
    return ["groups"] if hasattr(transformer, "fit") and has_fit_parameter(transformer, "groups") else []
