"""The folds' LightGBM models, averaged."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import lightgbm
import numpy as np

from forewarn.fitted.tree_text import trees_from_texts
from forewarn.fitted.trees import Trees
from forewarn.parallel import thread_count


@dataclass(frozen=True)
class Ensemble:
    """One model for each fold, as LightGBM's text. The models take the columns `names` by position."""

    names: Sequence[str]
    texts: Sequence[str]

    @cached_property
    def boosters(self) -> list[lightgbm.Booster]:
        return [lightgbm.Booster(model_str=text) for text in self.texts]

    @cached_property
    def influence(self) -> np.ndarray:
        """Each column's part of the loss that the trees remove, in percent."""
        total = np.zeros(len(self.names))
        for booster in self.boosters:
            gains = booster.feature_importance("gain")[: len(self.names)]
            total[: len(gains)] += gains
        return 100 * total / (total.sum() or 1)

    @cached_property
    def trees(self) -> Trees:
        """The form that is saved and scored."""
        return trees_from_texts(self.names, self.texts)

    def predict(self, matrix: np.ndarray) -> np.ndarray:
        """The mean log-odds, from LightGBM itself, since an estimator's settings allow any kind of tree."""
        with np.errstate(over="ignore"):
            rows = np.ascontiguousarray(matrix, np.float32)
        each = (
            booster.predict(rows, raw_score=True, num_threads=thread_count()) for booster in self.boosters
        )
        return np.asarray(sum(map(np.asarray, each))) / len(self.texts)
