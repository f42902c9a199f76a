"""Labels that differ only in how they were typed. They may be distinct, so they are named, not merged."""

from collections.abc import Sequence

import polars as pl

from forewarn.errors import warn


def warn_of_lookalikes(column: str, labels: Sequence[str], known: Sequence[str] | None = None) -> None:
    """Of a label that looks like another in `known`, or else in `labels`."""
    if not labels:
        return
    others = labels if known is None else known
    firsts = _looks(others).unique("look", keep="first")
    pairs = _looks(labels).join(firsts, on="look").filter(pl.col("label") != pl.col("label_right"))
    if pairs.height:
        label, other = pairs.select("label", "label_right").sort("label").row(0)
        whose = "" if known is None else "the model's "
        warn(
            f"In column {column!r}, {label!r} is not counted as {whose}{other!r}. If they are the same, "
            "spell them alike."
        )


def _looks(labels: Sequence[str]) -> pl.DataFrame:
    look = pl.col("label").str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+|\.$", "")
    return pl.DataFrame({"label": pl.Series(labels, dtype=pl.String)}).with_columns(look=look)
