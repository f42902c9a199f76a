"""Examples and their split: the form that both logs and tables are brought to."""

from dataclasses import dataclass, field

import numpy as np

from forewarn.evaluation.held_out import HeldOut
from forewarn.findings.records import Reading, Subject
from forewarn.fitted.log_inputs import LogInputs
from forewarn.fitted.table_inputs import TableInputs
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
