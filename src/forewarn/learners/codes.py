"""Response codes of numbered levels: P(class | level), smoothed toward the prior."""

from collections.abc import Sequence

import numpy as np

from forewarn.parallel import kernel

Splits = Sequence[tuple[np.ndarray, np.ndarray]]


def class_indicators(labels: np.ndarray, classes: int) -> np.ndarray:
    """A row for each class but the first, whose code the others imply."""
    return (labels == np.arange(1, classes)[:, None]).astype(np.float32)


def code_table(
    levels: np.ndarray, count: int, hits: np.ndarray, rows: np.ndarray, smooth: float | None
) -> np.ndarray:
    """Codes from the given rows: a row per class, and a column per level and for an unseen one.

    `smooth` is the prior's weight in rows. None estimates it.
    """
    table = np.empty((len(hits), count + 1))
    for hit, codes in zip(hits, table):
        _fill_codes(levels, hit, rows, -1.0 if smooth is None else float(smooth), codes)
    return table


def out_of_fold(
    levels: np.ndarray, count: int, hits: np.ndarray, splits: Splits, smooth: float | None
) -> np.ndarray:
    """A row per class of each row's code from the other side of its split.

    Rows that no split validates, such as the earliest of a forward split, get the first split's prior.
    """
    codes = np.empty((len(hits), len(levels)))
    for number, (train, valid) in enumerate(splits):
        for row, table in zip(codes, code_table(levels, count, hits, train, smooth)):
            if not number:
                row[:] = table[-1]
            row[valid] = table.take(levels.take(valid))
    return codes


@kernel
def _fill_codes(
    levels: np.ndarray, hit: np.ndarray, rows: np.ndarray, smooth: float, codes: np.ndarray
) -> None:
    # A level's rows and sum are neighbours in memory, and unsigned positions skip the test for negative ones.
    tallies, total, total_square = np.zeros((len(codes), 2)), 0.0, 0.0
    for place in range(len(rows)):
        row = np.uint64(rows[place])
        level, response = np.uint64(levels[row]), hit[row]
        tallies[level, 0] += 1
        tallies[level, 1] += response
        total, total_square = total + response, total_square + response * response
    prior = total / max(len(rows), 1)
    variance = total_square / max(len(rows), 1) - prior * prior
    if smooth < 0:
        # Empirical Bayes: the one-way ANOVA estimate of the share of variance that lies between levels.
        seen, between, squares = 0, 0.0, 0.0
        for level in range(len(codes)):
            size, found = tallies[level, 0], tallies[level, 1]
            seen += size > 0
            between += (found - size * prior) ** 2 / max(size, 1.0)
            squares += size * size
        room = len(rows) - squares / max(len(rows), 1) - (seen - 1)
        share = (between / variance - (seen - 1)) / room if room > 0.5 and variance > 1e-12 else 0.0
        # Levels that look pure are trusted only as far as there are repeated rows to show it.
        smooth = max(1 / max(share, 0.01) - 1, 1 / max(room, 1.0))
    for level in range(len(codes)):
        size = tallies[level, 0] + smooth
        code = (tallies[level, 1] + smooth * prior) / size
        codes[level] = code if size else prior
