"""Statistics of each row over a block of like columns, as `summarise_rows` defines them."""

from collections.abc import Collection, Sequence

from forewarn.errors import InputError
from forewarn.sql.syntax.chain import Chain
from forewarn.sql.syntax.expressions import Sql, total

_HUGE = 1e308
_FORMULAS = {
    "min": "CASE WHEN n > 0 THEN lowest END",
    "max": "CASE WHEN n > 0 THEN highest END",
    "mean": "centre",
    "variance": "CASE WHEN n > 1 THEN m2 * n / (n - 1) END",
    "std": "CASE WHEN n > 1 THEN SQRT(m2 * n / (n - 1)) END",
    "skew": "CASE WHEN n <= 2 THEN NULL WHEN m2 = 0 THEN 0 "
    "ELSE m3 / POWER(m2, 1.5) * SQRT(n * (n - 1)) / (n - 2) END",
    "kurtosis": "CASE WHEN n <= 3 THEN NULL WHEN m2 = 0 THEN 0 "
    "ELSE ((n + 1) * (m4 / (m2 * m2) - 3) + 6) * (n - 1) / ((n - 2) * (n - 3)) END",
}
_POWERS = {"variance": (2,), "std": (2,), "skew": (2, 3), "kurtosis": (2, 4)}


def row_statistics(chain: Chain, cells: Sequence[Sql], kinds: Collection[str]) -> dict[str, Sql]:
    """Add the stages that these kinds of statistic need, and return each one's expression."""
    dialect, fill = chain.dialect, chain.dialect.fill
    if missing := set(kinds) - _FORMULAS.keys() - dialect.forms.keys():
        raise InputError(
            f"The model reads the {min(missing)} of each row, which cannot be written for {dialect.name}. "
            "Choose another model with --use, or another --dialect."
        )
    known = chain.extend(
        "row_ranges",
        "How many of a block's cells are filled, and their range",
        {
            "n": dialect.form(
                "real", total([fill("CASE WHEN x IS NULL THEN 0 ELSE 1 END", c) for c in cells])
            ),
            "lowest": dialect.least([fill("COALESCE(x, y)", cell, y=_HUGE) for cell in cells]),
            "highest": dialect.greatest([fill("COALESCE(x, y)", cell, y=-_HUGE) for cell in cells]),
        },
    )

    def mean_of(template: str) -> Sql:
        terms = [fill(f"COALESCE({template}, 0)", cell, **known) for cell in cells]
        return fill("x / NULLIF(n, 0)", total(terms), **known)

    # Measured from the lowest cell, the mean of equal cells is exactly that cell, and their spread is zero.
    known |= chain.extend("row_means", "", {"centre": fill("lowest + x", mean_of("x - lowest"), **known)})
    powers = sorted({power for kind in kinds for power in _POWERS.get(kind, ())})
    known |= chain.extend("row_moments", "", {f"m{p}": mean_of(f"POWER(x - centre, {p})") for p in powers})
    return {
        kind: fill(_FORMULAS[kind], **known)
        if kind in _FORMULAS
        else dialect.form(kind, dialect.array(cells))
        for kind in kinds
    }
