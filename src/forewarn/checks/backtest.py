"""A backtest that is too good to be true."""

from collections import defaultdict

import numpy as np

from forewarn.checks.answers import Answers, leak_error
from forewarn.checks.leaks import as_classes, balanced_rows, lone_aucs
from forewarn.errors import InputError
from forewarn.evaluation.metrics import auc
from forewarn.fitted.scorer import BASELINE, Scorer
from forewarn.training.examples import Examples

_NEAR_PERFECT, _NEAR_PERFECT_AMONG_SEVERAL = 0.985, 0.995
_FEWEST_OF_A_CLASS = 10
_BEYOND_THE_BASELINE = 4
"""How many times fewer pairs than the baseline a model of a log must misorder to be doubted."""


def check_backtest(held_out: Examples, scorer: Scorer, answers: Answers, kind: str = "") -> None:
    """Stop if the held-out rows are ranked almost perfectly, and name the input that is responsible.

    `kind` is that of the outcome. Events may honestly settle churn, since a last one can end all activity.
    """
    examples = as_classes(held_out)
    if answers.force or (np.bincount(examples.labels) >= _FEWEST_OF_A_CLASS).sum() < 2:
        return
    examples = examples.only(scorer.base_columns(*scorer.blends))[balanced_rows(examples.labels)]
    area = _auc(examples, examples.base, scorer, scorer.default)
    if area < (_NEAR_PERFECT if len(examples.classes) == 2 else _NEAR_PERFECT_AMONG_SEVERAL):
        return
    # Where customers are either regular or long gone, their silence alone is an honest and certain sign.
    if examples.on_log and 1 - _auc(examples, examples.base, scorer, BASELINE) <= _BEYOND_THE_BASELINE * max(
        1 - area, 1 - _NEAR_PERFECT_AMONG_SEVERAL
    ):
        return
    name = _responsible(examples, scorer, answers)
    evidence = f"is the main reason why the backtest is close to perfect (AUC {area:.3f})"
    if name in answers.sources.values():
        if not answers.keeps(name):
            raise leak_error({name: evidence})
    elif kind != "churn":
        raise InputError(
            f"Likely leak: {examples.readings[name]!r} ({name}) {evidence}. If those events are recorded "
            "once the outcome is decided, predict them instead with --predict exit:NAME, or leave them out "
            "with --where. If they are truly known beforehand, use --force."
        )


def _auc(examples: Examples, base: dict[str, np.ndarray], scorer: Scorer, use: str) -> float:
    """Of several classes, the mean over those that are common enough to judge."""
    margins = scorer.log_odds(scorer.complete(base, use), len(examples), use)[use]
    if margins.ndim == 1:
        return auc(examples.labels, margins) or 0.5
    chances, counts = examples.task.predictions(margins), np.bincount(examples.labels)
    common = np.flatnonzero(counts >= _FEWEST_OF_A_CLASS)
    return float(np.mean([auc((examples.labels == k).astype(int), chances[:, k]) or 0.5 for k in common]))


def _responsible(examples: Examples, scorer: Scorer, answers: Answers) -> str:
    """The source column or feature whose shuffling costs most.

    Where each has a stand-in, it is the one that ranks the outcome best alone.
    """
    members, order = defaultdict(list), np.random.default_rng(0).permutation(len(examples))
    for name in scorer.base_columns(scorer.default):
        members[answers.sources.get(name, name)].append(name)
    areas = {
        source: _auc(
            examples, examples.base | {n: examples.base[n][order] for n in names}, scorer, scorer.default
        )
        for source, names in members.items()
    }
    if min(areas.values()) < _NEAR_PERFECT:
        return min(areas, key=areas.__getitem__)
    alone = lone_aucs(examples, scorer.base_columns(scorer.default))
    best = max(alone, key=alone.__getitem__)
    return answers.sources.get(best, best)
