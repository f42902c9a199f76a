"""Bayesian search for LightGBM's settings, from a strong start that only a clear gain displaces."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count
from numbers import Integral
from time import monotonic
from typing import Any

import numpy as np
from msgspec.structs import replace

from forewarn.errors import InputError, check_choice
from forewarn.findings.records import Trial
from forewarn.learners.trees.boosting import FoldBooster, FoldFit, Parameters
from forewarn.learners.trees.fold_datasets import FoldDatasets
from forewarn.progress import announce
from forewarn.tasks import Task

BOUNDS: dict[str, Any] = {
    "lambda_l1": (0.001, 10.0),
    "lambda_l2": (0.01, 100.0),
    "learning_rate": (0.02, 0.15),
    "max_bin": [31, 63, 255],
    "max_depth": (2, 12),
    "min_data_in_leaf": (5, 300),
    "min_gain_to_split": (0.0, 1.0),
    "num_leaves": (4, 96),
}
"""A tuple is a range, of integers if both ends are. A list is a set of choices."""
_SCREENING_FOLDS = 2


@dataclass(frozen=True)
class Tuning:
    start: Parameters
    bounds: Mapping[str, Any] = field(default_factory=lambda: BOUNDS)
    metric: str = "log_loss"
    random_trials: int = 4
    guided_trials: int = 8
    seconds: float | None = None
    """A time budget, which replaces `guided_trials`."""
    seed: int = 0
    every_other: Parameters = field(default_factory=dict)
    """Further settings for every other fold, which make the ensemble more varied."""


@dataclass(frozen=True)
class Tuned:
    parameters: Parameters
    fits: list[FoldFit]
    trials: list[Trial]
    interrupted: bool

    @property
    def trees(self) -> int:
        return round(float(np.mean([fit.trees for fit in self.fits])))

    @property
    def texts(self) -> list[str]:
        return [fit.text for fit in self.fits]


def starting_parameters(rows: int, columns: int, classes: int) -> Parameters:
    """Trees that each see a part of the columns. More data bears more leaves and larger steps."""
    scale, work = rows**0.5, rows * (columns + 20) * max(classes - 1, 1)
    return {
        "learning_rate": round(float(np.clip(work**0.5 / 30_000, 0.07, 0.12)), 3),
        "num_leaves": int(np.clip(scale / 4, 6, 64)),
        "max_depth": 8,
        "min_data_in_leaf": int(np.clip(scale / 10, 2, 40)),
        "min_gain_to_split": 0.0,
        "lambda_l1": 0.001,
        "lambda_l2": round(float(np.clip(scale / 35, 1, 10)), 1),
        "max_bin": 63,
        "feature_fraction": float(np.clip(3.75 / columns**0.5, 0.1, 1)),
        "bin_construct_sample_cnt": 10_000,
    }


def tune(data: FoldDatasets, task: Task, tuning: Tuning) -> Tuned:
    """Trials run on the first folds only. The best of them then meets the start on every fold."""
    check_choice("metric", tuning.metric, task.metrics)
    folds = data.folds
    began, screening = monotonic(), min(_SCREENING_FOLDS, len(folds))
    booster = FoldBooster(data, task, tuning.seed, tuning.metric, screening, tuning.every_other)
    start = booster.validate(tuning.start, range(len(folds)))
    search = _Trials(booster, tuning, start[:screening])
    interrupted = False
    try:
        # The winner still has the other folds to run, which will take about as long as the start did.
        search.run(None if tuning.seconds is None else began + tuning.seconds - (monotonic() - began))
    except KeyboardInterrupt:
        announce("Finishing with the best setting so far; press Ctrl-C again to stop at once")
        interrupted = True
    number, parameters, fits = search.best
    if number:
        fits = fits + booster.validate(parameters, range(screening, len(folds)))
    if not number or not _clearly_better(fits, start):
        number, parameters, fits = 0, tuning.start, start
    trials = [replace(trial, chosen=place == number) for place, trial in enumerate(search.trials)]
    return Tuned(parameters, fits, trials, interrupted)


def _mean_loss(fits: list[FoldFit]) -> float:
    return float(np.mean([fit.loss for fit in fits]))


def _clearly_better(challenger: list[FoldFit], start: list[FoldFit]) -> bool:
    """By more than the standard error of the folds' differences."""
    gains = np.array([old.loss - new.loss for new, old in zip(challenger, start)])
    return bool(gains.mean() > (gains.std(ddof=1) / len(gains) ** 0.5 if len(gains) > 1 else 0))


