"""Match the names of the user's tables to the tables that a model was trained on."""

from collections.abc import Mapping, Sequence

from forewarn.errors import InputError, listing
from forewarn.logs.schema import LogSchema, TableSchema

_UNNAMED = "events"
"""The key of a table that was given alone in training."""


def tables_of(schema: LogSchema) -> tuple[TableSchema, ...]:
    return schema.tables or (TableSchema("", schema),)


def keys_of(table: TableSchema) -> list[str]:
    """The key of the table itself, and then that of its link's lookup if it has one."""
    key = table.name or _UNNAMED
    return [key, f"{key}.via"] if table.link else [key]


def table_keys(schema: LogSchema) -> list[str]:
    return [key for table in tables_of(schema) for key in keys_of(table)]


def matched_names(given: str | Mapping[str, str], keys: Sequence[str]) -> dict[str, str]:
    """The user's name for each of the `keys`. One name by itself will do for a model of one table."""
    names = dict(given) if isinstance(given, Mapping) else {keys[0]: given}
    if len(keys) == len(names) == 1:
        return dict(zip(keys, names.values()))
    if names.keys() != set(keys):
        wanted = " ".join(f"--table {key}=NAME" for key in keys) if len(keys) > 1 else "--table NAME"
        found = listing(given) if isinstance(given, Mapping) else "one name"
        raise InputError(f"The model reads {listing(keys)}, and it was given {found}. Give {wanted}.")
    return names
