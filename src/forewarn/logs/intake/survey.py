"""What the rows of a table of events show about its columns."""

from collections.abc import Iterable

import msgspec

from forewarn.columns import names
from forewarn.columns.dates import TimeEvidence, looks_like_dates, time_spelling
from forewarn.columns.numbers import NumberEvidence, number_spelling, read_as_text
from forewarn.columns.variety import Variety
from forewarn.io.options import FileOptions
from forewarn.io.raw import RawTable
from forewarn.logs.intake.draft import draft_schema
from forewarn.logs.schema import LogSchema, Request


class Survey:
    """Judges a log's columns from all of its rows, which may come in batches."""

    def __init__(self, head: RawTable, request: Request, options: FileOptions, whole: bool = False) -> None:
        """`head` has every column and need have no rows. `whole` says that all the rows come in one batch."""
        self._request, self._options, self._separator = request, options, head.separator
        self._whole = whole
        self.draft = draft_schema(head, request)
        stated = request.like.values if request.like else request.values
        self._stated = stated and {name if request.like else head.find(name) for name in stated}
        self._times = {head.find(name): TimeEvidence() for name in (self.draft.time, *request.known.values())}
        self._numbers = {name: NumberEvidence() for name in self.draft.values}
        hinted = () if request.like else filter(names.hints_at_a_time, self.draft.values)
        self._hinted = {name: TimeEvidence() for name in hinted if name not in (self._stated or ())}
        self._dated: dict[str, bool] = {}
        self._varieties = {name: Variety() for name in (*self.draft.values, *self.draft.texts)}
        self.notes: list[str] = []
        # The columns that `add` reads.
        self.judged = [head.find(name) for name in (*self._times, *self.draft.values, *self.draft.texts)]

    def add(self, raw: RawTable) -> None:
        for name, times in self._times.items():
            times.add(raw, name)
        for name, evidence in self._numbers.items():
            evidence.add(raw, raw.find(name))
        for name, times in self._hinted.items():
            if not times.add(raw.head(100), name).unreadable:  # a column of durations fails at once
                times.add(raw, name)
        for name in () if self._request.like else (*self.draft.values, *self.draft.texts):
            if self._dated.get(name, True) and (dated := looks_like_dates(raw.frame[name])) is not None:
                self._dated[name] = dated
            numbers = self._numbers.get(name)
            settled = self._whole or raw.frame[name].dtype.is_numeric()
            if not (settled and numbers and numbers.all_numbers and not numbers.padded):
                self._varieties[name].add(raw.frame[name])

    def merge(self, later: "Survey") -> None:
        """Take in a survey of other rows of the same source."""
        for name, times in self._times.items():
            times.merge(later._times[name])
        for name, evidence in self._numbers.items():
            evidence.merge(later._numbers[name])
        for name, times in self._hinted.items():
            times.merge(later._hinted[name])
        for name, variety in self._varieties.items():
            variety.merge(later._varieties[name])
        self._dated |= {name: dated and self._dated.get(name, True) for name, dated in later._dated.items()}

    def schema(self) -> LogSchema:
        draft = self.draft
        # Another date, such as that of delivery, may have been filled in after the event.
        dates = {name for name, times in self._hinted.items() if times.counted}
        undated = [name for name in draft.values if name not in dates]
        numeric = [name for name in undated if name in (self._stated or ()) or self._is_value(name)]
        values = tuple(
            name for name in numeric if self._stated is None or name in (*self._stated, *self._request.known)
        )
        others = set(draft.values + draft.texts) - set(values)
        unused = {name for name in others if name in numeric or self._dated.get(name) or self._is_empty(name)}
        unused |= dates | {name for name in others if self._varieties[name].is_unique}
        unused -= set(self._request.link_keys)
        return msgspec.structs.replace(
            draft,
            values=values,
            texts=draft.texts if self._request.like else tuple(sorted(others - unused)),
            ignored=tuple(sorted({*draft.ignored, *unused})),
            zoned=self._times[draft.time].zoned,
            spellings=self._spellings(values),
        )

    def _is_empty(self, name: str) -> bool:
        return name in self._numbers and not self._numbers[name].filled

    def _is_value(self, name: str) -> bool:
        evidence = self._numbers[name]
        if evidence.misfit is None:
            return evidence.filled > 0 and (not evidence.padded or names.names_an_amount(name))
        if 2 * evidence.numeric > evidence.filled:
            if evidence.fractional or names.names_an_amount(name):
                return True  # so that parsing refuses the cell
            self.notes.append(read_as_text(name, evidence.misfit))
        return False

    def _spellings(self, values: Iterable[str]) -> dict[str, str]:
        usual, spellings = self.draft.spellings, dict[str, str]()
        for name, times in self._times.items():
            like_the_events = spellings.get(self.draft.time, "")
            spellings[name] = time_spelling(times, self._options, usual.get(name, like_the_events))
        for name in values:
            spellings[name] = number_spelling(
                self._numbers[name],
                self._numbers.values(),
                self._separator,
                self._options,
                usual.get(name, ""),
            )
        return {name: spelling for name, spelling in spellings.items() if spelling}
