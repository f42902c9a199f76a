"""The keywords that each command takes."""

from functools import partial
from typing import Annotated

from forewarn.spec import campaigns
from forewarn.spec import groups as g
from forewarn.spec.types import About, Moment, Names, PathName, Table, Trained

_options, _codes, _query = partial(About, "Options"), partial(About, "Codes"), partial(About, "The query")


class LogDataset(
    g.LogOutcome,
    g.GivenLabels,
    g.LogReading,
    g.LogColumns,
    g.Customers,
    g.Cutoffs,
    g.Windows,
    g.Roles,
    g.Force,
):
    """What makes a dataset of a log."""


class TableDataset(g.TableOutcome, g.Files, g.Filter, g.Keys, g.Drop, g.Roles, g.Force):
    """What makes a dataset of a table."""


class Fitting(g.Models, g.Flagging, g.Worth, g.Wording, g.Project):
    """What training takes, whatever the input."""


class Train(LogDataset, TableDataset, Fitting, total=False):
    out: Annotated[PathName | None, _options("FILE", "Save the model here, and its report beside it.")]


class Backtest(LogDataset, Fitting, g.Page, total=False):
    rounds: Annotated[int | None, _options("N", "How many times to train afresh. Default: 6.")]


class LogInput(g.LogReading, g.Customers, g.Rows):
    """How a saved model's log is read."""


class TableInput(g.Files, g.Filter, g.Rows):
    """How a saved model's table is read."""


class TrainingInput(g.LogReading, g.Customers, g.GivenLabels):
    """How the data that a model was trained on is read again."""


class Scoring(g.Use, g.Flagging, g.Worth, g.Lists, g.Force, g.Output, g.Project):
    """What scoring takes, whatever the input."""


class ScoreKeywords(LogInput, Scoring):
    """All but `at`, which may also be given by position."""


class Score(ScoreKeywords, g.At):
    pass


class Evaluating(g.At, g.Use, g.Segments, g.Flagging, g.Worth, g.Force, g.Page, g.Project, total=False):
    """What evaluation takes, whatever the input."""

    against: Annotated[
        PathName | Trained | None, _options("FILE", "Compare with another model, on the same customers.")
    ]


class Evaluate(g.LogReading, g.Customers, g.GivenLabels, g.Cutoffs, Evaluating):
    pass


class FeatureKeywords(
    g.LogOutcome, g.GivenLabels, g.LogReading, g.LogColumns, g.Customers, g.Roles, g.Output, g.Project
):
    """All but those that may also be given by position."""


class Features(FeatureKeywords, g.At, g.Windows):
    pass


class EncodeKeywords(g.Files, g.Drop, g.Positive, g.Seed, g.Output, g.Project, total=False):
    columns: Annotated[
        Names | None, _codes("COLUMN", "A column to code. Default: every number and category.", True)
    ]
    smooth: Annotated[
        float | str | None, _codes("ROWS", "The prior's weight; 0 gives plain fractions. Default: estimated.")
    ]
    folds: Annotated[int | None, _codes("K", "Folds for the training rows' codes. Default: 5.")]
    group: Annotated[str | None, _codes("COLUMN", "Keep rows that share this value in one fold.")]
    counts: Annotated[bool | None, _codes("", "Add NAME_n, the number of other rows with the value.")]
    decimals: Annotated[int | None, _codes("N", "Round numbers first.")]
    bins: Annotated[int | None, _codes("N", "Cut numbers into quantiles first.")]
    row_stats: Annotated[
        str | None, _codes("PATTERN", "Summarise each row over these columns, such as 'var_*'.")
    ]
    test: Annotated[Table | None, _codes("FILE", "Apply the same codes to this table.")]
    test_out: Annotated[
        PathName | None, _codes("FILE", "Where that goes. Default: beside the output, ending in _test.")
    ]


class Encode(EncodeKeywords, total=False):
    target: Annotated[str | None, _codes("COLUMN", "The outcome.")]


class SqlKeywords(g.Flagging, g.Worth, g.Marks, g.Force, g.Project, total=False):
    """All but those that may also be given by position."""

    dbt: Annotated[
        PathName | None,
        _query("FILE", "Write a dbt model, such as models/scores.sql, and its docs and tests."),
    ]


class Sql(SqlKeywords, g.Use, total=False):
    dialect: Annotated[str | None, _query("NAME", "duckdb, postgres, sqlite, spark, bigquery or snowflake.")]
    table: Annotated[
        str | dict[str, str] | None,
        _query("NAME", "The table of events, or the wide table. For several, repeat it as NAME=TABLE.", True),
    ]
    at: Annotated[Moment | None, _query("TIME", "The cutoff. Default: the day on which the query runs.")]
    customers: Annotated[str | None, _query("NAME", "The customer table.")]
    features_only: Annotated[bool | None, _query("", "Return the model's features, and no score.")]
    out: Annotated[PathName | None, _query("FILE", "The file to write. Default: standard output.")]


COMMANDS: dict[str, type] = {
    "train": Train,
    "backtest": Backtest,
    "score": Score,
    "evaluate": Evaluate,
    "features": Features,
    "encode": Encode,
    "sql": Sql,
    "forecast": campaigns.Forecast,
    "effect": campaigns.Effect,
}
