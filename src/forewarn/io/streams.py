"""A file's bytes and text, whatever its compression and encoding."""

import bz2
import gzip
import io
import lzma
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import charset_normalizer

from forewarn.errors import InputError

_BLOCK = 1 << 16
# Among all code pages, a few accents or a pound sign are too little to tell Western text from others.
_USUAL_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError)


def _open_zip(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        members = [m for m in archive.infolist() if not m.is_dir() and not m.filename.startswith("__MACOSX")]
        if len(members) != 1 or members[0].flag_bits & 1:
            raise InputError(f"{path} does not hold exactly one unencrypted file. Unpack it first.")
        return archive.open(members[0])


def _open_zstd(path: Path) -> IO[bytes]:
    import pyarrow

    return io.BufferedReader(pyarrow.input_stream(str(path), compression="zstd"))


_UNPACKERS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"PK\x03\x04": _open_zip,
    b"\x28\xb5\x2f\xfd": _open_zstd,
}


def signature(path: Path) -> bytes:
    with reading(path), path.open("rb") as file:
        return file.read(8)


def is_packed(path: Path) -> bool:
    return signature(path).startswith(tuple(_UNPACKERS))


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Tell of a file that is unreadable, damaged or not in its encoding."""
    try:
        yield
    except UnicodeError as error:
        codec = getattr(error, "encoding", "the expected")
        raise InputError(f"{path} is not all {codec} text. Name its encoding with --encoding.") from None
    except _DAMAGE as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    start = signature(path)
    unpack = next((opener for mark, opener in _UNPACKERS.items() if start.startswith(mark)), None)
    with reading(path), unpack(path) if unpack else path.open("rb") as stream:
        yield stream


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[IO[str]]:
    """Text in which every line ends in a newline alone."""
    with open_bytes(path) as stream:
        yield io.TextIOWrapper(stream, "utf-8-sig" if _is_utf8(encoding) else encoding)


def find_encoding(path: Path) -> str:
    sample = _telling_block(path)
    guess = charset_normalizer.from_bytes(sample, cp_isolation=_USUAL_ENCODINGS, threshold=10).best()
    if guess is None:
        raise InputError(f"Cannot tell the encoding of {path}. If it is text, name one with --encoding.")
    return guess.encoding


@contextmanager
def plain_file(path: Path, encoding: str) -> Iterator[Path]:
    """The file itself if Polars can read it as it is, and otherwise an unpacked UTF-8 copy."""
    with open_bytes(path) as stream:
        head = stream.read(_BLOCK)
    if _is_utf8(encoding) and not is_packed(path) and b"\r" not in head[:-1].replace(b"\r\n", b""):
        yield path
        return
    with ExitStack() as stack:
        copy = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="forewarn-"))) / "plain"
        with open_text(path, encoding) as text, copy.open("w", encoding="utf-8", newline="") as file:
            shutil.copyfileobj(text, file, 1 << 22)
        yield copy


def _is_utf8(encoding: str) -> bool:
    return encoding.lower().replace("-", "").replace("_", "") in ("ascii", "utf8", "utf8sig")


def _telling_block(path: Path) -> bytes:
    """The first block that is not ASCII, ending on a whole character; or else the first block."""
    with open_bytes(path) as stream:
        first = block = stream.read(_BLOCK)
        while block and block.isascii():
            block = stream.read(_BLOCK)
        while not block[-2:].isascii() and len(block) < 2 * _BLOCK and (more := stream.read(4)):
            block += more
    return block or first
