"""A trained model: how its input is read, how that is scored, and what training found."""

from typing import Any

from msgspec import Struct

from forewarn.fitted.log_inputs import LogInputs
from forewarn.fitted.rule import Rule
from forewarn.fitted.scorer import Scorer
from forewarn.fitted.table_inputs import TableInputs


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

    @property
    def names(self) -> dict[str, str]:
        """The user's own words for events and columns."""
        return dict(self.keywords.get("names", {}))
