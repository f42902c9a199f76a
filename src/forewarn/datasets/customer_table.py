"""A customer table in training: which of its columns a past snapshot could have known."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import msgspec
import numpy as np

from forewarn.checks.leaks import GIVES_AWAY, has_pure_level, leak_error, lone_aucs, tracks_the_future
from forewarn.columns.durations import LONGEST
from forewarn.columns.tables import infer_columns
from forewarn.datasets.cohort import Cohort
from forewarn.datasets.descriptions import column_uses
from forewarn.errors import InputError, listing
from forewarn.features.attributes import Attributes, AttributeSchema, customer_column
from forewarn.features.compute import feature_columns
from forewarn.features.measures import ANY, Feature, stream_of
from forewarn.findings.records import ColumnUse
from forewarn.io.sources import RawTable
from forewarn.logs.history import Snapshots
from forewarn.training.examples import Examples

_LATE_SHARE = 0.01
_SUSPECT_AUC = 0.9
"""No constant attribute, such as a plan or an age, tells this much about the next weeks."""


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
        self.schema = AttributeSchema(customer, as_of, usable, schema.timezone)
        attributes, snapshots = Attributes(raw, self.schema, options), cohort.labelled.snapshots
        keys = cohort.history.keys(snapshots)
        self._check_matched(attributes.rows(keys, snapshots.cutoffs).null_count() / len(keys))
        self.values = attributes.at(keys, snapshots.cutoffs)

    def added_to(self, examples: Examples, keep: Sequence[str]) -> Examples:
        kept = {self.raw.find(name) for name in keep}
        if self.schema.as_of is None:
            self._leave_out_late_dates(kept)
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
        sources = {column.name: column.source for column in columns if column.source not in kept}
        if suspects := {sources[name]: why for name, why in self._suspects(examples, list(sources))}:
            raise leak_error(suspects, "" if self.schema.as_of else ", or date the rows with --as-of")
        if self.schema.as_of is None and columns:
            constant = listing(dict.fromkeys(column.source for column in columns), 30)
            self.cohort.notes.append(f"These attributes are assumed constant over time: {constant}.")
        return examples

    def _check_matched(self, unmatched: float) -> None:
        source = self.raw.source
        if unmatched == 1:
            when = " before any cutoff" if self.schema.as_of else ""
            raise InputError(f"No customer of the log has a row in {source}{when}. Check its identifiers.")
        if unmatched:
            self.cohort.notes.append(f"{unmatched:.1%} of the snapshots have no row in {source}.")

    def _leave_out_late_dates(self, kept: set[str]) -> None:
        """Even masked, a date that can fall after the cutoff shows who never came back."""
        late = {
            column.source
            for column in self.schema.columns
            if column.role == "date" and column.source not in kept and _often_late(self.values[column.name])
        }
        for name in sorted(late):
            self.cohort.notes.append(
                f"Left out {name!r} of {self.raw.source}: its dates fall after the cutoffs, so it was "
                "recorded later. To use a history of it, date the rows with --as-of."
            )
        self.uses = [
            ColumnUse(u.name, "not used", "recorded later") if u.name in late else u for u in self.uses
        ]
        columns = tuple(column for column in self.schema.columns if column.source not in late)
        self.schema = msgspec.structs.replace(self.schema, columns=columns)

    def _suspects(self, examples: Examples, names: list[str]) -> Iterator[tuple[str, str]]:
        """A value as of the export says most about the last cutoff."""
        cohort, dated = self.cohort, self.schema.as_of is not None
        few = examples.only(names)
        last = few[cohort.rows_at([int(cohort.labelled.snapshots.cutoffs.max())])]
        judged = last if np.bincount(last.labels, minlength=2).min() >= 30 and not dated else few
        totals = [] if dated else self._totals()
        for name, area in lone_aucs(judged, names).items():
            if area >= (GIVES_AWAY if dated else _SUSPECT_AUC):
                yield name, f"alone ranks the outcome with an AUC of {area:.3f}"
            elif not dated and (has_pure_level(judged, name) or has_pure_level(few, name)):
                yield name, "has a common value that all but settles the outcome"
            elif name not in examples.levels and tracks_the_future(few.base[name], totals):
                yield name, "follows the customer's activity up to the end of the log"

    def _totals(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """What an export might have added up, at the cutoffs and at the log's end."""
        log, snapshots = self.cohort.log, self.cohort.labelled.snapshots
        counts = log.census.type_counts
        streams = [ANY, *map(stream_of, sorted(counts, key=lambda name: -counts[name])[:8])]
        measures: list[tuple[str, str | None]] = [
            (name, None) for name in ("count", "active_days", "recency")
        ]
        measures += [("sum", column) for column in log.schema.values[:8]]
        features = [
            Feature(stream, name, LONGEST, 0, column) for stream in streams for name, column in measures
        ]
        at_end = Snapshots(snapshots.customers, np.full(len(snapshots), log.census.end))
        then, finally_ = (
            feature_columns(self.cohort.history, when, features) for when in (snapshots, at_end)
        )
        return list(zip(then.values(), finally_.values()))


def _often_late(days_before: np.ndarray) -> bool:
    return bool((days_before <= 0).sum() > _LATE_SHARE * np.isfinite(days_before).sum())
