"""Put the user's own words for events and columns in place of the data's."""

import re
from collections.abc import Mapping

from msgspec.structs import replace

from forewarn.features.measures import Feature


class OwnNames:
    """`names` maps an event type, a column or a feature, as the data spells it, to the words to show."""

    def __init__(self, names: Mapping[str, str]) -> None:
        self._names = names
        longest_first = sorted(names, key=len, reverse=True)
        self._pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, longest_first))})(?!\w)")

    def of(self, name: str) -> str | None:
        return self._names.get(name)

    def text(self, reading: str) -> str:
        """The reading with each name that stands as a whole word replaced."""
        return self._pattern.sub(lambda found: self._names[found[0]], reading) if self._names else reading

    def feature(self, feature: Feature) -> Feature:
        """A copy to take words from. It names events and columns that the log lacks, so it has no values."""
        types = tuple(self._names.get(name, name) for name in feature.stream.types)
        column = feature.column and self._names.get(feature.column, feature.column)
        return replace(feature, stream=replace(feature.stream, types=types), column=column)
