"""The keywords, in groups that commands share. Each is also an option and a project file's key."""

from collections.abc import Iterable
from functools import partial
from typing import Annotated, Literal, TypedDict

from forewarn.spec.types import About, Length, Moment, Moments, Names, Pairs, PathName, Share, Table, Tables

_log, _table = partial(About, "What to predict from a log"), partial(About, "What to predict from a table")
_columns, _reading = partial(About, "Columns"), partial(About, "Reading")
_snapshots, _models = partial(About, "Snapshots"), partial(About, "Models")
_flags, _lists = partial(About, "Whom to flag"), partial(About, "The list")
_options = partial(About, "Options")

SizeRule = Literal["cv", "all", "elbow", "peak", "aic", "bic", "press"]


class Project(TypedDict, total=False):
    config: Annotated[
        PathName | None, _options("FILE", "A TOML project file of these options. Those given here win.")
    ]


class Files(TypedDict, total=False):
    separator: Annotated[str | None, _reading("MARK", "The mark between fields, such as ';' or tab.")]
    encoding: Annotated[str | None, _reading("NAME", "The text's encoding, such as cp1252.")]
    decimal: Annotated[str | None, _reading("MARK", "The decimal mark: '.' or ','.")]
    date_format: Annotated[
        str | None, _reading("FORMAT", "'day first', 'month first', or a format such as %d.%m.%Y.")
    ]
    sheet: Annotated[str | None, _reading("NAME", "The workbook's sheet.")]
    query: Annotated[str | None, _reading("SQL", "The table or query, when the input is a database URL.")]


class Filter(TypedDict, total=False):
    where: Annotated[
        str | None, _reading("SQL", "Use only the rows that meet this condition. The model keeps it.")
    ]


class Keys(TypedDict, total=False):
    customer: Annotated[str | None, _columns("COLUMN", "The customer. Default: found by its name.")]
    time: Annotated[
        str | None, _columns("COLUMN", "The event's time. On a table, the latest rows are held out by it.")
    ]


class LogReading(Files, Filter, Keys, total=False):
    event: Annotated[str | None, _columns("COLUMN", "The event's type. Default: found by its name.")]
    timezone: Annotated[str | None, _reading("ZONE", "The clock for times that have a zone. Default: UTC.")]
    until: Annotated[Moment | None, _reading("TIME", "When the log ends. Later events are left out.")]
    memory: Annotated[
        str | int | None, _reading("SIZE", "Work in parts to stay near this much memory. Default: 4GB.")
    ]


class Drop(TypedDict, total=False):
    drop: Annotated[Names | None, _columns("COLUMN", "Leave a column out.", True)]


class LogColumns(Drop, total=False):
    value: Annotated[
        Names | None, _columns("COLUMN", "A number to sum and average. Default: every numeric column.", True)
    ]
    order: Annotated[str | None, _columns("COLUMN", "The order that an invoice line belongs to.")]


class Roles(TypedDict, total=False):
    keep: Annotated[Names | None, _columns("COLUMN", "Use a column although it looks like a leak.", True)]
    roles: Annotated[
        Pairs | None,
        _columns("COLUMN=ROLE", "number, category, 'integer code', date, identifier or constant.", True),
    ]
    as_of: Annotated[
        Moment | None,
        _columns(
            "COLUMN|DATE",
            "On a log, the column that dates each row of the customer table. On a table, its export's date.",
        ),
    ]


class Positive(TypedDict, total=False):
    positive: Annotated[
        str | float | bool | None, _table("VALUE", "The class to predict, if it is not the affirmative one.")
    ]


class GivenLabels(Positive, total=False):
    labels: Annotated[Table | None, _log("FILE", "Your own rows of customer, cutoff and label.")]


class LogOutcome(TypedDict, total=False):
    predict: Annotated[str | None, _log("OUTCOME", "churn, cancel, exit:NAME, event:NAME or total:COLUMN.")]
    horizon: Annotated[
        Length | Iterable[Length] | None,
        _log(
            "TIME",
            "How far ahead to predict, such as 36h, 30d or 4w. Give several for a figure at each.",
            True,
        ),
    ]
    active: Annotated[
        Length | None,
        _log("TIME", "Include customers active this recently, or 'all'. Default: three horizons."),
    ]
    activity: Annotated[
        Names | None, _log("TYPE", "An event type that counts as activity. Default: all.", True)
    ]
    lead: Annotated[Length | None, _log("TIME", "Predict only what is at least this far off.")]


class TableOutcome(Positive, total=False):
    target: Annotated[str | None, _table("COLUMN", "The column to predict.")]
    target_type: Annotated[
        Literal["classes", "amount"] | None,
        _table("KIND", "classes or amount. Default: judged from the target's values."),
    ]
    test: Annotated[Table | None, _table("FILE", "Judge on these rows. Default: on a fifth of the table.")]
    group: Annotated[
        str | None, _table("COLUMN", "Keep rows that share this value on one side of every split.")
    ]
    weight: Annotated[str | None, _table("COLUMN", "Each row's weight.")]
    time_to_event: Annotated[
        str | None, _table("COLUMN", "Days to the outcome, for the report. It is never a feature.")
    ]


