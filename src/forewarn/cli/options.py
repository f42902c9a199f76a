"""The command line's options, in groups that commands share. Each is a Python keyword of the same name."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

Group = list[inspect.Parameter]
_FLAGS = {"columns": "--column", "roles": "--role", "cutoffs": "--cutoff"}


def group(title: str, **options: tuple[Any, str, str]) -> Group:
    """From each name to its type, its value's placeholder and its help."""

    def parameter(name: str, kind: Any, placeholder: str, text: str) -> inspect.Parameter:
        flag = _FLAGS.get(name, f"--{name.replace('_', '-')}")
        option = typer.Option(flag, metavar=placeholder, help=text, rich_help_panel=title, show_default=False)
        annotation = Annotated[kind | None, option]
        return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)

    return [parameter(name, *description) for name, description in options.items()]


def with_options(*groups: Group) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """The command gets these options through its `**keywords`."""

    def extend(command: Callable[..., None]) -> Callable[..., None]:
        own = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        parameters = own + [parameter for each in groups for parameter in each]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return extend


Many = list[str]
LABELS = group(
    "What to predict from a log",
    labels=(str, "FILE", "Your own rows of customer, cutoff and label."),
    positive=(str, "VALUE", "The label or class to predict, if it is not the affirmative one."),
)
OUTCOME = LABELS + group(
    "What to predict from a log",
    predict=(str, "OUTCOME", "churn, exit:NAME or event:NAME."),
    horizon=(str, "TIME", "How far ahead, such as 36h, 30d or 4w."),
    active=(str, "TIME", "Include customers active this recently, or 'all'. Default: three horizons."),
    activity=(Many, "TYPE", "An event type that counts as activity. Default: all."),
    lead=(str, "TIME", "Predict only what is at least this far off."),
)
CUTOFFS = group(
    "Snapshots", cutoffs=(Many, "TIME", "A time to take snapshots at. Default: spread over the log.")
)
WINDOWS = group(
    "Snapshots",
    windows=(str, "EDGES", "Window edges in days or with units, such as 0,7,14."),
    measures=(str, "NAMES", "Measures, such as count,sum."),
)
CUSTOMERS = group("Snapshots", customers=(str, "FILE", "A table of customer attributes."))
AS_OF = group("Snapshots", as_of=(str, "COLUMN", "The date from which each row of --customers held."))
TABLE = group(
    "What to predict from a table",
    target=(str, "COLUMN", "The column to predict."),
    test=(str, "FILE", "Judge on this file. Default: on a fifth of the rows."),
    group=(str, "COLUMN", "Keep rows that share this value on one side of every split."),
    weight=(str, "COLUMN", "Each row's weight."),
    time_to_event=(str, "COLUMN", "Days to the outcome, for the report. Never a feature."),
)
DROP = group("Columns", drop=(Many, "COLUMN", "Leave a column out."))
ROLES = group(
    "Columns",
    keep=(Many, "COLUMN", "Use a column although it looks like a leak."),
    roles=(Many, "COLUMN=ROLE", "number, category, 'integer code', date, identifier or constant."),
)
LOG = group(
    "Columns",
    customer=(str, "COLUMN", "The customer. Default: found by its name, as the next two are."),
    time=(str, "COLUMN", "The event's time. On a table: hold out the latest rows."),
    event=(str, "COLUMN", "The event's type."),
) + group(
    "Reading",
    timezone=(str, "ZONE", "The clock for times that have a zone. Default: UTC."),
    until=(str, "TIME", "When the log ends, if it cannot show that itself."),
    memory=(str, "SIZE", "Work in parts to stay near this much memory. Default: 4GB."),
)
VALUES = group(
    "Columns",
    value=(Many, "COLUMN", "A number to sum and average. Default: every numeric column."),
    order=(str, "COLUMN", "The order that an invoice line belongs to."),
)
FILES = group(
    "Reading",
    separator=(str, "MARK", "Between fields, such as ';' or tab."),
    encoding=(str, "NAME", "Such as cp1252."),
    decimal=(str, "MARK", "'.' or ','."),
    date_format=(str, "FORMAT", "'day first', 'month first', or a format such as %d.%m.%Y."),
    sheet=(str, "NAME", "The Excel sheet."),
    query=(str, "SQL", "The table or query, when the input is a database URL."),
)
SEED = group("Options", seed=(int, "N", "The same seed gives the same result. Default: 0."))
EFFORT = group(
    "Models",
    model=(str, "KIND", "auto (the default), stepwise, additive or boosted."),
    budget=(str, "TIME", "Tune for about this long, such as 60s or 5m."),
    compare=(bool, "", "Also fit the slower models of the report's comparison."),
    size=(str, "RULE", "Stepwise features to keep: a number, cv, all, elbow, peak, aic, bic or press."),
    max_features=(int, "N", "The most stepwise features. Default: 12 on a log, 30 on a table."),
    method=(str, "NAME", "The stepwise search: shortlist (the default), exact or offset."),
    trials=(int, "N", "LightGBM settings to try. Default: none in a blend, else by the data's size."),
    folds=(int, "K", "Validation folds, and models in the boosted ensemble."),
    metric=(str, "NAME", "What tuning aims at: log_loss (the default) or auc."),
)
RULE = group(
    "Whom to flag",
    threshold=(float, "P", "Those with at least this probability."),
    top=(str, "N|N%", "The highest N, or N percent."),
    save_rate=(str, "SHARE", "Those with a positive expected profit, if this share of contacts succeed."),
    gain=(float, "AMOUNT", "What a success gains."),
    cost=(float, "AMOUNT", "What a contact costs."),
    annoyance=(float, "AMOUNT", "The harm of a needless contact."),
)
USE = group("Options", use=(str, "KIND", "stepwise, additive or boosted, in place of the file's default."))
AT = group("Options", at=(Many, "TIME", "The cutoff. Default: the end of the log."))
CAMPAIGN = group(
    "Campaign",
    reasons=(int, "N", "Give each customer's N main drivers."),
    carry=(Many, "COLUMN", "Pass a column through to the scores."),
    exclude=(str, "FILE", "Leave out these customers."),
    control=(str, "SHARE", "Mark a seeded group, such as 10%, to leave alone."),
)
CODES = group(
    "Codes",
    positive=(str, "VALUE", "The class whose share a code is."),
    columns=(Many, "COLUMN", "A column to code. Default: every number and category."),
    smooth=(float, "ROWS", "The prior's weight; 0 gives plain fractions. Default: estimated."),
    folds=(int, "K", "Folds for the training rows' codes. Default: 5."),
    group=(str, "COLUMN", "Keep rows that share this value in one fold."),
    counts=(bool, "", "Add NAME_n, the number of other rows with the value."),
    decimals=(int, "N", "Round numbers first."),
    bins=(int, "N", "Cut numbers into quantiles first."),
    row_stats=(str, "PATTERN", "Summarise each row over these columns, such as 'var_*'."),
    test=(str, "FILE", "Apply the same codes to this file."),
    test_out=(str, "FILE", "Where that goes. Default: beside --out, ending in _test."),
)
JSON = group("Options", json=(bool, "", "Print the figures as one JSON object."))
