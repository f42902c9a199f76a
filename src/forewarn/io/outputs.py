"""Write files so that a kill, a full disk or Ctrl-C never harms the one that was there."""

import os
import secrets
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import polars as pl

from forewarn.errors import InputError
from forewarn.io.locations import PARQUET, cloud_system, cloud_url, reading
from forewarn.io.scratch import Scratch, mark_temporary, remove

# A signed number is no formula. Nor can one word run anything, and identifiers such as -Nx3 must not change.
_FORMULA, _NUMBER, _WORD = r"^[-=+@\t\r]", r"^[-+]\p{Sc}?[0-9.,]*([eE][-+]?[0-9]+)?%?$", r"^[-+@][\w.-]*$"


def check_output(path: str | os.PathLike[str], inputs: Iterable[Path] = ()) -> None:
    """Refuse a path that could not or should not be written, before the work starts."""
    if url := cloud_url(path):
        if url in map(cloud_url, inputs):
            raise InputError(f"The output {url} is also an input. Give --out another name.")
        with reading(url, verb="write"):
            system, key = cloud_system(url)
            if system.isdir(key) or not system.exists(key.partition("/")[0]):
                raise InputError(f"The output {url} is a folder, or its bucket is not there. Change --out.")
        return
    path = Path(path)
    try:
        if path.is_dir():
            raise InputError(f"The output {path} is a folder. Give --out a file's name.")
        if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
            raise InputError(f"The output {path} is also an input. Give --out another name.")
        if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
            raise InputError(f"The output {path} is not a writable file. Give --out another name.")
        if not path.parent.is_dir():
            raise InputError(f"The folder of {path} does not exist. Create it, or change --out.")
        remove(_reserve_beside(path.resolve()))
    except OSError as error:
        raise _unwritable(path, error) from None


def check_table_suffix(path: str | os.PathLike[str]) -> None:
    if Path(path).suffix.lower() not in (".csv", *PARQUET):
        raise InputError(f"Cannot tell the format of {path}. End --out with .csv or .parquet.")


def check_distinct(columns: Iterable[str]) -> None:
    """Refuse an input's column that would be written beside one of the same name."""
    for name, times in Counter(columns).items():
        if times > 1:
            raise InputError(f"The output has its own column {name!r}. Rename it in the input.")


@contextmanager
def atomic(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A temporary path that replaces `path` once it is whole and on disk."""
    if url := cloud_url(path):
        scratch = Scratch()
        with atomic(local := scratch.keep(Path.touch)) as written:
            yield written
        with reading(url, verb="write"):  # an object appears only when its upload is complete
            system, key = cloud_system(url)
            system.put_file(str(local), key)
        return
    target, draft = Path(path).resolve(), None
    try:
        draft = _reserve_beside(target)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:
        raise _unwritable(Path(path), error) from None
    finally:
        if draft is not None:
            remove(draft)


def write_frames(frames: Iterable[pl.DataFrame], path: str | os.PathLike[str]) -> tuple[int, int]:
    """Stream frames with the same columns into one CSV or Parquet file, and give its rows and columns."""
    check_table_suffix(path)
    write = _write_parquet if Path(path).suffix.lower() in PARQUET else _write_csv
    shapes = []

    def counted() -> Iterator[pl.DataFrame]:
        for frame in frames:
            shapes.append(frame.shape)
            yield frame

    rest = counted()
    with atomic(path) as draft:
        write(next(rest, pl.DataFrame()), rest, draft)
    return sum(rows for rows, _ in shapes), shapes[0][1] if shapes else 0


def as_text(cell: str) -> str:
    """The text of a cell that no spreadsheet will run as a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def _write_csv(first: pl.DataFrame, rest: Iterator[pl.DataFrame], path: Path) -> None:
    with path.open("wb") as file:
        for index, frame in enumerate(chain([first], rest)):
            types = enumerate(frame.dtypes)
            texts = (
                _as_texts(place) for place, dtype in types if dtype in (pl.String, pl.Categorical, pl.Enum)
            )
            frame = frame.with_columns(texts).rename(as_text)
            frame.write_csv(file, include_header=index == 0, datetime_format="%Y-%m-%d %H:%M:%S%.f")


def _as_texts(place: int) -> pl.Expr:
    """`as_text` for a column. The first column holds the identifiers."""
    cells = pl.nth(place).cast(pl.String)
    harmless = cells.str.contains(_NUMBER if place else f"{_NUMBER}|{_WORD}")
    return pl.when(~cells.str.contains(_FORMULA) | harmless).then(cells).otherwise("'" + cells)


def _write_parquet(first: pl.DataFrame, rest: Iterator[pl.DataFrame], path: Path) -> None:
    from pyarrow import parquet

    schema = first.head(0).to_arrow().schema
    with parquet.ParquetWriter(path, schema, use_dictionary=False) as writer:
        for frame in chain([first], rest):
            writer.write_table(frame.cast(first.schema).to_arrow())


def _reserve_beside(path: Path) -> Path:
    draft = path.with_name(f".{path.name[:40]}.{secrets.token_hex(4)}.part")
    draft.touch(exist_ok=False)
    return mark_temporary(draft)


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write {path}: {error.strerror or error}. Make room, or change --out.")
