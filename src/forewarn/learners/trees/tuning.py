"""Bayesian search for LightGBM's settings, from a strong start that only a clear gain displaces."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count
from time import monotonic
from typing import Any

import numpy as np
from msgspec.structs import replace

from forewarn.errors import check_choice
from forewarn.findings.records import Trial
from forewarn.learners.trees.boosting import FoldBooster, FoldFit
from forewarn.learners.trees.settings import BOUNDS, Parameters, distribution, within
from forewarn.progress import announce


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
    interruptible: bool = False
    """Whether Ctrl-C during the trials ends only them, and keeps the best so far."""


@dataclass(frozen=True)
class Tuned:
    parameters: Parameters
    fits: list[FoldFit]
    trials: list[Trial]
    interrupted: bool

    @property
    def trees(self) -> int:
        return round(float(np.mean([fit.trees for fit in self.fits])))


def tune(booster: FoldBooster, tuning: Tuning) -> Tuned:
    """Trials run on the first folds only. The best of them then meets the start on every fold."""
    check_choice("metric", tuning.metric, booster.task.metrics)
    folds = booster.folds
    began, screening = monotonic(), min(booster.kept, len(folds))
    start = booster.validate(tuning.start, range(len(folds)))
    trials = _Trials(booster, tuning, start[:screening])
    interrupted = False
    try:
        # The winner still has the other folds to run, which will take about as long as the start did.
        trials.run(None if tuning.seconds is None else began + tuning.seconds - (monotonic() - began))
    except KeyboardInterrupt:
        if not tuning.interruptible:
            raise
        announce("Finishing with the best setting so far; press Ctrl-C again to stop at once")
        interrupted = True
    number, parameters, fits = trials.best
    if number:
        fits = fits + booster.validate(parameters, range(screening, len(folds)))
    if not number or not _clearly_better(fits, start):
        number, parameters, fits = 0, tuning.start, start
    records = [replace(trial, chosen=place == number) for place, trial in enumerate(trials.records)]
    return Tuned(parameters, fits, records, interrupted)


def _mean_loss(fits: list[FoldFit]) -> float:
    return float(np.mean([fit.loss for fit in fits]))


def _clearly_better(challenger: list[FoldFit], start: list[FoldFit]) -> bool:
    """By more than the standard error of the folds' differences."""
    gains = np.array([old.loss - new.loss for new, old in zip(challenger, start)])
    return bool(gains.mean() > (gains.std(ddof=1) / len(gains) ** 0.5 if len(gains) > 1 else 0))


class _Trials:
    def __init__(self, booster: FoldBooster, tuning: Tuning, start: list[FoldFit]) -> None:
        self.booster, self.tuning, self.start = booster, tuning, start
        self.records: list[Trial] = []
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
            self.best = (len(self.records) - 1, parameters, fits)
        return _mean_loss(fits)

    def _record(self, parameters: Parameters, fits: list[FoldFit], pruned: bool) -> None:
        tuned = {name: parameters[name] for name in self.tuning.bounds if name in parameters}
        self.records.append(
            Trial(tuned, abs(_mean_loss(fits)), round(np.mean([fit.trees for fit in fits])), pruned)
        )


def _study(tuning: Tuning, start_loss: float) -> tuple[Any, dict[str, Any]]:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    space = {name: distribution(name, bound) for name, bound in tuning.bounds.items()}
    sampler = optuna.samplers.TPESampler(n_startup_trials=tuning.random_trials + 1, seed=tuning.seed)
    study = optuna.create_study(sampler=sampler)
    known = {
        name: tuning.start[name] for name in space if within(tuning.start.get(name), tuning.bounds[name])
    }
    study.add_trial(
        optuna.trial.create_trial(params=known, distributions={n: space[n] for n in known}, value=start_loss)
    )
    return study, space
