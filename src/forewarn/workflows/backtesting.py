"""Walk forward through a log: train on what was known at one time, test on what came next, and repeat."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from msgspec.structs import asdict, replace

from forewarn.columns.dates import format_time
from forewarn.datasets.dataset import Dataset
from forewarn.errors import InputError
from forewarn.evaluation.backtest import Entry, HeldOut, assess
from forewarn.evaluation.held_out import Rows
from forewarn.evaluation.slices import measure
from forewarn.findings.figures import counted
from forewarn.findings.records import Findings, Round
from forewarn.fitted.inputs.log import LogInputs
from forewarn.fitted.rule import Rule
from forewarn.fitted.scorer import BASELINE
from forewarn.progress import announce
from forewarn.training.effort import Effort
from forewarn.training.fitting import fit
from forewarn.workflows.reporting import entries_of, subject_of

_Record = TypeVar("_Record", HeldOut, Entry)
_USUAL_ROUNDS, _FEWEST_OF_A_CLASS = 6, 5
_MODEL = "retrained"
_USUAL_RULE = Rule(share=0.1)
"""Each round's model would set its own threshold, so the rounds are compared on their top tenth."""


def walked(dataset: Dataset, effort: Effort, rounds: int | None, names: Mapping[str, str]) -> Findings:
    """By default there are six rounds, or as many as fit. The overall figures pool them."""
    if dataset.as_of is None or not isinstance(dataset.inputs, LogInputs):
        raise InputError("A backtest walks through time, so it needs a log. For a table, train with --time.")
    if effort.rule:
        effort.rule.check_fits(len(dataset.final.classes), dataset.outcomes.worth is not None)
    spans = _spans(dataset, dataset.inputs.target.horizons[-1], rounds)
    classes, found, outcomes, entries = dataset.final.classes, [], [], []
    for number, (first, last) in enumerate(spans, 1):
        announce(f"Round {number} of {len(spans)}")
        known = dataset.as_of(first, last)
        fitted = fit(known.development, effort, known.baseline)
        named = {entry.name: entry for entry in entries_of(known, fitted)}
        entries.append((named[BASELINE], replace(named[fitted.scorer.default], name=_MODEL)))
        outcomes.append(known.outcomes)
        baseline, own = (np.asarray(entry.probabilities) for entry in entries[-1])
        everyone = [(format_time(first), np.arange(len(own)))]
        (figures,) = measure(everyone, Rows(known.outcomes, len(classes)), own, None, baseline)
        found.append(Round(format_time(first), format_time(last), figures))
    rule = effort.rule or _USUAL_RULE
    held_out = replace(_joined(outcomes), amounts=not classes)
    backtest = assess(held_out, [*map(_joined, zip(*entries))], chosen=_MODEL, baseline=BASELINE, rule=rule)
    start = np.datetime64(spans[0][0], "us")
    periods = tuple(
        period
        if period.use == "dropped"
        else replace(period, use="backtest" if np.datetime64(period.cutoff) >= start else "training")
        for period in dataset.reading.periods
    )
    reading = replace(dataset.reading, periods=periods)
    return Findings("backtest", subject_of(dataset, names), reading, backtest, rule, rounds=tuple(found))


def _spans(dataset: Dataset, horizon: int, rounds: int | None) -> list[tuple[int, int]]:
    """The first and last cutoff of each round. Together they cover the later half, or more if need be."""
    cutoffs = np.array(dataset.cutoffs)
    later = cutoffs[cutoffs >= cutoffs[0] + horizon].tolist()
    usable = later[next((n for n, cutoff in enumerate(later) if _can_learn(dataset, cutoff)), len(later)) :]
    if rounds is not None and rounds < 1:
        raise InputError(f"--rounds cannot be {rounds}. Give 1 or more.")
    if len(usable) < (rounds or 1):
        raise InputError(
            f"The log has room for {counted(len(usable), 'round')}, not {rounds or 1}: each needs its own "
            "cutoff, with enough known outcomes before it. Give fewer --rounds, or a shorter --horizon."
        )
    rounds = rounds or min(_USUAL_ROUNDS, len(usable))
    each = max(1, min(len(usable), len(cutoffs) // 2) // rounds)
    return [(span[0], span[-1]) for span in np.reshape(usable[-rounds * each :], (rounds, each)).tolist()]


def _can_learn(dataset: Dataset, cutoff: int) -> bool:
    labels = dataset.as_of(cutoff, cutoff).development.labels if dataset.as_of else np.empty(0)
    others = (labels == 0).sum() if dataset.final.classes else len(labels)
    return bool(min((labels > 0).sum(), others) >= _FEWEST_OF_A_CLASS)


def _joined(records: Sequence[_Record]) -> _Record:
    """One record with the rows of all. What is not a column is taken from the last."""

    def join(values: list[Any]) -> Any:
        if isinstance(values[0], dict):
            return {key: join([each[key] for each in values]) for key in values[0]}
        return np.concatenate(values) if isinstance(values[0], np.ndarray) else values[-1]

    fields = [asdict(record) for record in records]
    return replace(records[-1], **join(fields))
