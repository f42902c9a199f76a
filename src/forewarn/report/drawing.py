"""Line charts as inline SVG.

Every chart is about as wide as a phone, so its text reads at any page width. Titles and legends are
left to the page, which keeps the user's own text out of the drawing.
"""

import io
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from markupsafe import Markup
from matplotlib import style
from matplotlib.axis import Axis as Ruler
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

COLOURS = {"main": "#0f766e", "rival": "#c2710c", "guide": "#9aa7ab", "ink": "#1c2b30"}

_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "forewarn",
    "text.parse_math": False,
    "font.size": 9,
    "axes.labelcolor": "#56666b",
    "axes.edgecolor": "#c5ced0",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e8ecec",
    "xtick.color": "#56666b",
    "ytick.color": "#56666b",
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.major.pad": 5,
}
_LOOKS: dict[str, dict[str, Any]] = {
    "line": {"linewidth": 1.8},
    "joined": {"linewidth": 1.6, "marker": "o", "markersize": 3.5},
    "dots": {"linestyle": "", "marker": "o", "markersize": 4.5},
    "dashed": {"linewidth": 1, "linestyle": (0, (3, 3))},
    "ring": {"linestyle": "", "marker": "o", "markersize": 9, "fillstyle": "none", "mew": 1.4, "zorder": 3},
}
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))


class Series(NamedTuple):
    name: str
    x: Sequence[float]
    y: Sequence[float]
    colour: str = "main"
    look: str = "line"


class Axis(NamedTuple):
    label: str
    tick: Callable[[float], str] = "{:z,.6g}".format
    limits: tuple[float, float] | None = None
    whole: bool = False


class Chart(NamedTuple):
    svg: Markup
    legend: list[Series]


def draw(x: Axis, y: Axis, series: Sequence[Series]) -> Chart:
    """The first series is drawn on top."""
    shown = [each for each in series if len(each.x)]
    # The user's own matplotlib settings must not reach the report.
    with style.context(_STYLE, after_reset=True):
        figure = Figure(figsize=(3.4, 2.65))
        axes = figure.add_axes((0.195, 0.16, 0.745, 0.81), xlim=x.limits, ylim=y.limits)
        axes.set_autoscalex_on(x.limits is None)
        axes.set_autoscaley_on(y.limits is None)
        for each in reversed(shown):
            axes.plot(each.x, each.y, color=COLOURS[each.colour], clip_on=False, **_LOOKS[each.look])
        _rule(axes.xaxis, x, label_at=(0.5, -0.13))
        _rule(axes.yaxis, y, label_at=(-0.205, 0.5))
        text = io.StringIO()
        figure.savefig(text, format="svg", transparent=True, metadata=_NO_METADATA)
    return Chart(_inline(text.getvalue()), shown)


def _rule(ruler: Ruler, axis: Axis, label_at: tuple[float, float]) -> None:
    ruler.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=axis.whole, min_n_ticks=1))
    ruler.set_major_formatter(FuncFormatter(lambda value, _: axis.tick(value)))
    ruler.set_label_text(axis.label)
    # A fixed place spares matplotlib from measuring every tick label.
    ruler.set_label_coords(*label_at)


def _inline(document: str) -> Markup:
    """Drop the XML preamble, and the group ids that would repeat from chart to chart."""
    return Markup(re.sub(r'<g id="[^"]*"', "<g", document[document.index("<svg") :]))
