"""What a column's name says about it."""

import re
from collections.abc import Iterable, Sequence

from forewarn.errors import InputError, listing
from forewarn.io.matching import plain

_PEOPLE = "customer cust user account client member subscriber visitor player student person shopper buyer"
_MARKED_KEYS = ("id", "key", "no", "number", "num", "nr", "uuid", "code", "ref")
_KEYS = ("", *_MARKED_KEYS)
_HAPPENINGS = "event order invoice transaction txn purchase activity action visit session sale log payment"
_WHEN = ("timestamp", "datetime", "time", "date", "ts", "at", "dt", "day")


def _pairs(heads: str, tails: Sequence[str]) -> set[str]:
    return {head + tail for head in heads.split() for tail in tails}


_CUSTOMER_KEYS = _pairs(_PEOPLE, _MARKED_KEYS) | _pairs("id", _PEOPLE.split()) | {"uid", "distinctid"}
_OTHER_KEYS = _pairs("household patient donor guest", _MARKED_KEYS)
# A later tier counts only when no column has a name from an earlier one.
_USUAL: dict[str, list[set[str]]] = {
    "customer": [
        _CUSTOMER_KEYS,
        set(_PEOPLE.split()),
        {"userpseudoid", "anonymousid", "cid", "msno", "username", "email", "customeremail"},
        _OTHER_KEYS,
    ],
    "time": [
        _pairs(_HAPPENINGS, _WHEN)
        | _pairs("created occurred ordered purchased logged happened", ("at", "on", "date", "time", ""))
        | {"timestamp", "datetime", "time", "date", "ts"},
        {"day", "dt", "when", "datum", "fecha"},
    ],
    "event": [
        _pairs("event action activity", ("", "type", "name", "kind")),
        _pairs("transaction interaction behavior behaviour", ("type",)) | {"type", "kind"},
    ],
    "order": [_pairs("order invoice basket receipt", _KEYS), _pairs("transaction txn", _KEYS)],
    "cutoff": [_pairs("cutoff asof snapshot", ("", "time", "date", "at"))],
    "label": [{"label"}, {"target", "outcome", "y", "churn", "churned"}],
}
_CODE_WORDS = {
    "id",
    "uuid",
    "guid",
    "key",
    "code",
    "sku",
    "upc",
    "ean",
    "barcode",
    "zip",
    "zipcode",
    "postcode",
    "phone",
    "ref",
    "version",
}
_CODE_NAMES = _pairs(f"{_PEOPLE} order invoice product item store shop article row", _KEYS) | _pairs(
    f"{_HAPPENINGS} stock postal phone card ticket serial device", _MARKED_KEYS
)
_CODE_NAMES |= _CUSTOMER_KEYS | _OTHER_KEYS
_AMOUNT_WORDS = set(
    "amount amt price cost revenue total value spend sales quantity qty count income salary balance"  # noqa: SIM905
    " fee charge charges age duration seconds minutes days clicks".split()
)
_DATE_WORDS = {"date", "datum", "fecha", "dob", "birthday", "joined", "created", "registered", "signup"}
_CALENDAR_WORDS = {"year", "quarter", "month", "week", "day", "weekday", "dow", "hour", "minute"}
_CALENDAR_FILLERS = {"of", "iso", "fiscal", "calendar", *_MARKED_KEYS, *_HAPPENINGS.split()}


def usual_column(columns: Iterable[str], kind: str) -> str | None:
    """The one column with a usual name for `kind`."""
    found = usual_columns(columns, kind)
    if len(found) > 1:
        remedy = "Rename all but one" if kind in ("cutoff", "label") else f"Choose one with --{kind}"
        raise InputError(f"The {kind} column could be any of {listing(found)}. {remedy}.")
    return found[0] if found else None


def usual_columns(columns: Iterable[str], kind: str) -> list[str]:
    names = {column: plain(re.sub(r"(?i)\W*(\(.*\)|#|[ _]utc)$", "", column)) for column in columns}
    tiers = ([column for column, name in names.items() if name in tier] for tier in _USUAL[kind])
    return next((found for found in tiers if found), [])


def names_a_code(name: str) -> bool:
    words = _words(name)
    return plain(name) in _CODE_NAMES or bool(_CODE_WORDS & set(words[-1:])) or words[:1] == ["id"]


def names_an_amount(name: str) -> bool:
    return bool(_AMOUNT_WORDS & set(_words(name))) and not names_a_code(name)


def names_a_date(name: str) -> bool:
    return bool({"date", "timestamp", "datetime", "at", "dt", "ts"} & set(_words(name)[-1:]))


def hints_at_a_date(name: str) -> bool:
    """Whether it often names a date, though "joined" may be a flag and "created" a count."""
    return bool(_DATE_WORDS & set(_words(name))) and not names_an_amount(name) and not names_a_code(name)


def hints_at_a_time(name: str) -> bool:
    """Also "ship_time", though "watch_time" is a duration."""
    return hints_at_a_date(name) or _words(name)[-1:] == ["time"]


def names_a_calendar_part(name: str) -> bool:
    """Such as "week_no" or "order_month", but not "price_per_day"."""
    words = set(_words(name)) - _CALENDAR_FILLERS
    return bool(words) and words <= _CALENDAR_WORDS


def names_nothing(name: str) -> bool:
    """Whether it is an index that a data frame left in its export."""
    return bool(re.fullmatch(r"Unnamed: \d+|__index_level_\d+__|index|row\.?names?", name))


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
