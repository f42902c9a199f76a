"""The reader's words for who is predicted and for what they do."""

from typing import NamedTuple

from forewarn.findings.records import Subject

_BUYING = ("purchase", "purchased", "order", "ordered", "buy", "bought")
_CANCELLING = ("cancel", "cancelled", "canceled", "cancellation")
_CHURNING, _YES = ("churn", "churned"), ("yes", "true", "1")
_CANCEL = ("cancel", "cancelled")
_VERBS = {
    "churn": ("go quiet", "went quiet"),
    "exit": ("leave", "left"),
    "cancel": _CANCEL,
    "labels": ("have the labelled outcome", "had the labelled outcome"),
}


class Words(NamedTuple):
    unit: str
    """customer or row."""
    do: str
    did: str
    each_time: str
    """Words to follow a count that is a mean over several cutoffs, with their leading space. Often empty."""

    @property
    def units(self) -> str:
        return f"{self.unit}s"


def words_for(subject: Subject, cutoffs: int = 1) -> Words:
    unit = "row" if subject.kind == "table" and not subject.of_customers else "customer"
    return Words(unit, *_verbs(subject), " each time" if cutoffs > 1 else "")


def _verbs(subject: Subject) -> tuple[str, str]:
    column, _, value = subject.outcome.lower().partition(" = ")
    event = column if subject.kind == "table" and value in _YES else (subject.event or "").lower()
    if event in _CHURNING and subject.kind == "table":
        return "churn", "churned"
    if event in _CANCELLING:
        return _CANCEL
    if subject.kind in _VERBS:
        return _VERBS[subject.kind]
    if event in _BUYING:
        return "buy", "bought"
    thing = subject.outcome if subject.kind == "table" else f"the {subject.event or 'predicted'} event"
    return f"have {thing}", f"had {thing}"
