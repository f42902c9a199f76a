"""Findings as one HTML page that needs no script, network or other file."""

import html
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from forewarn.columns.durations import DAY, in_words
from forewarn.findings import figures, tables
from forewarn.findings.shortlist import featured_list, flagged_by
from forewarn.findings.summary import (
    Findings,
    main_drivers,
    summary_by_topic,
    words_of,
)
from forewarn.findings.verdict import verdict
from forewarn.report import charts, diagrams, drawing


def render(findings: Findings) -> str:
    backtest = findings.backtest
    return (
        _templates()
        .get_template("page.html")
        .render(
            findings=findings,
            backtest=backtest,
            model=backtest.model(),
            verdict=verdict(findings),
            summary=summary_by_topic(findings),
            featured=featured_list(backtest),
            main_drivers=main_drivers(findings),
            flagged=findings.rule and flagged_by(findings.rule, backtest),
            words=words_of(findings),
            tables=tables.of(findings),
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
        lstrip_blocks=True,
    )
    templates.filters.update(
        amount=figures.amount,
        capitalised=figures.capitalised,
        counted=figures.counted,
        days=figures.days,
        fixed=figures.fixed,
        percent=figures.percent,
        whole=figures.count,
        moment=figures.moment,
        date=figures.date,
        dates_covered=figures.dates_covered,
        length_of_time=lambda days: in_words(round(days * DAY)).removeprefix("1 "),
        tally=figures.tally,
        file_name=figures.file_name,
        of=diagrams.css_share,
    )
    templates.globals.update(charts=charts, diagrams=diagrams, drawing=drawing)
    return templates
