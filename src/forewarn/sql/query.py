"""A fitted model as SQL, from the user's tables to the scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

from forewarn.columns.dates import format_time, parse_time
from forewarn.columns.durations import DAY
from forewarn.errors import InputError
from forewarn.fitted.inputs.log import LogInputs
from forewarn.fitted.model import FittedModel
from forewarn.fitted.rule import Rule
from forewarn.scoring.predictions import Predictor
from forewarn.scoring.reasons.choosing import Reasons
from forewarn.sql.inputs.logs import LogQuery
from forewarn.sql.inputs.sources import matched_names, table_keys
from forewarn.sql.inputs.tables import table_base
from forewarn.sql.scores.result import Marks, result
from forewarn.sql.syntax.expressions import Dialect, named
from forewarn.sql.syntax.stages import Names, Stages, select


@dataclass(frozen=True)
class Query:
    statements: list[str]
    """The last gives the result. There are others only where one would be too long for the engine."""
    heading: list[str]
    columns: dict[str, str]
    """The result's columns, by the names that `score` gives them. A value is the name in the query."""


def to_sql(model: FittedModel, **options: Any) -> str:
    """The text of `build_query`'s statements."""
    return "\n;\n\n".join(build_query(model, **options).statements) + "\n"


def build_query(
    model: FittedModel,
    *,
    dialect: str,
    table: str | Mapping[str, str],
    at: str | date | None = None,
    use: str | None = None,
    features_only: bool = False,
    customers: str | None = None,
    rule: Rule | None = None,
    worth: str | None = None,
    reasons: int = 0,
    control: float | None = None,
    seed: int = 0,
    force: bool = False,
) -> Query:
    """The query that scores `table` at the cutoff `at`, which is by default the day on which it is run."""
    engine, use, inputs = Dialect(dialect), model.scorer.resolve(use), model.inputs
    worth = None if features_only else model.worth_for(worth)
    marks = Marks(rule or model.rule, _reasons(model, use, reasons), control, seed)
    if marks.rule and not features_only:
        marks.rule.check_fits(len(model.classes), worth is not None)
    given = matched_names(table, table_keys(inputs.schema) if isinstance(inputs, LogInputs) else ["table"])
    tables = {key: engine.table(name) for key, name in given.items()}
    attributes = None if customers is None else engine.table(customers)
    stages, names = (
        Stages(engine, filter(None, (*tables.values(), attributes))),
        model.scorer.base_columns(use),
    )
    heading = [
        f"forewarn: the {'features' if features_only else 'scores'} of the {use} model, for {dialect}."
    ]
    if isinstance(inputs, LogInputs):
        zone = inputs.schema.timezone
        cutoff = None if at is None else parse_time(at, zone)
        extra = marks.reasons.extra_features if marks.reasons else []
        base = LogQuery(stages, inputs, tables, cutoff, force).base(names, extra, attributes, worth)
        heading += [
            f"Outcome: {inputs.target.reading}.",
            f"Population: {inputs.target.population}.",
            f"Cutoff: {f'the start of today in {zone}' if cutoff is None else format_time(cutoff)}.",
        ]
    elif customers is not None:
        raise InputError("This model scores a table, not a log. Leave out --customers.")
    else:
        day = None if at is None else parse_time(at) // DAY
        base = table_base(stages, inputs, names, tables["table"], day, worth)
        heading.append(
            f"Outcome: {inputs.target}{f' is {model.classes[-1]}' if len(model.classes) == 2 else ''}."
        )
    if features_only:
        stage, columns = base.stage, base.identifiers | base.columns
    else:
        stage, columns = result(stages, model, use, base, marks)
    aliases = Names(engine)
    readings = {name: text for name, text in model.readings.items() if features_only and text != name}
    last = select((named(value, aliases[n], readings.get(n, "")) for n, value in columns.items()), stage)
    return Query(stages.statements(heading, last), heading, {name: aliases[name] for name in columns})


def _reasons(model: FittedModel, use: str, count: int) -> Reasons | None:
    if count and "boosted" in model.scorer.blends[use].weights:
        raise InputError(
            f"SQL gives no reasons for trees, and the {use} model has some. Add --use stepwise or "
            "--use additive, or get the reasons from `forewarn score`."
        )
    return Predictor(model, use, count).reasons
