"""What a run read and how it found its model, as plain data. Times are ISO text."""

from typing import Literal

from msgspec import Struct

from forewarn.evaluation.backtest import Backtest
from forewarn.evaluation.drift import Drift
from forewarn.evaluation.slices import Slice
from forewarn.fitted.predictors import Step
from forewarn.fitted.rule import Rule


class Subject(Struct, frozen=True):
    """What is predicted, for whom."""

    kind: str
    """churn, exit, cancel, event, total, labels (the user's own, on a log) or table."""
    outcome: str
    """A noun phrase: "no purchase within the next 30 days", "Churn = Yes"."""
    population: str
    """A plural noun phrase: "customers with any event in the last 90 days", "rows of churn.csv"."""
    held_out: str
    """What the figures were measured on: "a fifth of the rows, which the model had not seen"."""
    classes: tuple[str, ...] = ()
    horizon_days: float | None = None
    lead_days: float = 0.0
    event: str | None = None
    baseline: str = "how recently, how often and how much each was active"
    """What the simple baseline looks at."""
    of_customers: bool = False
    """Whether each row of a table is a customer."""


class ColumnUse(Struct, frozen=True):
    name: str
    role: str
    detail: str = ""
    table: str = ""
    """The name of its table, if there are several."""


class Period(Struct, frozen=True):
    """One cutoff and its outcome window."""

    cutoff: str
    outcome_end: str
    use: str
    """training, backtest, "refit only" (its outcomes overlap the backtest) or dropped (an outage)."""
    rows: int
    positives: float
    """The number of outcomes, or the total of the amounts."""


class TableRead(Struct, frozen=True):
    rows_read: int
    rows_used: int
    span: tuple[str, ...]
    """The times of its first and last events, if it has any."""


class Reading(Struct, frozen=True):
    source: str
    rows_read: int
    rows_used: int
    left_out: dict[str, int]
    columns: tuple[ColumnUse, ...]
    notes: tuple[str, ...] = ()
    start: str | None = None
    end: str | None = None
    customers: int | None = None
    event_counts: dict[str, int] = {}
    periods: tuple[Period, ...] = ()
    outages: tuple[tuple[str, str], ...] = ()
    tables: dict[str, TableRead] = {}
    """By name, where there are several."""


class Group(Struct, frozen=True):
    """The rows that have one level of a column, or one range of its values."""

    label: str
    share: float
    rate: float
    """The actual rate of the outcome among them, or their mean amount."""


class TopicDriver(Struct, frozen=True):
    """Related columns of the model in use, taken together, and shown through the most telling of them."""

    topic: str
    share: float
    """Of the movement in the model's predictions."""
    direction: str
    """Whether more of it "raises" or "lowers" the outcome; or else "mixed", "by level" or "unclear"."""
    reading: str
    column: str
    """The words for the column that `groups` divide."""
    groups: tuple[Group, ...]
    of_class: str | None = None
    """With several classes, the one whose rate the groups give."""


class Round(Struct, frozen=True):
    """One step of a walk forward: a model trained on what was known at one time, and tested after it."""

    trained_until: str
    tested_until: str
    """The last cutoff at which it was tested."""
    figures: Slice


class Driver(Struct, frozen=True):
    """A column that one of the fitted models uses."""

    name: str
    reading: str
    effect: float
    """Stepwise: log-odds per standard deviation, signed. Others: percent of the model's influence."""
    window_days: tuple[float, float] | None = None
    """Far and near edges, in days before the cutoff."""
    step: Step | None = None
    span: tuple[float, float] | None = None
    """The range of nearly all of its training values, for drawing `step`."""


class StepwiseSearch(Struct, frozen=True):
    """Curves have an entry per size, from one feature up."""

    candidates: int
    size: int
    size_rule: str
    null_deviance: float
    deviances: tuple[float, ...]
    improvements: tuple[float, ...]
    validation_deviances: tuple[float, ...]
    drivers: tuple[Driver, ...]


class StumpSearch(Struct, frozen=True):
    """Curves are the mean log loss after each tree. Drivers come most influential first."""

    trees: int
    training_curve: tuple[float, ...]
    validation_curve: tuple[float, ...]
    drivers: tuple[Driver, ...]


class Trial(Struct, frozen=True):
    """One setting of LightGBM. The first trial is the starting one."""

    parameters: dict[str, float]
    score: float
    trees: int
    pruned: bool = False
    chosen: bool = False


class BoostedSearch(Struct, frozen=True):
    metric: str
    folds: int
    trials: tuple[Trial, ...]
    drivers: tuple[Driver, ...]
    interrupted: bool = False


class DerivedTrial(Struct, frozen=True):
    """Validation log loss with and without a kind of derived column, such as response codes."""

    kind: str
    columns: int
    loss_with: float
    loss_without: float
    kept: bool


class Search(Struct, frozen=True):
    """Only the models that were fitted are present."""

    blend: dict[str, float]
    stepwise: StepwiseSearch | None = None
    additive: StumpSearch | None = None
    boosted: BoostedSearch | None = None
    derived: tuple[DerivedTrial, ...] = ()
    refitted: bool = False
    """Whether the saved model, which the drivers describe, has also learnt from the held-out rows."""


AGAINST = "other model"


class Findings(Struct, frozen=True):
    """Everything that a run found."""

    command: Literal["train", "evaluate", "backtest"]
    subject: Subject
    reading: Reading
    backtest: Backtest
    """After `evaluate --against`, it has a model named `AGAINST`."""
    rule: Rule | None
    """None with more than two classes."""
    search: Search | None = None
    drift: Drift | None = None
    drivers: tuple[TopicDriver, ...] = ()
    training: Backtest | None = None
    """For `evaluate`: what training measured, without its curves and breakdowns."""
    lately: Backtest | None = None
    """For `evaluate` over many dates: the same for the latest of them, where a change would show first."""
    seen_in_training: bool = False
    """For `evaluate`: whether the model had learnt from most of these rows."""
    rounds: tuple[Round, ...] = ()
