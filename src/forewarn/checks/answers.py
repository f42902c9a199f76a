"""The options with which a user answers a stop, and the stop for a leak."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from forewarn.errors import InputError
from forewarn.io.matching import matching

_MOST_NAMED = 6


@dataclass(frozen=True)
class Answers:
    """`keep` vouches for columns, and `force` for the input as a whole."""

    keep: Sequence[str] = ()
    force: bool = False
    sources: Mapping[str, str] = field(default_factory=dict)
    """For each base column that is made from a column of the input, the name of that column."""

    def keeps(self, source: str) -> bool:
        """Whether a column is vouched for, with or without its table's name before it."""
        spellings = source, source.partition(".")[2] or source
        return any(matching(str(name), [spelling]) for name in self.keep for spelling in spellings)

    @property
    def doubted(self) -> dict[str, str]:
        """The part of `sources` that nobody has vouched for."""
        return {name: source for name, source in self.sources.items() if not self.keeps(source)}


def leak_error(suspects: Mapping[str, str], remedy: str = "") -> InputError:
    """The stop for some columns. `suspects` gives the evidence against each."""
    first = next(iter(suspects))
    evidence = "; ".join(f"{name!r} {why}" for name, why in list(suspects.items())[:_MOST_NAMED])
    return InputError(
        f"Likely leak: {evidence}. If it was recorded after the outcome, leave it out with --drop "
        f"{first!r}{remedy}. If it is truly known beforehand, use --keep {first!r}."
    )
