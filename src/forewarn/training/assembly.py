"""Put fitted members, their blends and the baseline together as a scorer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from msgspec import structs

from forewarn.fitted.predictors import Additive, Blend
from forewarn.fitted.scorer import BASELINE, OFFSET, Scorer
from forewarn.fitted.trees import Trees
from forewarn.tasks import OneMargin
from forewarn.training.amounts import offset_of, totalled
from forewarn.training.design import Design
from forewarn.training.members.member import Predictor
from forewarn.training.terms import ridge_on


def assembled(
    design: Design,
    members: Mapping[str, Predictor],
    baseline: Sequence[str],
    blends: dict[str, Blend],
    default: str,
) -> Scorer:
    """`blends` mix the members alone. An amount's gain the offset, and are scaled to the right total."""
    predictors, used = dict(members), {name for member in members.values() for name in member.columns}
    if design.offset:
        predictors[OFFSET] = design.offset
        blends = {use: Blend(blend.weights | {OFFSET: 1.0}, blend.intercept) for use, blend in blends.items()}
    if isinstance(design.task, OneMargin):
        predictors[BASELINE] = _baseline(design, baseline)
        blends = {BASELINE: Blend({BASELINE: 1.0})} | blends
    if design.offset:
        columns = design.given.base | {name: design.column(name) for name in used}
        margins = {name: predictor.log_odds(columns, len(design.y)) for name, predictor in predictors.items()}
        blends = {use: totalled(blend, margins, design.given) for use, blend in blends.items()}
    derived = [column for name, column in design.derived.items() if name in used]
    additives = {name: one for name, one in predictors.items() if isinstance(one, Additive)}
    trees = next((one for one in predictors.values() if isinstance(one, Trees)), None)
    return Scorer(tuple(derived), design.tallies(derived), additives, trees, blends, default)


def _baseline(design: Design, names: Sequence[str]) -> Additive:
    """The baseline does without an amount's prior estimate, so that the backtest shows what that adds."""
    scale = offset_of(replace(design.given, offset=None))
    if scale is None:
        return ridge_on(design, names)
    ridge = ridge_on(Design(design.given, 2, design.seed, scale), names)
    return structs.replace(ridge, intercept=ridge.intercept + scale.intercept)