class _Trials:
    def __init__(self, booster: FoldBooster, tuning: Tuning, start: list[FoldFit]) -> None:
        self.booster, self.tuning, self.start = booster, tuning, start
        self.trials: list[Trial] = []
        self.best = (0, tuning.start, start)
        self._record(tuning.start, start, pruned=False)

    def run(self, deadline: float | None) -> None:
        tuning = self.tuning
        total = tuning.random_trials + tuning.guided_trials
        if deadline is None and not total:
            return
        study, space = _study(tuning, _mean_loss(self.start))
        for number in range(1, total + 1) if deadline is None else count(1):
            if deadline is not None and monotonic() > deadline:
                break
            announce(f"Tuning LightGBM: trial {number}" + (f" of {total}" if deadline is None else ""))
            trial = study.ask(space)
            study.tell(trial, self._try({**tuning.start, **trial.params}))

    def _try(self, parameters: Parameters) -> float:
        # A trial that is still behind after twice the start's learning is not worth finishing.
        learning = max(fit.trees for fit in self.start) * self.tuning.start["learning_rate"]
        most_trees = int(min(50 + 2 * learning / parameters["learning_rate"], 5000))
        fits = self.booster.validate(parameters, range(len(self.start)), most_trees, self.best[2])
        better = _mean_loss(fits) < _mean_loss(self.best[2])
        cut_short = any(fit.pruned or fit.trees >= most_trees for fit in fits)
        self._record(parameters, fits, pruned=cut_short and not better)
        if better:
            self.best = (len(self.trials) - 1, parameters, fits)
        return _mean_loss(fits)

    def _record(self, parameters: Parameters, fits: list[FoldFit], pruned: bool) -> None:
        tuned = {name: parameters[name] for name in self.tuning.bounds if name in parameters}
        self.trials.append(
            Trial(tuned, abs(_mean_loss(fits)), round(np.mean([fit.trees for fit in fits])), pruned)
        )


def _study(tuning: Tuning, start_loss: float) -> tuple[Any, dict[str, Any]]:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    space = {name: _distribution(name, bound) for name, bound in tuning.bounds.items()}
    sampler = optuna.samplers.TPESampler(n_startup_trials=tuning.random_trials + 1, seed=tuning.seed)
    study = optuna.create_study(sampler=sampler)
    known = {
        name: tuning.start[name] for name in space if _within(tuning.start.get(name), tuning.bounds[name])
    }
    study.add_trial(
        optuna.trial.create_trial(params=known, distributions={n: space[n] for n in known}, value=start_loss)
    )
    return study, space


def _distribution(name: str, bound: Any) -> Any:
    from optuna import distributions

    if isinstance(bound, list) and bound:
        return distributions.CategoricalDistribution(bound)
    if not isinstance(bound, tuple) or len(bound) != 2 or bound[0] > bound[1]:
        raise InputError(f"The bounds of {name} cannot be {bound!r}. Give (low, high), or a list of choices.")
    low, high = bound
    whole = isinstance(low, Integral) and isinstance(high, Integral)
    kind = distributions.IntDistribution if whole else distributions.FloatDistribution
    return kind(low, high, log=0 < 7 * low <= high)


def _within(value: Any, bound: Any) -> bool:
    return value is not None and (
        value in bound if isinstance(bound, list) else bound[0] <= value <= bound[1]
    )


def inside_bounds(start: Parameters, bounds: Mapping[str, Any]) -> Parameters:
    """The start, moved to the nearest setting that the user's bounds allow."""
    moved = dict(start)
    for name, bound in bounds.items():
        _distribution(name, bound)
        if name in start and not _within(start[name], bound):
            moved[name] = min(bound, key=lambda value: abs(value - start[name]))
    return moved
