"""A customer table in training: which of its columns a past snapshot could have known."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import msgspec
import numpy as np

from forewarn.checks.answers import Answers
from forewarn.columns.durations import DAY
from forewarn.columns.tables import infer_columns
from forewarn.datasets.descriptions import column_uses
from forewarn.datasets.logs.checks import check_attributes
from forewarn.datasets.logs.cohort import Cohort
from forewarn.errors import InputError, listing
from forewarn.features.attributes import Attributes, AttributeSchema, customer_column
from forewarn.findings.records import ColumnUse
from forewarn.io.sources import RawTable
from forewarn.logs.history import Snapshots
from forewarn.training.examples import Examples

_LATE_SHARE = 0.01


class CustomerTable:
    def __init__(
        self,
        raw: RawTable,
        cohort: Cohort,
        as_of: str | None,
        roles: Mapping[str, str] | None,
        drop: Sequence[str],
    ) -> None:
        self.raw, self.cohort = raw, cohort
        schema, options = cohort.log.schema, cohort.log.origin.options.spellings
        customer, as_of = customer_column(raw, schema.customer), as_of and raw.find(as_of)
        dropped = [raw.find(name) for name in drop]
        names = [name for name in raw.frame.columns if name not in (customer, as_of, *dropped)]
        columns = infer_columns(raw, names, roles, options)
        self.uses = column_uses(columns, "customer's ") + [ColumnUse(name, "not used") for name in dropped]
        usable = tuple(column for column in columns if column.has_values and column.part in ("", "days"))
        self.schema = AttributeSchema(customer, as_of, usable, schema.timezone, raw.headers)
        self._attributes, snapshots = Attributes(raw, self.schema, options), cohort.labelled.snapshots
        keys = cohort.history.keys(snapshots)
        self._check_matched(self._attributes.rows(keys, snapshots.cutoffs).null_count() / len(keys))
        self.values = self._attributes.at(keys, snapshots.cutoffs)

    @property
    def sources(self) -> dict[str, str]:
        """The table's column for each base column."""
        return {column.name: column.source for column in self.schema.columns}

    def added_to(self, examples: Examples, keep: Sequence[str]) -> Examples:
        """The examples with the attributes, once those have been checked for leaks."""
        self._leave_out_late_dates(Answers(keep))
        columns = self.schema.columns
        if taken := [column.name for column in columns if column.name in examples.base]:
            raise InputError(
                f"{listing(taken)} in {self.raw.source} is a feature's name. Rename or --drop it."
            )
        readings = {c.name: f"days since {c.source}" if c.role == "date" else c.name for c in columns}
        examples = replace(
            examples,
            base=examples.base | {column.name: self.values[column.name] for column in columns},
            candidates=examples.candidates + list(readings),
            readings=examples.readings | readings,
            levels=examples.levels | {column.name: column.levels for column in columns if column.categorical},
        )
        dated = self.schema.as_of is not None
        remedy = "" if dated else ", or date the rows with --as-of"
        check_attributes(self.cohort, examples, Answers(keep, sources=self.sources), self._at, dated, remedy)
        if self.schema.as_of is None and columns:
            constant = listing(dict.fromkeys(column.source for column in columns), 30)
            self.cohort.notes.append(f"These attributes are assumed constant over time: {constant}.")
        return examples

    def _at(self, snapshots: Snapshots) -> dict[str, np.ndarray]:
        return self._attributes.at(self.cohort.history.keys(snapshots), snapshots.cutoffs)

    def _check_matched(self, unmatched: float) -> None:
        source = self.raw.source
        if unmatched == 1:
            when = " before any cutoff" if self.schema.as_of else ""
            raise InputError(f"No customer of the log has a row in {source}{when}. Check its identifiers.")
        if unmatched:
            self.cohort.notes.append(f"{unmatched:.1%} of the snapshots have no row in {source}.")

    def _leave_out_late_dates(self, answers: Answers) -> None:
        """Leave out the dates that fall after the cutoffs. Even masked, they show who never came back."""
        late = {
            column.source: column.name
            for column in self.schema.columns
            if column.role == "date"
            and not answers.keeps(column.source)
            and _often_late(self.values[column.name])
        }
        if self.schema.as_of:
            self._check_not_backfilled(late)
        remedy = "To use a history of it, date the rows with --as-of."
        if self.schema.as_of:
            remedy = "If each row held it from the start, as a planned renewal, use --keep."
        for name in sorted(late):
            self.cohort.notes.append(
                f"Left out {name!r} of {self.raw.source}: its dates fall after the cutoffs, so it was "
                f"recorded later. {remedy}"
            )
        self.uses = [
            ColumnUse(u.name, "not used", "recorded later") if u.name in late else u for u in self.uses
        ]
        columns = tuple(column for column in self.schema.columns if column.source not in late)
        self.schema = msgspec.structs.replace(self.schema, columns=columns)

    def _check_not_backfilled(self, late: Mapping[str, str]) -> None:
        """Stop at a date that every row has and none plans ahead, since it tells when the row was written."""
        now = self.cohort.log.census.end / DAY + 1
        for source, name in late.items():
            days = self._attributes.values[name]
            if np.mean(days <= now) >= 1 - _LATE_SHARE:
                raise InputError(
                    f"Likely leak: {listing(late)} of {self.raw.source} can fall after the cutoff at which "
                    f"a row is used, so rows were written or changed later than {self.schema.as_of!r} says. "
                    f"Date them with --as-of {source!r}, or use --drop {source!r} if their other columns "
                    f"were known from the start. For a planned date, use --keep {source!r}."
                )


def _often_late(days_before: np.ndarray) -> bool:
    return bool((days_before <= 0).sum() > _LATE_SHARE * np.isfinite(days_before).sum())
