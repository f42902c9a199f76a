"""The days until a subscription next renews, in plain arithmetic, since engines add months differently."""

from forewarn.sql.syntax.expressions import Dialect, Sql


def month_number(dialect: Dialect, time: Sql) -> Sql:
    """Months since March of the year 0, which puts each leap day at the end of a counted year."""
    year, month = (dialect.form(part, time) for part in ("year", "month"))
    return dialect.form("real", dialect.fill("12 * x + y - 3", year, y=month))


def days_to_renewal(
    dialect: Dialect, now: Sql, this_month: Sql, start: Sql, start_month: Sql, months: Sql, days: Sql
) -> Sql:
    """`now` and `start` are microseconds. A term is `months` or `days` long."""
    fill = dialect.fill
    midnight = fill("FLOOR(x / 864e8)", start)
    day, clock = (
        fill("x - y", midnight, y=_first_day(dialect, start_month)),
        fill("x - y * 864e8", start, y=midnight),
    )

    def wait(month: Sql) -> Sql:
        """A shorter month renews on its last day."""
        usual = fill("x + y", _first_day(dialect, month), y=day)
        last = fill("x - 1", _first_day(dialect, fill("x + 1", month)))
        return fill("x * 864e8 + y - now", dialect.least([usual, last]), y=clock, now=now)

    month = fill("y + FLOOR((x - y) / step) * step", this_month, y=start_month, step=months)
    by_months = fill(
        "CASE WHEN x >= 0 THEN x ELSE y END", wait(month), y=wait(fill("x + y", month, y=months))
    )
    by_days = fill("x - now - FLOOR((x - now) / (y * 864e8)) * y * 864e8", start, y=days, now=now)
    return fill(
        "CASE WHEN m > 0 THEN x WHEN d > 0 THEN y END / 864e8", by_months, y=by_days, m=months, d=days
    )


def _first_day(dialect: Dialect, month: Sql) -> Sql:
    """Days from 1970 to the start of a month. The 306 days from March to December follow a fixed pattern."""
    leap_days = "FLOOR(x / 48) - FLOOR(x / 1200) + FLOOR(x / 4800)"
    in_year = "FLOOR((153 * (x - 12 * FLOOR(x / 12)) + 2) / 5)"
    return dialect.fill(f"365 * FLOOR(x / 12) + {leap_days} + {in_year} - 719468", month)
