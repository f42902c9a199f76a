"""Open a log together with its subscriptions, however the user has described its tables."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from forewarn.api.inputs.data import open_log, open_table
from forewarn.columns.dates import format_time
from forewarn.errors import InputError, listing, warn
from forewarn.io.options import FileOptions
from forewarn.logs.log import Log
from forewarn.logs.tables import Events
from forewarn.spec import groups
from forewarn.spec.checking import part
from forewarn.subscriptions.contracts import Contracts
from forewarn.subscriptions.reading import describe, read_contracts
from forewarn.subscriptions.schema import Subscriptions, SubscriptionSchema


@dataclass(frozen=True)
class Tables:
    """`events` is what `read_events` takes, with the starts of any subscriptions among its tables."""

    events: Any
    contracts: Contracts | None = None
    dropped: tuple[str, ...] = ()
    """The columns of the subscriptions that their description leaves out."""

    @classmethod
    def of(cls, data: Any, spec: Mapping[str, Any], saved: SubscriptionSchema | None = None) -> "Tables":
        """`saved` is how a model read its subscriptions, which may then be given as a bare source."""
        if isinstance(data, Subscriptions) or (saved and not isinstance(data, Mapping)):
            data = {saved.name if saved else "subscriptions": data}
        if not isinstance(data, Mapping):
            return cls(data)
        tables = dict(data)
        names = [name for name, table in tables.items() if isinstance(table, Subscriptions)]
        if len(names) > 1:
            raise InputError(f"{listing(names)} are all subscriptions. Put their rows in one table.")
        if saved and saved.name not in tables:
            raise InputError(
                f"The table {saved.name!r} is missing. The model was trained with it, so give it too."
            )
        if not (names or saved):
            return cls(tables)
        name = saved.name if saved else names[0]
        given = tables[name] if name in names else Subscriptions(tables[name])
        if len(tables) == 1 and given.where is None:
            given = dataclasses.replace(given, where=spec.get("where"))
        contracts = _contracts(name, given, spec, saved)
        starts = Events(
            contracts.as_events(len(tables) == 1),
            customer=contracts.schema.customer,
            time=contracts.schema.start,
            scheduled=True,
        )
        return cls(
            tables | {name: starts},
            contracts,
            (given.drop,) if isinstance(given.drop, str) else tuple(given.drop),
        )

    def log(self, force: bool, **reading: Any) -> Log:
        alone = self.contracts if self.contracts and len(self.events) == 1 else None
        if alone and alone.schema.where == reading.get("where"):
            reading.pop("where", None)  # it has been applied already
        log = open_log(self.events, **reading)
        if log.census.faults and not force:
            raise InputError(f"{log.census.faults[0]} To go on all the same, use --force.")
        if alone and reading.get("until") is None and (planned := alone.ends_after(log.census.end)):
            warn(
                f"Nothing in {alone.schema.name!r} starts after {format_time(log.census.last_event)}, so "
                f"that is taken for today, and the {planned:,} later ends for planned ones. If the table "
                "was exported later, give that date with --until."
            )
        return log


def _contracts(
    name: str, given: Subscriptions, spec: Mapping[str, Any], saved: SubscriptionSchema | None
) -> Contracts:
    stated = {key: value for key, value in vars(given).items() if value is not None}
    options = FileOptions(**part({**spec, **stated}, groups.Files))
    try:
        raw = open_table(given.source, options)
    except InputError as error:
        raise InputError(f"In the table {name!r}: {error}") from None
    raw = dataclasses.replace(raw, source=f"the table {name!r}")
    if saved is None:
        schema = describe(name, given, raw, options, spec.get("customer"), spec.get("timezone"))
    else:
        named = ("start", "end", "notice", "amount", "term", "where", "cancelled", "customer")
        schema = replace(saved, **{key: stated[key] for key in named if key in stated})
        schema = replace(schema, customer=raw.find(schema.customer))
    return read_contracts(raw, schema, options)
