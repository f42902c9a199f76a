"""Lists of customers who must not be flagged: those to leave out, and those who were flagged lately."""

from collections.abc import Iterable, Sequence

import polars as pl

from forewarn.columns.dates import NO_TIME
from forewarn.columns.durations import Duration, parse_duration
from forewarn.columns.identifiers import canonical_keys
from forewarn.columns.tables import read_keys, read_times
from forewarn.errors import InputError
from forewarn.features.attributes import customer_column
from forewarn.io.matching import matching
from forewarn.io.raw import RawTable, first_true

_TRUTHS = dict.fromkeys(("true", "t", "1", "yes"), True) | dict.fromkeys(("false", "f", "0", "no"), False)


def read_mark(scores: RawTable, name: str) -> pl.Series:
    """A score file's `flagged` or `control`, however a spreadsheet or a database has respelled it."""
    name = scores.find(name)
    text = canonical_keys(scores.frame[name]).str.to_lowercase().fill_null("false")
    marks = text.replace_strict(_TRUTHS, default=None, return_dtype=pl.Boolean)
    if (row := first_true(marks.is_null())) is not None:
        raise InputError(f"{scores.cell(name, row)} is neither true nor false. Give a file that score wrote.")
    return marks


def flagged_rows(scores: RawTable, customer: str) -> tuple[RawTable, pl.DataFrame]:
    """The flagged rows of a log's score file, and their `key` and `cutoff` in microseconds."""
    flagged = scores.filter(read_mark(scores, "flagged"))
    if not len(flagged.frame):
        return flagged, pl.DataFrame(schema={"key": pl.String, "cutoff": pl.Int64})
    keys, cutoffs = read_keys(flagged, customer_column(flagged, customer)), read_times(flagged, "cutoff")
    if (row := first_true(pl.Series(cutoffs == NO_TIME))) is not None:
        raise InputError(f"{flagged.where(row)} has no cutoff. Give a file that score wrote.")
    return flagged, pl.DataFrame({"key": keys, "cutoff": cutoffs})


class Exclusions:
    """The customers of `--exclude`. Of a score file, these are only the flagged."""

    def __init__(self, table: RawTable, force: bool = False) -> None:
        names = table.frame.columns
        scored = any(matching(name, names) for name in ("cutoff", "probability", "expected"))
        self._table = (
            table.filter(read_mark(table, "flagged")) if scored and matching("flagged", names) else table
        )
        self._force, self._keys = force, pl.Series(dtype=pl.String)

    def holds(self, keys: pl.Series) -> pl.Series:
        """Whether each of these canonical identifiers is excluded. Their name finds the list's column."""
        table = self._table
        self._keys = table.remember(
            keys.name, lambda: read_keys(table, customer_column(table, keys.name)).drop_nulls()
        )
        return keys.is_in(self._keys.implode()).fill_null(False)

    def check_known(self, everyone: Iterable[pl.Series]) -> None:
        """Stop if the list names none of the input's customers, which is a sign of another spelling."""
        example = None
        for keys in () if self._force or not len(self._keys) else everyone:
            if keys.is_in(self._keys.implode()).any():
                return
            example = keys.drop_nulls().first() or example
        if example is not None:
            raise InputError(
                f"--exclude matches nobody: {self._table.source} has customers such as {self._keys[0]!r}, "
                f"and the input such as {example!r}. Spell them alike, or give --force if none is here."
            )


class CoolDown:
    """Those who were flagged less than `length` before a cutoff, in some earlier score files.

    The held-back cool down too. They would otherwise be flagged every time, and in the end fill the list.
    """

    def __init__(self, earlier: Sequence[RawTable], customer: str | None, length: Duration | None) -> None:
        """`customer` is the log's column of identifiers, and None for a table."""
        if customer is None:
            raise InputError("A table's scores have no dates to cool down from. Give them to --exclude.")
        if length is None or not earlier:
            raise InputError("Give both --cool-down, such as 30d, and --earlier, the earlier score files.")
        self._length = parse_duration("--cool-down", length)
        self._flags = pl.concat(flagged_rows(scores, customer)[1] for scores in earlier)

    def holds(self, keys: pl.Series, cutoffs: pl.Series) -> pl.Series:
        """A flag at the same cutoff does not count, so a run that is repeated gives the same list."""
        times, cooling = cutoffs.dt.epoch("us"), pl.repeat(False, len(keys), eager=True)
        for cutoff in times.unique():
            lately = self._flags.filter(pl.col("cutoff").is_between(cutoff - self._length, cutoff, "none"))
            cooling |= (times == cutoff) & keys.is_in(lately["key"].implode())
        return cooling
