"""From base columns to what a model adds up: log-odds, or the logarithm of an amount."""

from collections import defaultdict
from dataclasses import dataclass

from forewarn.fitted.model import FittedModel
from forewarn.fitted.predictors import Additive
from forewarn.fitted.row_summaries import STATISTICS
from forewarn.scoring.reasons.wording import levels_of
from forewarn.sql.scores.codes import Codes
from forewarn.sql.scores.effects import effect
from forewarn.sql.scores.row_statistics import row_statistics
from forewarn.sql.scores.trees import tree_sums
from forewarn.sql.syntax.chain import Chain
from forewarn.sql.syntax.expressions import Sql, total


@dataclass(frozen=True)
class Margins:
    """Expressions over the chain's latest stage."""

    values: list[Sql]
    """One for each class if there are more than two, and otherwise just one."""
    effects: dict[str, Sql]
    """What each column adds, leaving out what it adds through trees."""
    inputs: dict[str, Sql]
    """The values of those columns. The stage has them only if the chain `keeps_all`."""


def margins(chain: Chain, model: FittedModel, use: str, base: dict[str, Sql]) -> Margins:
    dialect, blend, members = chain.dialect, model.scorer.blends[use], model.scorer.predictors([use])
    inputs = _inputs(chain, model, use, base)

    def weighted(member: str, value: Sql) -> Sql:
        weight = blend.weights[member]
        return value if weight == 1 else dialect.fill("share * x", value, share=weight)

    intercept, parts = blend.intercept, defaultdict(list)
    for member, additive in members.items():
        if isinstance(additive, Additive):
            intercept += blend.weights[member] * additive.intercept
            for part in additive.parts:
                parts[part.column].append(weighted(member, effect(dialect, part, inputs[part.column])))
    trees = model.scorer.trees if "boosted" in members else None
    short = {
        chain.names.fresh(f"x{n}"): inputs[name] for n, name in enumerate(trees.columns if trees else (), 1)
    }
    values = {f"{name} effect": total(terms) for name, terms in parts.items()}
    comment = "What each input adds to the score" + ", and the trees' inputs under short names" * bool(short)
    columns = chain.replace("effects", comment, values, as_named=short)
    effects = dict(zip(parts, columns.values()))
    shared = [dialect.value(float(intercept)), *effects.values()]
    if trees is None:
        return Margins([total(shared)], effects, inputs)
    sums = tree_sums(chain, trees, list(short))
    return Margins([total([*shared, weighted("boosted", total(terms))]) for terms in sums], effects, inputs)


def _inputs(chain: Chain, model: FittedModel, use: str, base: dict[str, Sql]) -> dict[str, Sql]:
    """The columns that the predictors read, with categories as numbers."""
    scorer, needed = model.scorer, model.scorer.columns(use)
    derived = [one for one in scorer.derived if one.name in needed]
    if not derived:
        return base
    values = {name: base[name] for name in needed if name in base}
    blocks = defaultdict(list)
    for one in derived:
        if one.kind in STATISTICS:
            blocks[one.sources].append(one)
    for sources, wanted in blocks.items():
        found = row_statistics(chain, [base[name] for name in sources], [one.kind for one in wanted])
        values |= {one.name: found[one.kind] for one in wanted}
    codes = Codes(chain.stages, chain.names, levels_of(model.inputs, base))
    values |= codes.values([one for one in derived if one.kind not in STATISTICS], scorer.tallies)
    chain.join("looked_up", "Null for a value that training did not see", codes.lookups)
    readings = model.readings | {one.name: one.reading for one in derived}
    return chain.replace("inputs", "What the model reads, all as numbers", values, readings)
