"""What each of the report's line charts shows."""

from collections.abc import Sequence

from forewarn.evaluation.backtest import Backtest
from forewarn.findings.records import BoostedSearch, StumpSearch
from forewarn.report.drawing import Axis, Chart, Series, draw

_MOST_POINTS = 200


def roc(backtest: Backtest) -> Chart:
    x, y = _share_axis("Others flagged"), _share_axis("Outcomes caught")
    return draw(x, y, [*_compared(backtest, "roc"), _diagonal("chance")])


def gain(backtest: Backtest) -> Chart:
    x, y = _share_axis("Share contacted, likeliest first"), _share_axis("Outcomes caught")
    return draw(x, y, [*_compared(backtest, "gain"), _diagonal("at random")])


def calibration(backtest: Backtest) -> Chart:
    series = _compared(backtest, "calibration", "joined")
    top = min(1.0, 1.1 * max(max(*each.x, *each.y) for each in series))
    x, y = _share_axis("Predicted probability", top), _share_axis("Observed rate", top)
    return draw(x, y, [*series, _diagonal("perfect", top)])


def by_size(values: Sequence[float], size: int, label: str, name: str) -> Chart:
    """A stepwise curve, with the chosen number of features ringed."""
    series = [_numbered(name, values, look="joined" if len(values) <= 30 else "line"), _ring(values, size)]
    return draw(Axis("Features", whole=True), Axis(label, _compact), series)


def by_trees(search: StumpSearch) -> Chart:
    series = [
        _numbered("validation", search.validation_curve),
        _numbered("training", search.training_curve, "guide"),
        _ring(search.validation_curve or search.training_curve, search.trees),
    ]
    return draw(Axis("Trees", whole=True), Axis("Log loss"), series)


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
    rivals = [name for name in backtest.curves if name != backtest.chosen and backtest.model(name).features]
    curves = {name: getattr(backtest.curves[name], kind) for name in (backtest.chosen, *rivals)}
    return [
        Series(name, curve.x, curve.y, colour, look)
        for (name, curve), colour in zip(curves.items(), ("main", "rival"))
    ]


def _share_axis(label: str, top: float = 1.0) -> Axis:
    return Axis(label, lambda share: f"{100 * share:.3g}%", (0, top))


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
