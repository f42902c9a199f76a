"""From probabilities to a list that can be acted on."""

from dataclasses import dataclass

import polars as pl

from forewarn.columns.identifiers import canonical_keys, stable_hashes
from forewarn.columns.tables import read_keys
from forewarn.errors import InputError
from forewarn.features.attributes import customer_column
from forewarn.fitted.rule import Rule
from forewarn.io.sources import RawTable


@dataclass(frozen=True)
class Campaign:
    rule: Rule | None
    exclude: RawTable | None = None
    control: float | None = None
    seed: int = 0

    def apply(self, scores: pl.DataFrame, key: str | None) -> pl.DataFrame:
        """Those excluded go first, so that the top 500 are 500 people to contact."""
        if key is None and (self.exclude or self.control is not None):
            raise InputError("--exclude and --control need an identifier column, and this table has none.")
        return self.flagged(scores if key is None else self.marked(scores, key))

    def flagged(self, scores: pl.DataFrame, ahead: int = 0, total: int | None = None) -> pl.DataFrame:
        if self.rule is None:
            return scores
        flags = self.rule.flags(scores["probability"].to_numpy(), ahead, total)
        return scores.insert_column(scores.get_column_index("probability") + 1, pl.Series("flagged", flags))

    def marked(self, scores: pl.DataFrame, key: str) -> pl.DataFrame:
        """The control group depends on the seed and the identifier alone, so it is the same every night."""
        if (table := self.exclude) is not None:
            excluded = table.remember(key, lambda: read_keys(table, customer_column(table, key)).drop_nulls())
            scores = scores.filter(~canonical_keys(scores[key]).is_in(excluded.implode()).fill_null(False))
        if self.control is None:
            return scores
        draws = stable_hashes(f"control {self.seed} " + canonical_keys(scores[key])) / 2.0**64
        return scores.with_columns(control=pl.Series(draws < self.control))
