"""Examples and their split: the form that both logs and tables are brought to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from forewarn.checks.answers import Answers
from forewarn.evaluation.held_out import HeldOut
from forewarn.findings.records import Reading, Subject
from forewarn.fitted.inputs.log import LogInputs
from forewarn.fitted.inputs.table import TableInputs
from forewarn.fitted.predictors import Columns
from forewarn.training.examples import Examples


@dataclass(frozen=True)
class Dataset:
    """Choices are made on `development`, and judged on `held_out`. The saved model is fitted to `final`."""

    development: Examples
    held_out: Examples
    final: Examples
    outcomes: HeldOut
    inputs: LogInputs | TableInputs
    subject: Subject
    reading: Reading
    baseline: list[str] = field(default_factory=list)
    latest: np.ndarray | None = None
    """The rows of `final` that new data should resemble, if not all of them."""
    answers: Answers = field(default_factory=Answers)
    later: Sequence[Columns] = ()
    """For each further horizon, the base columns of `held_out` that differ from the first's."""
    cutoffs: tuple[int, ...] = ()
    """Of a log, the labelled cutoffs in order."""
    as_of: Callable[[int, int], "Dataset"] | None = None
    """Of a log, the dataset that holds out the cutoffs between two times, and learns from their past."""
    development_cutoffs: np.ndarray | None = None
    """Of a log, the cutoff of each of `development`'s rows for the first horizon."""
    worth: str | None = None
    """Of a log, the column that the worth of `outcomes` was read from."""
