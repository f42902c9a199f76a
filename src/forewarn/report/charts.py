"""What each of the report's line charts shows."""

from collections.abc import Callable, Sequence

from forewarn.evaluation.backtest import Backtest
from forewarn.findings.figures import date
from forewarn.findings.records import BoostedSearch, Round, StumpSearch
from forewarn.report.drawing import Axis, Chart, Series, draw

_MOST_POINTS = 200


def roc(backtest: Backtest) -> Chart:
    x, y = Axis("Others flagged", _percent, (0, 1)), Axis("Caught", _percent, (0, 1))
    return draw(x, y, [*_compared(backtest, "roc"), _diagonal("chance")])


def gain(backtest: Backtest) -> Chart:
    x = Axis("Share on the list, highest first", _percent, (0, 1))
    y = Axis("Caught" if backtest.classes else "Share of the total", _percent, (0, 1))
    return draw(x, y, [*_compared(backtest, "gain"), _diagonal("at random")])


def calibration(backtest: Backtest) -> Chart:
    series, tick = _compared(backtest, "calibration", "joined"), _outcome_tick(backtest)
    top = max(value or 0 for each in series for value in (*each.x, *each.y))
    return draw(Axis("Expected", tick), Axis("Actual", tick), [*series, _diagonal("perfect", top)])


def quality_by_round(backtest: Backtest, rounds: Sequence[Round]) -> Chart:
    places, figures = range(len(rounds)), [each.figures for each in rounds]
    series = [Series("model", places, [each.quality for each in figures], "main", "joined")]
    if backtest.rival:
        series.append(
            Series("baseline", places, [each.baseline_quality for each in figures], "rival", "joined")
        )
    return draw(_round_axis(rounds), Axis(backtest.measure, reach=(backtest.chance,)), series)


def level_by_round(backtest: Backtest, rounds: Sequence[Round]) -> Chart:
    places, figures = range(len(rounds)), [each.figures for each in rounds]
    series = [
        Series("expected", places, [each.mean_probability for each in figures], "main", "joined"),
        Series("actual", places, [each.base_rate for each in figures], "ink", "joined"),
    ]
    return draw(
        _round_axis(rounds),
        Axis("Rate" if backtest.classes else "Average", _outcome_tick(backtest), (0,)),
        series,
    )


def by_horizon(backtest: Backtest, start: float) -> Chart:
    """`start` is the value at no time ahead: everybody has been quiet for that long, and nobody has left."""
    found, days = backtest.horizons, [each.days for each in backtest.horizons]
    actual = [each.highest_actual for each in found] + [each.figures.base_rate for each in found]
    highest, everyone = [h.highest_expected for h in found], [h.figures.mean_probability for h in found]
    series = [
        Series("actual", days * 2, actual, "ink", "ring"),
        Series("expected, highest tenth", [0, *days], [start, *highest], "main", "joined"),
        Series("expected, everyone", [0, *days], [start, *everyone], "guide", "joined"),
    ]
    y = Axis("Rate" if backtest.classes else "Average", _outcome_tick(backtest), (0,))
    return draw(Axis("Days ahead", reach=(0,)), y, series)


def by_size(values: Sequence[float], size: int, label: str, name: str) -> Chart:
    """A stepwise curve, with the chosen number of features ringed."""
    series = [_numbered(name, values, look="joined" if len(values) <= 30 else "line"), _ring(values, size)]
    return draw(Axis("Terms", whole=True), Axis(label, _compact), series)


def by_trees(search: StumpSearch) -> Chart:
    series = [
        _numbered("validation", search.validation_curve),
        _numbered("training", search.training_curve, "guide"),
        _ring(search.validation_curve or search.training_curve, search.trees),
    ]
    return draw(Axis("Trees", whole=True), Axis("Loss"), series)


def tuning(search: BoostedSearch) -> Chart:
    def trials(name: str, wanted: list[bool], colour: str, look: str) -> Series:
        places = [place for place, keep in enumerate(wanted) if keep]
        return Series(name, [p + 1 for p in places], [search.trials[p].score for p in places], colour, look)

    series = [
        trials("finished", [not trial.pruned for trial in search.trials], "main", "dots"),
        trials("stopped early", [trial.pruned for trial in search.trials], "guide", "dots"),
        trials("chosen", [trial.chosen for trial in search.trials], "ink", "ring"),
    ]
    return draw(Axis("Trial", whole=True), Axis("Validation score"), series)


def _compared(backtest: Backtest, kind: str, look: str = "line") -> list[Series]:
    """The chosen model, then the baseline unless it only guesses the base rate."""
    shown = [("model", backtest.chosen, "main")]
    if backtest.rival:
        shown.append(("baseline", backtest.rival.name, "rival"))
    return [
        Series(title, curve.x, curve.y, colour, look)
        for title, name, colour in shown
        for curve in [getattr(backtest.curves[name], kind)]
    ]


def _percent(share: float) -> str:
    return f"{100 * share:z.3g}%"


def _outcome_tick(backtest: Backtest) -> Callable[[float], str]:
    return _percent if backtest.classes else _compact


def _round_axis(rounds: Sequence[Round]) -> Axis:
    """Three dates are all that fit."""
    last = len(rounds) - 1
    ticks = sorted({0, last // 2 if last > 3 or last == 2 else 0, last})
    return Axis(
        "Trained until", lambda place: date(rounds[int(place)].trained_until), (-0.4, last + 0.4), ticks
    )


def _diagonal(name: str, top: float = 1.0) -> Series:
    return Series(name, (0, top), (0, top), "guide", "dashed")


def _numbered(name: str, values: Sequence[float], colour: str = "main", look: str = "line") -> Series:
    stride = len(values) // _MOST_POINTS + 1
    return Series(name, range(1, len(values) + 1, stride), values[::stride], colour, look)


def _ring(values: Sequence[float], number: int) -> Series:
    value = values[number - 1 : number] if number else []
    return Series("chosen", [number] * len(value), value, "ink", "ring")


def _compact(value: float) -> str:
    """Short enough for the chart's fixed margin."""
    unit, suffix = (1e6, "M") if abs(value) >= 1e6 else (1e3, "k") if abs(value) >= 1e3 else (1, "")
    return f"{value / unit:z.4g}{suffix}"
