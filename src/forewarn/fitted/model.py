"""A trained model: how its input is read, how that is scored, and what training found."""

from typing import Any

from msgspec import Struct

from forewarn.errors import InputError
from forewarn.fitted.inputs.log import LogInputs
from forewarn.fitted.inputs.table import TableInputs
from forewarn.fitted.predictors import Step
from forewarn.fitted.rule import Rule
from forewarn.fitted.scorer import Scorer
from forewarn.fitted.swing import Swing


class FittedModel(Struct, frozen=True):
    inputs: LogInputs | TableInputs
    classes: tuple[str, ...]
    scorer: Scorer
    rule: Rule | None
    """None with more than two classes."""
    readings: dict[str, str]
    """Each base column in plain words."""
    base_rate: float | None
    profiles: dict[str, Any]
    findings: dict[str, Any]
    """Plain JSON, so that new figures need no new file format."""
    keywords: dict[str, Any] = {}
    """The keywords that it was trained with, but for those that name a source."""
    warning_signs: tuple[Step, ...] = ()
    """For each numeric base column, 1 at the values that went with more of the outcome, for reasons."""
    swing: Swing | None = None
    worth: str | None = None
    """The column of each customer's worth, unless another is given."""

    @property
    def names(self) -> dict[str, str]:
        """The user's own words for events and columns."""
        return dict(self.keywords.get("names", {}))

    def worth_for(self, given: str | None) -> str | None:
        check_takes_worth(given, self.classes)
        return given or self.worth


def check_takes_worth(worth: str | None, classes: tuple[str, ...]) -> None:
    if worth and len(classes) != 2:
        raise InputError("--worth is for an outcome that happens or does not. Leave it out.")