class Cutoffs(TypedDict, total=False):
    cutoffs: Annotated[
        Moments | None, _snapshots("TIME", "A time to take snapshots at. Default: spread over the log.", True)
    ]


class Windows(TypedDict, total=False):
    windows: Annotated[
        str | Iterable[Length] | None,
        _snapshots("EDGES", "Window edges in days or with units, such as 0,7,14."),
    ]
    measures: Annotated[Names | None, _snapshots("NAMES", "The measures to compute, such as count,sum.")]


class Customers(TypedDict, total=False):
    customers: Annotated[Table | None, _snapshots("FILE", "A table of the customers' attributes.")]


class At(TypedDict, total=False):
    at: Annotated[
        Moments | None,
        _options("TIME", "The cutoff, or a table's export date. Default: the end of the input.", True),
    ]


class Seed(TypedDict, total=False):
    seed: Annotated[int | None, _options("N", "The same seed gives the same result. Default: 0.")]


class Force(TypedDict, total=False):
    force: Annotated[bool | None, _options("", "Go on although the input as a whole looks broken.")]


class Use(TypedDict, total=False):
    use: Annotated[
        str | None, _options("KIND", "stepwise, additive or boosted, in place of the file's default model.")
    ]


class StepwiseSearch(TypedDict, total=False):
    size: Annotated[
        int | SizeRule | None,
        _models("RULE", "Stepwise features to keep: a number, cv, all, elbow, peak, aic, bic or press."),
    ]
    max_features: Annotated[
        int | None, _models("N", "The most stepwise features. Default: 12 on a log, 30 on a table.")
    ]
    method: Annotated[
        Literal["shortlist", "exact", "offset"] | None,
        _models("NAME", "The stepwise search: shortlist (the default), exact or offset."),
    ]


class Tuning(TypedDict, total=False):
    trials: Annotated[
        int | None,
        _models("N", "LightGBM settings to try. Default: none in a blend, else by the data's size."),
    ]
    metric: Annotated[
        Literal["log_loss", "auc"] | None,
        _models("NAME", "What tuning aims at: log_loss (the default) or auc."),
    ]


class Models(StepwiseSearch, Tuning, Seed, total=False):
    model: Annotated[
        Literal["auto", "stepwise", "additive", "boosted"] | None,
        _models("KIND", "auto (the default), stepwise, additive or boosted."),
    ]
    budget: Annotated[str | float | None, _models("TIME", "Tune for about this long, such as 60s or 5m.")]
    compare: Annotated[bool | None, _models("", "Also fit the slower models of the report's comparison.")]
    folds: Annotated[int | None, _models("K", "The number of validation folds.")]


class Flagging(TypedDict, total=False):
    threshold: Annotated[
        Share | None, _flags("P", "Flag those with at least this probability, or expected amount.")
    ]
    top: Annotated[int | str | None, _flags("N|N%", "Flag the highest N, or N percent.")]
    save_rate: Annotated[
        Share | None,
        _flags("SHARE", "Flag those with an expected profit, if this share of contacts succeed."),
    ]
    gain: Annotated[float | None, _flags("AMOUNT", "What a successful contact gains. Default: the worth.")]
    cost: Annotated[float | None, _flags("AMOUNT", "What a contact costs.")]
    annoyance: Annotated[float | None, _flags("AMOUNT", "The harm of a needless contact.")]


class Worth(TypedDict, total=False):
    worth: Annotated[
        str | None, _flags("COLUMN", "What each customer is worth. Default: the subscription's amount.")
    ]


class Marks(Seed, total=False):
    reasons: Annotated[int | None, _lists("N", "Give each customer's N main reasons.")]
    control: Annotated[Share | None, _lists("SHARE", "Mark a seeded group, such as 10%, to leave alone.")]


class Lists(Marks, total=False):
    carry: Annotated[Names | None, _lists("COLUMN", "Pass a column through to the scores.", True)]
    exclude: Annotated[
        Table | None, _lists("FILE", "Leave out these customers. Of scores, just the flagged.")
    ]
    flagged_only: Annotated[bool | None, _lists("", "Give only those who are flagged.")]
    per: Annotated[str | None, _lists("COLUMN", "Apply --top within each value, such as each owner.")]
    cool_down: Annotated[Length | None, _lists("TIME", "Flag nobody again within this time, such as 30d.")]
    earlier: Annotated[Tables | None, _lists("FILE", "The earlier scores that the cool-down reads.", True)]


class Rows(TypedDict, total=False):
    rows: Annotated[
        Table | None, _lists("FILE", "Score just these customers, or these customers and cutoffs.")
    ]


class Wording(TypedDict, total=False):
    names: Annotated[
        Pairs | None, _options("NAME=WORDS", "Your own words for an event or a column, in reports.", True)
    ]


class Segments(TypedDict, total=False):
    by: Annotated[str | None, _options("COLUMN", "Also give the figures for each value of this column.")]


class Output(TypedDict, total=False):
    out: Annotated[PathName | None, _options("FILE", "The file to write: .csv or .parquet.")]


class Page(TypedDict, total=False):
    out: Annotated[PathName | None, _options("FILE", "The HTML report to write.")]
