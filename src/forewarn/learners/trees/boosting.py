"""LightGBM on folds: each stops early on its validation rows, and runs in a thread."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import lightgbm
import numpy as np

from forewarn.errors import InputError
from forewarn.evaluation.metrics import auc
from forewarn.learners.folds import Folds
from forewarn.learners.trees.openmp import in_new_thread
from forewarn.learners.trees.settings import Parameters
from forewarn.parallel import in_threads, thread_count
from forewarn.tasks import Task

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
_LEARNING_TO_JUDGE_BY = 3  # trees times the learning rate; before it, the loss has not begun to level off
_LEAST_GAIN = 2e-5  # on classes that separate, the loss would otherwise keep falling for thousands of trees


@dataclass(frozen=True)
class FoldFit:
    text: str
    trees: int
    loss: float
    """The task's loss, or minus the AUC."""
    margins: np.ndarray
    pruned: bool


class FoldBooster:
    """The first `kept` folds keep their binned data from one setting to the next."""

    kept = 2

    def __init__(
        self,
        folds: Folds,
        task: Task,
        seed: int,
        metric: str = "log_loss",
        every_other: Parameters | None = None,
    ) -> None:
        self.folds, self.task, self.metric, self.every_other = folds, task, metric, every_other or {}
        self._binned: dict[tuple[Any, ...], list[lightgbm.Dataset]] = {}
        self._fixed = {
            **task.lightgbm,
            "metric": "none",
            "verbosity": -1,
            "seed": seed,
            "deterministic": True,
            "force_col_wise": True,
            "feature_pre_filter": False,
            "enable_bundle": False,
            "is_enable_sparse": False,
        }

    def validate(
        self,
        parameters: Parameters,
        numbers: Sequence[int],
        most_trees: int = 5000,
        rivals: Sequence[FoldFit] = (),
    ) -> list[FoldFit]:
        """A fold is given up once it has no hope of catching its rival."""

        def fit(number: int, settings: Parameters, stop: threading.Event) -> FoldFit:
            train, valid = self._datasets(number, settings, 2)
            booster = lightgbm.Booster(settings, train).add_valid(valid, "valid")
            patience = min(max(20, 2 / parameters["learning_rate"]), 200)
            best, curve, pruned = (np.inf, 0, np.empty(0)), [], False
            most = min(most_trees, parameters.get("num_iterations", most_trees))
            for trees in range(_ROUNDS_PER_CHECK, most + _ROUNDS_PER_CHECK, _ROUNDS_PER_CHECK):
                _grow(booster, _ROUNDS_PER_CHECK, stop)
                margins = self.task.margins(_validation_predictions(booster))
                if (loss := self._loss(number, margins)) < best[0] - _LEAST_GAIN:
                    best = (loss, trees, margins)
                curve.append(best[0])
                warm = trees * parameters["learning_rate"] >= _LEARNING_TO_JUDGE_BY
                pruned = bool(rivals) and warm and _hopeless(curve, rivals[number].loss)
                if pruned or trees - best[1] >= patience:
                    break
            return FoldFit(booster.model_to_string(best[1]), best[1], best[0], best[2], pruned)

        return self._on_folds(fit, parameters, numbers)

    def refit(self, parameters: Parameters, trees: int) -> list[str]:
        """Each fold's model with a number of trees that is already known."""

        def fit(number: int, settings: Parameters, stop: threading.Event) -> str:
            booster = lightgbm.Booster(settings, self._datasets(number, settings, 1)[0])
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
        settings = {**self._fixed, **parameters, "num_threads": threads}

        def run(number: int) -> Result:
            own = {"seed": settings["seed"] + number} | (self.every_other if number % 2 else {})
            return fit(number, settings | own, stop)

        try:
            return in_new_thread(lambda: in_threads(run, numbers))
        except lightgbm.basic.LightGBMError as error:
            raise InputError(f"LightGBM refuses these settings: {str(error).strip()}") from None
        finally:
            stop.set()  # after Ctrl-C, the other threads give up too

    def _datasets(self, number: int, settings: Parameters, sides: int) -> list[lightgbm.Dataset]:
        """A fold's training rows and, if `sides` is 2, its validation rows in the same bins."""
        key = (number, sides, *(settings.get(name) for name in _BINNING))
        binned = self._binned.setdefault(key, []) if number < self.kept else []
        for rows in () if binned else self.folds[number][:sides]:
            weights = None if (rows.weights == 1).all() else rows.weights / self.folds.weights.mean()
            like = binned[0] if binned else None
            labels = np.maximum(rows.y, self.task.least_label)
            binned.append(lightgbm.Dataset(rows.x, labels, like, weights, params=settings).construct())
        return binned

    def _loss(self, number: int, margins: np.ndarray) -> float:
        rows = self.folds.splits[number][1]
        y, weights = self.folds.y[rows], self.folds.weights[rows]
        if not weights.any():
            return 0.0
        if self.metric == "auc":
            return -(auc(y, margins, weights) or 0.5)
        return self.task.mean_loss(y, margins, weights)


def _hopeless(curve: list[float], goal: float) -> bool:
    """A loss that nears its floor as slowly as `trees ** -0.5` has 2.4 times its last half's fall to go."""
    return curve[-1] - goal > 2.5 * (curve[(len(curve) - 1) // 2] - curve[-1])


def _grow(booster: lightgbm.Booster, trees: int, stop: threading.Event) -> None:
    for _ in range(trees):
        if stop.is_set():
            raise KeyboardInterrupt
        booster.update()


def _validation_predictions(booster: lightgbm.Booster) -> np.ndarray:
    """LightGBM keeps these up to date, and shows them only to a metric."""
    seen = []

    def metric(predictions: np.ndarray, _: lightgbm.Dataset) -> tuple[str, float, bool]:
        seen.append(predictions.copy())
        return "", 0.0, False

    booster.eval_valid(metric)
    return seen[0]
