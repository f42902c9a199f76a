"""A fitted model as one query, from the user's tables to a probability."""

from collections.abc import Mapping, Sequence
from datetime import date

from sqlglot import exp

from forewarn.columns.dates import format_time, parse_time
from forewarn.errors import InputError
from forewarn.fitted.log_inputs import LogInputs
from forewarn.fitted.model import FittedModel
from forewarn.fitted.predictors import Term
from forewarn.fitted.scorer import BASELINE
from forewarn.scoring.reasons import levels_of
from forewarn.sql.codes import Codes
from forewarn.sql.effects import effect, probability, total
from forewarn.sql.expressions import Dialect, Sql, column, named
from forewarn.sql.logs import LogQuery
from forewarn.sql.stages import Base, Names, Stages, select
from forewarn.sql.tables import table_base


def to_sql(
    model: FittedModel,
    *,
    dialect: str,
    table: str,
    at: str | date | None = None,
    use: str | None = None,
    features_only: bool = False,
    customers: str | None = None,
) -> str:
    """The query that scores `table` at the cutoff `at`, which is by default the day on which it is run."""
    engine, use, inputs = Dialect(dialect), model.scorer.resolve(use), model.inputs
    if not features_only:
        _check_exportable(model, use)
    source, attributes = engine.table(table), None if customers is None else engine.table(customers)
    stages, names = Stages(engine, filter(None, (source, attributes))), model.scorer.base_columns(use)
    heading = [
        f"forewarn: the {'features' if features_only else 'scores'} of the {use} model, for {dialect}."
    ]
    if isinstance(inputs, LogInputs):
        zone = inputs.schema.timezone
        cutoff = None if at is None else parse_time(at, zone)
        base = LogQuery(stages, inputs, cutoff).base(names, source, attributes)
        heading += [
            f"Outcome: {inputs.target.reading}.",
            f"Population: {inputs.target.population}.",
            f"Cutoff: {f'the start of today in {zone}' if cutoff is None else format_time(cutoff)}.",
        ]
    elif at is not None or customers is not None:
        raise InputError("This model scores a table, not a log. Leave out --at and --customers.")
    else:
        base = table_base(stages, inputs, names, source)
        heading.append(f"Outcome: {inputs.target} is {model.classes[-1]}.")
    return stages.text(
        heading, _features(stages, model, base) if features_only else _scores(stages, model, use, base)
    )


def _exportable(model: FittedModel) -> list[str]:
    scorer = model.scorer
    return [
        use
        for use, blend in scorer.blends.items()
        if list(blend.weights) == [use] and use in scorer.additives
    ]


def _check_exportable(model: FittedModel, use: str) -> None:
    if use in (exportable := _exportable(model)):
        return
    *others, last = model.scorer.blends[use].weights
    kind = f"a blend of {', '.join(others)} and {last}" if others else last
    results = (model.findings.get("backtest") or {}).get("models", ())
    aucs = {result["name"]: f" (backtest AUC {result['auc']:.3f})" for result in results if result["auc"]}
    offers = [f"--use {name}{aucs.get(name, '')}" for name in exportable if name != BASELINE]
    remedy = f"Choose {' or '.join(offers)}" if offers else "Train with --model stepwise or --model additive"
    if len(model.classes) > 2:
        remedy = "Score its classes with `forewarn score`"
    raise InputError(
        f"{'The default' if use == model.scorer.default else 'That'} model is {kind}{aucs.get(use, '')}, "
        f"which cannot be written as SQL. {remedy}, or export its inputs with --features-only."
    )


def _features(stages: Stages, model: FittedModel, base: Base) -> exp.Select:
    passed = {name: value for name, value in base.identifiers.items() if name not in base.columns}
    return select(_listed(passed | base.columns, Names(stages.dialect), model.readings), base.stage)


def _scores(stages: Stages, model: FittedModel, use: str, base: Base) -> exp.Select:
    dialect, scorer = stages.dialect, model.scorer
    additive, blend = scorer.additives[use], scorer.blends[use]
    names = Names(dialect, ["probability", "log_odds"])
    passed = [named(value, names.fresh(name)) for name, value in base.identifiers.items()]

    def add(name: str, comment: str, columns: Sequence[Sql], stage: str) -> str:
        kept = [column(item.alias_or_name) for item in passed]
        return stages.add(name, comment, select([*kept, *columns] or [dialect.fill("1 AS one")], stage))

    features = [*passed, *_listed(base.columns, names, model.readings)] or [dialect.fill("1 AS one")]
    stage = stages.add("features", "What the model reads", select(features, base.stage))
    derived = [one for one in scorer.derived if one.name in additive.columns]
    readings = model.readings | {one.name: one.reading for one in derived}
    if derived:
        codes = Codes(stages, names, levels_of(model.inputs, base.columns))
        values = {name: column(names[name]) for name in additive.columns if name in base.columns}
        values |= codes.values(derived, scorer.tallies)
        stage = stages.joined(stage, "looked_up", "Null for a value that training did not see", codes.lookups)
        stage = add("inputs", "Categories as numbers", _listed(values, names, readings), stage)
    effects = [
        named(
            effect(dialect, part, column(names[part.column])),
            names.fresh(f"{part.column} effect"),
            readings.get(part.column, "") + " is missing" * (isinstance(part, Term) and not part.transform),
        )
        for part in additive.parts
    ]
    stage = add("effects", "What each input adds to the log-odds", effects, stage)
    log_odds = total([dialect.value(additive.intercept), *(column(item.alias) for item in effects)])
    if (blend.weights[use], blend.intercept) != (1, 0):
        log_odds = dialect.fill(
            "shift + slope * x", log_odds, shift=blend.intercept, slope=blend.weights[use]
        )
    stage = add("log_odds", "", [named(log_odds, "log_odds")], stage)
    score = named(probability(dialect, column("log_odds")), "probability")
    return select([*(column(item.alias_or_name) for item in passed), score], stage)


def _listed(values: Mapping[str, Sql], names: Names, readings: Mapping[str, str]) -> list[Sql]:
    comments = {name: reading for name, reading in readings.items() if reading != name}
    return [named(value, names[name], comments.get(name, "")) for name, value in values.items()]
