"""Which features and which kinds of derived column earn their place, judged by quick boosted stumps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from forewarn.defaults import DEFAULTS
from forewarn.findings.records import DerivedTrial
from forewarn.learners.stumps.boosting import boost_stumps, validate_stumps
from forewarn.progress import announce
from forewarn.training.design import Design
from forewarn.training.members.additive import stump_settings
from forewarn.training.proposals import CODES, COUNTS, indicators, proposals


def screen(design: Design, baseline: Sequence[str]) -> list[DerivedTrial]:
    """Shortlist a log's features. Then add each kind of derived column in turn, and keep those that help."""
    design.add(indicators(design.examples))
    if design.examples.on_log and len(design.names) > DEFAULTS.shortlist_columns and not design.thorough:
        design.remove(_ranked(design, baseline)[DEFAULTS.shortlist_columns :])
    kinds = proposals(design.examples)
    if len(design.examples.classes) > 2:
        design.add(kinds.get(CODES, []) + kinds.get("value counts", []))
        return []
    trials, before = [], _row_losses(design) if kinds else np.empty(0)
    for kind, columns in kinds.items():
        announce(f"Trying {kind}")
        design.add(columns)
        after = _row_losses(design)
        gains = before - after
        noise = gains.std() / len(gains) ** 0.5
        # Codes are how a category's rarer levels reach a model at all, and a few counts cost nothing and
        # may help deeper trees more than stumps. So these stay unless they do harm.
        harmless = kind == CODES or (kind in COUNTS and 5 * len(columns) <= len(design.names))
        kept = bool(gains.mean() > (-noise if harmless else noise) or len(design.names) == len(columns))
        trials.append(DerivedTrial(kind, len(columns), float(after.mean()), float(before.mean()), kept))
        if kept:
            before = after
        else:
            design.remove(column.name for column in columns)
    return trials


def _ranked(design: Design, baseline: Sequence[str]) -> list[str]:
    """The baseline's columns, those that quick stumps use most, and then the rest in their given order."""
    names = design.names
    settings = replace(
        stump_settings(design),
        trees=DEFAULTS.shortlist_trees,
        shrinkage=DEFAULTS.shortlist_shrinkage,
        bins=32,
        rescan_every=5,
    )
    influence = boost_stumps(design.folds(names, quick=True).whole(), settings).influence()
    influence[[name in baseline for name in names]] = np.inf
    return [names[place] for place in np.argsort(-influence, kind="stable")]


def _row_losses(design: Design) -> np.ndarray:
    folds, usual = design.folds(design.names or [np.zeros(len(design.y))], quick=True), stump_settings(design)
    shrinkage = min(4 * usual.shrinkage, DEFAULTS.trial_shrinkage)
    margins = validate_stumps(
        folds, replace(usual, shrinkage=shrinkage, patience=DEFAULTS.trial_patience)
    ).margins
    seen = ~np.isnan(margins)
    weights = folds.weights[seen] / folds.weights[seen].mean()
    return np.asarray(weights * design.task.losses(folds.y[seen], margins[seen]))
