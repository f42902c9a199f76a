"""Labels that differ only in how they were typed. They may be distinct, so they are named, not merged."""

import unicodedata
from collections.abc import Sequence

from forewarn.errors import warn


def warn_of_lookalikes(column: str, labels: Sequence[str], known: Sequence[str] | None = None) -> None:
    """Of a label that looks like another in `known`, or else in `labels`."""
    if not labels:
        return
    firsts = {_look(other): other for other in reversed(labels if known is None else known)}
    if pairs := [(label, other) for label in labels if (other := firsts.get(_look(label), label)) != label]:
        (label, other), whose = min(pairs), "" if known is None else "the model's "
        warn(
            f"In column {column!r}, {label!r} is not counted as {whose}{other!r}. If they are the same, "
            "spell them alike."
        )


def _look(label: str) -> str:
    return "".join(unicodedata.normalize("NFKC", label).lower().removesuffix(".").split())
