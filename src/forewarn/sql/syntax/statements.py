"""Write stages out as one statement or, where that would be too long for the engine, as several."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from forewarn.errors import InputError
from forewarn.sql.syntax.expressions import Dialect, harmless

PIECE_BYTES = 200_000
"""The size of the pieces into which trees and lookup tables are cut, so that they can be shared out."""


@dataclass(frozen=True)
class Stage:
    name: str
    comment: str
    queries: Sequence[str]
    """The stage is their rows together. Only a long table of constants has more than one."""
    reads: frozenset[str] = frozenset()
    """The stages that it selects from, among which a recursive one counts itself."""


def statements(dialect: Dialect, heading: Sequence[str], stages: Sequence[Stage], last: Stage) -> list[str]:
    """The last statement gives the result. Any before it fill temporary tables."""
    written, most = [_with(dialect, stages, last)], dialect.engine.most_statement_bytes
    if most and _size(written[0]) + PIECE_BYTES // 10 > most:
        written = list(_through_tables(dialect, stages, last, most // 2))
        heading = [*heading, f"Run these {len(written)} statements one at a time, in one session."]
    written[0] = "".join(f"/* {harmless(line)} */\n" for line in heading) + written[0]
    if most and (longest := max(map(_size, written))) > most:
        raise InputError(
            f"A statement would take {longest:,} bytes, and {dialect.name} allows {most:,}. "
            "Export a smaller model with --use stepwise."
        )
    return written


def in_pieces(texts: Iterable[str], most: int) -> Iterator[list[str]]:
    """Consecutive groups of up to `most` texts, which end once they reach `PIECE_BYTES`."""
    piece, size = [], 0
    for text in texts:
        piece.append(text)
        size += _size(text)
        if size >= PIECE_BYTES or len(piece) == most:
            yield piece
            piece, size = [], 0
    if piece:
        yield piece


def _through_tables(dialect: Dialect, stages: Sequence[Stage], last: Stage, room: int) -> Iterator[str]:
    """Constants become tables, and so does each stage at which the text so far has passed `room`."""
    waiting: list[Stage] = []
    for stage in stages:
        constant = not stage.reads and _size(stage.queries[0]) > room // 100
        if stage.name in stage.reads or not (constant or _size(_with(dialect, waiting, stage)) > room):
            waiting.append(stage)
            continue
        first = Stage(stage.name, stage.comment, stage.queries[:1], stage.reads)
        yield f"CREATE OR REPLACE TEMPORARY TABLE {stage.name} AS\n{_with(dialect, waiting, first)}"
        yield from (f"INSERT INTO {stage.name}\n{query}" for query in stage.queries[1:])
    yield _with(dialect, waiting, last)


def _with(dialect: Dialect, stages: Sequence[Stage], last: Stage) -> str:
    """The last stage's query, after those of the stages that it needs."""
    needed, parts, recursive = set(last.reads), [], False
    for stage in reversed(stages):
        if stage.name in needed:
            needed |= stage.reads
            recursive |= stage.name in stage.reads
            comment = f"/* {harmless(stage.comment)} */\n" * bool(stage.comment)
            kept = "MATERIALIZED " * dialect.engine.inlines_stages
            parts.append(f"{comment}{stage.name} AS {kept}(\n{_body(stage)}\n)")
    opening = f"WITH{' RECURSIVE' * recursive}\n" + ",\n\n".join(reversed(parts)) + "\n\n"
    return opening * bool(parts) + _body(last)


def _body(stage: Stage) -> str:
    return "\nUNION ALL\n".join(stage.queries)


def _size(text: str) -> int:
    return len(text.encode())
