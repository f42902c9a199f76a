"""What a user can state about a source, where the reader cannot tell."""

import codecs
import re

import msgspec

from forewarn.errors import InputError, check_choice

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}


class FileOptions(msgspec.Struct, frozen=True):
    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    sheet: str | None = None
    query: str | None = None

    def __post_init__(self) -> None:
        if self.decimal is not None:
            check_choice("--decimal", self.decimal, ".,")
        if self.delimiter is not None and not re.fullmatch(r"[\x01-\t -!#-~]", self.delimiter):
            raise InputError(f"--separator cannot be {self.separator!r}. Give one character, or 'tab'.")
        try:
            "a".encode(codecs.lookup(self.encoding or "utf-8").name)
        except LookupError:
            raise InputError(f"--encoding {self.encoding!r} is unknown. Try utf-8 or cp1252.") from None

    @property
    def delimiter(self) -> str | None:
        """The separator as a character."""
        return self.separator and _SEPARATOR_NAMES.get(self.separator.lower(), self.separator)

    @property
    def layout(self) -> "FileOptions":
        """What a model saves for the next file. The spellings of its columns are saved with them."""
        return FileOptions(self.separator, self.encoding, sheet=self.sheet)

    @property
    def spellings(self) -> "FileOptions":
        """What also holds for the files that come with the main one."""
        return FileOptions(decimal=self.decimal, date_format=self.date_format)


NO_OPTIONS = FileOptions()
