"""What the rows of a table of events show about its columns."""

from collections import Counter
from collections.abc import Iterable

import msgspec
import polars as pl

from forewarn.columns import names
from forewarn.columns.dates import TimeEvidence, time_spelling
from forewarn.columns.numbers import NumberEvidence, number_spelling, read_as_text
from forewarn.columns.roles import ColumnEvidence
from forewarn.columns.variety import Variety
from forewarn.io.options import FileOptions
from forewarn.io.raw import RawTable
from forewarn.logs.intake.draft import ANOTHER_DATE, draft_schema
from forewarn.logs.schema import LogSchema, Request

_VALUE, _TEXT = "value", "text"
_MOSTLY = 0.5
_STAND_IN_NUMBERS = [0, -1, *(10**digits - 1 for digits in range(4, 11))]
_STAND_IN_WORDS = ["guest", "anonymous", "anon", "unknown", "undefined", "(not set)", "walk-in", "gast"]
_STAND_INS = [
    *map(str, _STAND_IN_NUMBERS),
    *("0.0", "00000000-0000-0000-0000-000000000000", *("0" * digits for digits in range(2, 11))),
    *(spell(word) for word in _STAND_IN_WORDS for spell in (str.lower, str.upper, str.title)),
]


class Survey:
    """Judges a log's columns from all of its rows, which may come in batches."""

    def __init__(self, first: RawTable, request: Request, options: FileOptions, whole: bool = False) -> None:
        """`first` has every column, and any of the rows. `whole` says that all the rows come in one batch."""
        self._request, self._options, self._separator, self._whole = request, options, first.separator, whole
        self.draft = draft = draft_schema(first, request)
        stated = request.like.values if request.like else request.values
        self._stated = stated and {name if request.like else first.find(name) for name in stated}
        self._times = {name: TimeEvidence() for name in (draft.time, *request.known.values())}
        self._numbers = {name: NumberEvidence() for name in draft.values if request.like}
        unsettled = () if request.like else (*draft.values, *draft.texts)
        self._columns = {name: ColumnEvidence(name, name in draft.values) for name in unsettled}
        self._numbers |= {name: self._columns[name].numbers for name in unsettled if name in draft.values}
        self._varieties = {name: Variety(name) for name in unsettled}
        self._identifiers = {} if request.like else _possible_identifiers(first, draft, request)
        self._varieties |= {name: variety for name, variety in self._identifiers.items() if name in unsettled}
        self.rows, self.stand_ins = 0, Counter[str]()
        """How often the customer is one of the values that exports write for somebody unknown."""
        self.notes: list[str] = []
        keys = () if request.like else (draft.customer, draft.event, draft.order)
        self.judged = [*self._times, *self._numbers, *unsettled, *filter(None, keys)]
        """The columns that `add` reads."""

    def add(self, raw: RawTable) -> None:
        for name, times in self._times.items():
            times.add(raw, name)
        if self._request.like:
            for name, numbers in self._numbers.items():
                numbers.add(raw, raw.find(name))
            return
        for name, column in self._columns.items():
            column.add(raw)
            settled = self._whole or raw.frame[name].dtype.is_numeric()
            if not (settled and column.is_number(1)) and name not in self._identifiers:
                self._varieties[name].add(raw)
        for variety in self._identifiers.values():
            variety.add(raw)
        self.rows += raw.frame.height
        self.stand_ins.update(_stand_ins(raw.frame[self.draft.customer]))

    def merge(self, later: "Survey") -> None:
        """Take in a survey of other rows of the same source."""
        for name, times in self._times.items():
            times.merge(later._times[name])
        for name, numbers in self._numbers.items() if self._request.like else ():
            numbers.merge(later._numbers[name])
        for name, column in self._columns.items():
            column.merge(later._columns[name])
        for name, variety in (self._varieties | self._identifiers).items():
            variety.merge((later._varieties | later._identifiers)[name])
        self.rows += later.rows
        self.stand_ins.update(later.stand_ins)

    def schema(self) -> LogSchema:
        draft = self.draft if self._request.like else self._judged()
        zoned = self._times[draft.time].zoned
        return msgspec.structs.replace(draft, zoned=zoned, spellings=self._spellings(draft.values))

    def _judged(self) -> LogSchema:
        identifier = next(filter(self._identifies_events, self._identifiers), None)
        roles = {name: self._role(name, identifier) for name in sorted(self._columns)}
        reasons = self.draft.reasons | {
            name: why for name, why in roles.items() if why not in (_VALUE, _TEXT)
        }
        return msgspec.structs.replace(
            self.draft,
            values=tuple(name for name, role in roles.items() if role == _VALUE),
            texts=tuple(name for name, role in roles.items() if role == _TEXT),
            ignored=tuple(sorted(reasons)),
            reasons=reasons,
            identifier=identifier,
        )

    def _role(self, name: str, identifier: str | None) -> str:
        """Whether a column is a value or a text, or else why it is not used."""
        column, stated = self._columns[name], self._stated
        if name in (stated or ()):
            return _VALUE
        if name in self._request.link_keys:
            return _TEXT
        if column.is_empty or column.is_date:
            return "empty" if column.is_empty else ANOTHER_DATE
        if column.is_number(_MOSTLY):
            return _VALUE if stated is None or name in self._request.known else "not named with --value"
        if misfit := column.misfit(_MOSTLY):
            self.notes.append(read_as_text(name, misfit))
        if name == identifier:
            return "identifies each event"
        return "a different value in nearly every row" if self._varieties[name].is_unique else _TEXT

    def _identifies_events(self, name: str) -> bool:
        """Whether each of a column's values is on one row, or on copies of it."""
        variety = self._identifiers[name]
        if names.usual_columns([name], "identifier"):
            return variety.distinct_share > 0.2 and variety.rows_per_value < 1.02
        enough = variety.filled >= max(100, self.rows / 2)
        return enough and variety.distinct_share > 0.6 and variety.rows_per_value == 1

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


def _possible_identifiers(first: RawTable, draft: LogSchema, request: Request) -> dict[str, Variety]:
    """The columns that might tell events apart, likeliest first, each with what its copies must agree in."""
    keys = [name for name in (draft.customer, draft.time, draft.event) if name]
    details = [name for name in (*draft.values, *draft.texts) if name not in request.known]
    codes = [name for name in draft.labels if name not in (*request.link_keys, *request.known)]
    named = {
        name: Variety(name, keys[:1]) for tier in names.usual_tiers(codes, "identifier") for name in tier
    }
    others = [name for name in codes if name not in named and not names.names_a_visit(name)]
    # Most codes, such as those of products, are on different rows among the first few.
    rows = pl.DataFrame([first.frame[name] for name in (*keys, *details)]).hash_rows() if others else None
    for name in others:
        pairs = pl.DataFrame({"value": first.frame[name], "row": rows}).drop_nulls()
        if pairs.n_unique() == pairs["value"].n_unique():
            named[name] = Variety(name, keys + details)
    return named


def _stand_ins(customers: pl.Series) -> dict[str, int]:
    if customers.dtype.is_numeric():
        numbers = pl.Series(_STAND_IN_NUMBERS).cast(customers.dtype, strict=False).drop_nulls()
        numbers = numbers.filter(numbers.is_between(customers.min() or 0, customers.max() or 0))
        return {str(int(number)): int((customers == number).sum()) for number in numbers}
    if customers.dtype in (pl.String, pl.Categorical, pl.Enum):
        text = customers.cast(pl.String)
        found = text.filter(text.is_in(_STAND_INS)).replace("0.0", "0")
        return dict(found.alias("key").value_counts().iter_rows())
    return {}
