"""From scores to a list that can be acted on: who is left out, who is flagged, and who is held back."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import polars as pl

from forewarn.columns.identifiers import canonical_keys, stable_hashes
from forewarn.errors import InputError
from forewarn.fitted.rule import Rule
from forewarn.io.matching import matching
from forewarn.scoring.exclusions import CoolDown, Exclusions
from forewarn.scoring.ordering import in_order
from forewarn.scoring.worth import after_predictions, check_worth


@dataclass(frozen=True)
class Campaign:
    rule: Rule | None
    exclude: Exclusions | None = None
    control: float | None = None
    seed: int = 0
    score: str = "probability"
    """The column that the rule reads."""
    worth: str | None = None
    """The column that the scores' `worth` comes from, if they have one."""
    per: str | None = None
    """A column whose every value has a list of its own."""
    flagged_only: bool = False
    cool_down: CoolDown | None = None
    counts: Counter[str] = field(default_factory=Counter)
    """How many rows were excluded, are cooling down or are flagged but held back, where that applies."""

    def __post_init__(self) -> None:
        if self.rule is None and (self.per or self.flagged_only or self.cool_down):
            raise InputError("--per, --flagged-only and --cool-down need flags, which several classes lack.")
        if self.per and not (self.rule and self.rule.ranks):
            raise InputError(f"--per {self.per} makes a list for each value. Give their size with --top.")

    @property
    def order(self) -> list[str]:
        """The columns by which customers compete for a place, highest first and missing last."""
        return ["at_risk", self.score] if self.worth else [self.score]

    def groups(self, columns: list[str]) -> list[str]:
        """The column of scores, if any, within whose values customers compete."""
        return [matching(self.per, columns) or self.per] if self.per else []

    def apply(self, scores: pl.DataFrame, key: str | None) -> pl.DataFrame:
        """Make the list of a whole table, in the table's own order."""
        marked = self.marked(scores, key)
        self._check_worth([self._worth_sums(scores)])
        if self.exclude and len(marked) == len(scores) > 0 and key:
            self.exclude.check_known([canonical_keys(scores[key])])
        if self.rule and self.rule.ranks:
            ranking = pl.arg_sort_by(self.order, descending=True, nulls_last=True, maintain_order=True)
            order, places = (
                marked.select(ranking).to_series(),
                _Places(self.rule, self.groups(marked.columns)),
            )
            places.see(marked)
            flags = places.fill(marked.select("flagged", *places.within)[order])
            marked = marked.with_columns(flags.gather(order.arg_sort()))
        return self._shown(marked)

    def ranked(
        self, frames: Iterable[pl.DataFrame], key: str, room: int, everyone: Iterable[pl.Series]
    ) -> Iterator[pl.DataFrame]:
        """Make the list of a log, in order, holding about `room` bytes at a time.

        `everyone` gives all of the log's identifiers, and is read only if nobody was excluded.
        """
        places = _Places(self.rule, ["cutoff"]) if self.rule and self.rule.ranks else None

        def marked() -> Iterator[pl.DataFrame]:
            worths = []
            for frame in frames:
                worths.append(self._worth_sums(frame))
                scores = self.marked(frame, key)
                if places:
                    places.within = ["cutoff", *self.groups(scores.columns)]
                    places.see(scores)
                yield scores
            self._check_worth(worths)
            if self.exclude and not self.counts["excluded"]:
                self.exclude.check_known(everyone)

        for scores in in_order(marked(), room, self.order):
            yield self._shown(scores.with_columns(places.fill(scores)) if places else scores)

    def marked(self, scores: pl.DataFrame, key: str | None) -> pl.DataFrame:
        """Do all that depends on a customer's own row. `flagged` then holds those who compete for a place.

        The excluded go first, so that the top 500 are 500 people to contact. The control group depends on
        the seed and the identifier alone, so it is the same every night.
        """
        if not (self.exclude or self.cool_down or self.control is not None):
            return self._qualified(scores)
        if key is None:
            raise InputError("--exclude and --control need an identifier column, and this table has none.")
        keys = canonical_keys(scores[key])
        if self.exclude:
            dropped = self.exclude.holds(keys)
            scores, keys = scores.filter(~dropped), keys.filter(~dropped)
            self.counts["excluded"] += int(dropped.sum())
        scores = self._qualified(scores)
        if self.cool_down:
            cooling = self.cool_down.holds(keys, scores["cutoff"])
            scores = scores.with_columns(pl.col("flagged") & ~cooling)
            self.counts["cooling down"] += int(cooling.sum())
        if self.control is None:
            return scores
        draws = stable_hashes(f"control {self.seed} " + keys) / 2.0**64
        return scores.with_columns(control=pl.Series(draws < self.control))

    def _qualified(self, scores: pl.DataFrame) -> pl.DataFrame:
        if self.rule is None:
            return scores
        worth = scores["worth"].to_numpy() if self.worth else None
        flags = pl.Series("flagged", self.rule.qualifies(scores[self.score].to_numpy(), worth))
        return scores.clone().insert_column(after_predictions(scores, self.score), flags)

    def _worth_sums(self, scores: pl.DataFrame) -> tuple[int, int, float]:
        worth = scores["worth"] if self.worth else pl.Series(dtype=pl.Float64)
        return len(worth), worth.null_count(), float(worth.sum())

    def _check_worth(self, sums: list[tuple[int, int, float]]) -> None:
        if self.worth:
            check_worth(self.worth, *map(sum, zip(*sums)))

    def _shown(self, scores: pl.DataFrame) -> pl.DataFrame:
        if self.rule and self.control is not None and not self.flagged_only:
            self.counts["flagged but held back"] += int((scores["flagged"] & scores["control"]).sum())
        return scores.filter("flagged") if self.flagged_only else scores


class _Places:
    """The places that a rule has for each group of customers. See all the rows first, then fill in order."""

    def __init__(self, rule: Rule, within: list[str]) -> None:
        self.rule, self.within = rule, within
        self._sizes: list[pl.DataFrame] = []
        self._free: pl.DataFrame | None = None

    def see(self, scores: pl.DataFrame) -> None:
        self._sizes.append(self._grouped(scores).group_by("group").agg(free=pl.len().cast(pl.Int64)))

    def fill(self, scores: pl.DataFrame) -> pl.Series:
        """The flags of those for whom a place is left."""
        if self._free is None:
            sizes = pl.concat(self._sizes).group_by("group").sum()
            self._free = sizes.with_columns(free=pl.Series(self.rule.room(sizes["free"])).cast(pl.Int64))
        rows = self._grouped(scores).join(
            self._free, "group", "left", nulls_equal=True, maintain_order="left"
        )
        flagged = pl.col("flagged")
        rows = rows.with_columns(flagged & (flagged.cum_sum().over("group") <= pl.col("free")))
        taken = rows.group_by("group").agg(free=-flagged.cast(pl.Int64).sum())
        self._free = pl.concat([self._free, taken]).group_by("group").sum()
        return rows["flagged"]

    def _grouped(self, scores: pl.DataFrame) -> pl.DataFrame:
        names = self.within
        group = pl.struct(names) if len(names) > 1 else pl.col(names[0]) if names else pl.lit(0)
        return scores.select("flagged", group=group)
