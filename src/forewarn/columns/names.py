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
        {"distinctid"},
        _CUSTOMER_KEYS,
        set(_PEOPLE.split()),
        {"userpseudoid", "anonymousid", "cid", "msno", "username", "email", "customeremail"},
        _OTHER_KEYS,
    ],
    "device": [{"amplitudeid"}, {"deviceid", "clientid", "cookieid"}],
    "place": [_pairs("page screen", ("", "name", "type")) | {"verb", "operation", "step"}],
    "identifier": [
        {"insertid", "messageid", "eventuuid", "uuid", "guid"},
        _pairs("event row log record activity hit", ("id", "key")) | {"id"},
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
_CARD_DIGITS = re.compile(
    r"(^|card|cc|pan|method|source)((last|first)(4|four|6|six)(digits)?|iin|mcc|cvv)$|(card|cc)(bin|digits|suffix)$"
)
_AMOUNT_WORDS = set(
    "amount amt price cost revenue total value spend sales quantity qty count income salary balance"  # noqa: SIM905
    " fee charge charges age duration seconds minutes days clicks".split()
)
_DATE_WORDS = {"date", "datum", "fecha", "dob", "birthday", "joined", "created", "registered", "signup"}
_CALENDAR_WORDS = {"year", "quarter", "month", "week", "day", "weekday", "dow", "hour", "minute"}
_CALENDAR_FILLERS = {
    "of",
    "card",
    "exp",
    "expiry",
    "properties",
    "iso",
    "fiscal",
    "calendar",
    *_MARKED_KEYS,
    *_HAPPENINGS.split(),
}


def usual_column(columns: Iterable[str], kind: str) -> str | None:
    """The one column with a usual name for `kind`."""
    found = usual_columns(columns, kind)
    return only_column(found, kind) if found else None


def only_column(found: Sequence[str], kind: str) -> str:
    if len(found) > 1:
        remedy = "Rename all but one" if kind in ("cutoff", "label") else f"Choose one with --{kind}"
        raise InputError(f"The {kind} column could be any of {listing(found)}. {remedy}.")
    return found[0]


def usual_columns(columns: Iterable[str], kind: str) -> list[str]:
    """The columns with the likeliest names for `kind`."""
    return next(iter(usual_tiers(columns, kind)), [])


def usual_tiers(columns: Iterable[str], kind: str) -> list[list[str]]:
    """The columns with usual names for `kind`, in groups from the likeliest.

    A nested field, such as `properties.time`, comes after every plain column, and needs a likely name.
    """
    bare = {column: re.sub(r"(?i)\W*(\(.*\)|#|[ _]utc)$|\$", "", column) for column in columns}
    plains = {column: plain(name) for column, name in bare.items()}
    known = set().union(*_USUAL[kind])
    leaves = {c: plain(name.rpartition(".")[2]) for c, name in bare.items() if plains[c] not in known}
    tiers = [[column for column, name in plains.items() if name in tier] for tier in _USUAL[kind]]
    nested = _USUAL[kind][: 2 if kind == "customer" else 1]
    tiers += [[column for column, name in leaves.items() if name in tier] for tier in nested]
    return [tier for tier in tiers if tier]


def names_a_code(name: str) -> bool:
    words, leaf = _words(name), plain(name.rpartition(".")[2])
    listed = plain(name) in _CODE_NAMES or (leaf in _CODE_NAMES and leaf.endswith(_MARKED_KEYS))
    card = bool(_CARD_DIGITS.search(plain(name)) or _CARD_DIGITS.search(leaf))
    return listed or card or bool(_CODE_WORDS & set(words[-1:])) or words[:1] == ["id"]


def names_a_visit(name: str) -> bool:
    """Whether it names a group of events, which may well all look alike."""
    return bool(re.search("session|visit|batch", plain(name)))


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
