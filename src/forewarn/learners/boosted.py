"""LightGBM on folds: each fold is binned once, stops early on its validation rows, and runs in a thread."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import lightgbm
import numpy as np

from forewarn.evaluation.metrics import auc, log_loss
from forewarn.fitted.predictors import Trees
from forewarn.learners.folds import Folds
from forewarn.parallel import in_threads, thread_count

Parameters = dict[str, Any]
Result = TypeVar("Result")

_BINNING = (
    "max_bin",
    "min_data_in_bin",
    "bin_construct_sample_cnt",
    "zero_as_missing",
    "use_missing",
    "linear_tree",
)
_ROUNDS_PER_CHECK = 5


@dataclass(frozen=True)
class FoldFit:
    text: str
    trees: int
    loss: float
    """Log loss, or minus the AUC."""
    log_odds: np.ndarray


class FoldBooster:
    """The first `kept` folds keep their binned data from one setting to the next."""

    def __init__(
        self, folds: Folds, classes: int, seed: int, metric: str = "log_loss", kept: int = 0
    ) -> None:
        self.folds, self.metric, self.kept = folds, metric, kept
        objective = (
            {"objective": "binary"} if classes == 2 else {"objective": "multiclass", "num_class": classes}
        )
        self.fixed = {
            **objective,
            "metric": "none",
            "verbosity": -1,
            "seed": seed,
            "deterministic": True,
            "force_col_wise": True,
            "feature_pre_filter": False,
        }
        self._binned: dict[tuple[Any, ...], tuple[lightgbm.Dataset, lightgbm.Dataset]] = {}

    def validate(
        self, parameters: Parameters, numbers: Sequence[int], most_trees: int = 5000
    ) -> list[FoldFit]:
        def fit(number: int, settings: Parameters, stop: threading.Event) -> FoldFit:
            train, valid = self._datasets(number, settings)
            booster = lightgbm.Booster(settings, train).add_valid(valid, "valid")
            patience = min(max(20, 2 / settings["learning_rate"]), 200)
            best = (np.inf, 0, np.empty(0))
            most = min(most_trees, settings.get("num_iterations", most_trees))
            for trees in range(_ROUNDS_PER_CHECK, most + _ROUNDS_PER_CHECK, _ROUNDS_PER_CHECK):
                _grow(booster, _ROUNDS_PER_CHECK, stop)
                chances = _validation_chances(booster)
                if (loss := self._loss(number, chances)) < best[0] - 1e-7:
                    best = (loss, trees, chances)
                if trees - best[1] >= patience:
                    break
            return FoldFit(booster.model_to_string(best[1]), best[1], best[0], _log_odds(best[2]))

        return self._on_folds(fit, parameters, numbers)

    def refit(self, parameters: Parameters, trees: int) -> list[str]:
        """Each fold's model with a number of trees that is already known."""

        def fit(number: int, settings: Parameters, stop: threading.Event) -> str:
            booster = lightgbm.Booster(settings, self._datasets(number, settings)[0])
            _grow(booster, trees, stop)
            return str(booster.model_to_string())

        return self._on_folds(fit, parameters, range(len(self.folds)))

    def _on_folds(
        self,
        fit: Callable[[int, Parameters, threading.Event], Result],
        parameters: Parameters,
        numbers: Sequence[int],
    ) -> list[Result]:
        """Folds side by side use the cores better than LightGBM's own threads do."""
        stop, threads = threading.Event(), max(1, thread_count() // max(len(numbers), 1))
        settings = {**self.fixed, **parameters, "num_threads": threads}
        try:
            return in_threads(lambda k: fit(k, settings | {"seed": settings["seed"] + k}, stop), numbers)
        finally:
            stop.set()  # after Ctrl-C, the other threads give up too

    def _datasets(self, number: int, settings: Parameters) -> tuple[lightgbm.Dataset, lightgbm.Dataset]:
        key = (number, *(settings.get(name) for name in _BINNING))
        if key in self._binned:
            return self._binned[key]
        fold = self.folds[number]
        weights = None if (fold.weights == 1).all() else fold.weights / fold.weights.mean()
        train = lightgbm.Dataset(fold.x, fold.y, weight=weights, params=settings).construct()
        pair = (
            train,
            lightgbm.Dataset(fold.valid_x, fold.valid_y, reference=train, params=settings).construct(),
        )
        if number < self.kept:
            self._binned[key] = pair
        return pair

    def _loss(self, number: int, chances: np.ndarray) -> float:
        rows = self.folds.splits[number][1]
        y, weights = self.folds.y[rows], self.folds.weights[rows]
        if not weights.any():
            return 0.0
        return -(auc(y, chances, weights) or 0.5) if self.metric == "auc" else log_loss(y, chances, weights)


def _grow(booster: lightgbm.Booster, trees: int, stop: threading.Event) -> None:
    for _ in range(trees):
        if stop.is_set():
            raise KeyboardInterrupt
        booster.update()


def _validation_chances(booster: lightgbm.Booster) -> np.ndarray:
    """LightGBM keeps these up to date, and shows them only to a metric."""
    seen = []

    def metric(chances: np.ndarray, _: lightgbm.Dataset) -> tuple[str, float, bool]:
        seen.append(chances.copy())
        return "", 0.0, False

    booster.eval_valid(metric)
    return seen[0]


def _log_odds(chances: np.ndarray) -> np.ndarray:
    chances = np.clip(chances, 1e-15, 1 - 1e-15)
    return np.asarray(np.log(chances if chances.ndim == 2 else chances / (1 - chances)))


def gains(texts: Sequence[str]) -> np.ndarray:
    """Each input's part of the loss that the trees remove, in percent."""
    total = np.sum([lightgbm.Booster(model_str=text).feature_importance("gain") for text in texts], axis=0)
    return np.asarray(100 * total / (total.sum() or 1))


def ensemble(names: Sequence[str], texts: Sequence[str]) -> Trees:
    return Trees(
        tuple(names), tuple(name for name, gain in zip(names, gains(texts)) if gain > 0), tuple(texts)
    )
