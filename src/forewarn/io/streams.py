"""A file's text, whatever its compression and encoding."""

import codecs
import io
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from xopen import xopen

from forewarn.errors import InputError
from forewarn.io.locations import DataFile, reading
from forewarn.io.scratch import Scratch
from forewarn.limits import LIMITS, check_limit

_BLOCK = 1 << 18
_UNICODE = ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
_LATIN, _OTHER = ["utf-8", "cp1252", "cp1250"], ["cp1251", "cp932", "gb18030"]


class TextFile:
    """A file that has been read through once, for its unpacked size and its encoding."""

    def __init__(self, file: DataFile, encoding: str | None) -> None:
        self.file, self.name = file, file.name
        with reading(file.name), xopen(file.path, "rb", threads=0) as stream:
            first = block = stream.read(_BLOCK)
            start = first[:4096].translate(None, b"\0\xef\xbb\xbf\xfe\xff").lstrip()
            self.is_json = re.match(rb'\[?\s*\{\s*"[^"]*"\s*:', start) is not None
            self.is_json_array = re.match(rb"\[\s*[{\]]", start) is not None
            self.size, line, sample = 0, 0, b""
            while block:
                if not sample and not block.isascii():
                    sample = block = block + stream.readline(_BLOCK)
                self.size += len(block)
                line = 0 if b"\n" in block or b"\r" in block else line + len(block)
                if self.is_json_array:
                    check_limit("bytes in a JSON array", self.size, f"Export {file.name} as JSON Lines.")
                elif line > (most := LIMITS["bytes in a line"]):
                    raise InputError(
                        f"{file.name} has a line of over {most:,} bytes. Export one row to a line."
                    )
                block = stream.read(_BLOCK)
        self.encoding = codecs.lookup(encoding or _detect_encoding(first, sample)).name
        self.line_size = len(first) // (max(first.count(b"\n"), first.count(b"\r")) + 1) + 1
        self._mac_lines = re.search(rb"\r[^\n]", first) is not None

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        """The text, in which every line ends in a newline alone."""
        with reading(self.name), xopen(self.file.path, "rb", threads=0) as stream:
            yield io.TextIOWrapper(stream, "utf-8-sig" if self.encoding == "utf-8" else self.encoding)

    @contextmanager
    def plain(self) -> Iterator[Path]:
        """The file itself if Polars can read it as it is, and otherwise an unpacked copy in UTF-8."""
        unpacked = self.size == self.file.path.stat().st_size
        if unpacked and self.encoding == "utf-8" and not self._mac_lines:
            yield self.file.path
            return

        def copy(path: Path) -> None:
            with path.open("w", encoding="utf-8", newline="") as file:
                shutil.copyfileobj(text, file, 1 << 22)

        with self.open() as text:
            scratch = Scratch()
            yield scratch.keep(copy)


def _detect_encoding(first: bytes, sample: bytes) -> str:
    """Judge by the first block of the file, and the first block that is not ASCII."""
    wide = first.count(0) > len(first) / 20 or first.startswith((codecs.BOM_LE, codecs.BOM_BE))
    if not (wide or sample) or first.startswith(codecs.BOM_UTF8):
        return "utf-8"
    import chardet

    # Among dates and figures a few words would go unnoticed, and a lone accent is no sign of another script.
    words = b" ".join(w for w in dict.fromkeys(re.findall(rb"[@-\xff]+", sample)) if not w.isascii()) + b" "
    latin = not re.search(rb"[\x80-\xff]{2}|[\x81-\x83]", words)
    choices = _UNICODE if wide else _LATIN if latin else _LATIN + _OTHER
    guesses = chardet.detect_all(
        first if wide else words,
        ignore_threshold=True,
        include_encodings=choices,
        no_match_encoding=choices[0],
        compat_names=False,
    )
    # Windows-1252 is by far the commonest code page, so it wins a near tie.
    best = max(guesses, key=lambda guess: guess["confidence"] + 0.01 * (guess["encoding"] == "cp1252"))
    return best["encoding"] or "cp1252"
