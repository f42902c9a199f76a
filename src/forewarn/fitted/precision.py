"""Let a model recognise its recurring numbers whether they arrive in single or in double precision."""

from collections.abc import Collection

import numpy as np
from msgspec.structs import replace

from forewarn.factorize import factorize
from forewarn.fitted.derived import Tally
from forewarn.fitted.scorer import Scorer


def in_either_precision(scorer: Scorer, categories: Collection[str]) -> Scorer:
    """The scorer, with each number that it looks up listed under both spellings.

    A price of 19.99 is 19.989999771118164 once it has been a Float32 or a `real`. Listing both keeps the
    lookup an exact one, in SQL too.
    """
    tallies = (tally if tally.sources[0] in categories else _widened(tally) for tally in scorer.tallies)
    return replace(scorer, tallies=tuple(tallies))


def _widened(tally: Tally) -> Tally:
    with np.errstate(over="ignore"):
        singles = tally.keys.astype(np.float32)
    every = np.concatenate([tally.keys, singles, singles.astype(str).astype(np.float64)])
    codes, keys = factorize(np.where(np.isinf(every), np.tile(tally.keys, 3), every))
    places = np.append(np.unique(codes, return_index=True)[1] % len(tally.keys), len(tally.keys))
    return replace(tally, keys=keys, counts=tally.counts[places], codes=tally.codes[:, places])
