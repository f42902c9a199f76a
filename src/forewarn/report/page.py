"""Findings as one HTML page that needs no script, network or other file."""

import html
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from forewarn.findings import figures
from forewarn.findings.summary import Findings, summary_by_topic
from forewarn.report import charts, diagrams
from forewarn.report.drawing import COLOURS


def render(findings: Findings) -> str:
    return (
        _templates()
        .get_template("page.html")
        .render(
            findings=findings,
            backtest=findings.backtest,
            model=findings.backtest.model(),
            summary=summary_by_topic(findings),
        )
    )


def notebook_html(findings: Findings) -> str:
    """A frame keeps the page's styles and the notebook's apart."""
    # A frame's own links resolve against the notebook's address unless they are given a base.
    page = render(findings).replace("<head>", '<head><base href="about:srcdoc">', 1)
    return (
        f'<iframe title="forewarn report" sandbox srcdoc="{html.escape(page)}" '
        'style="width:100%;height:760px;border:1px solid #dde3e4;border-radius:8px"></iframe>'
    )


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("forewarn.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        amount=figures.amount,
        counted=figures.counted,
        days=figures.days,
        fixed=figures.fixed,
        percent=figures.percent,
        whole=figures.count,
        moment=diagrams.moment,
        of=diagrams.css_share,
    )
    templates.globals.update(charts=charts, diagrams=diagrams, colours=COLOURS)
    return templates
