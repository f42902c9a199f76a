import html
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace
from report.simulated_findings import KINDS, findings

import forewarn as fw
from forewarn.evaluation.backtest import Entry, HeldOut, assess
from forewarn.findings import records as account
from forewarn.findings.summary import Findings, summary
from forewarn.fitted.predictors import Step
from forewarn.report import diagrams, drawing
from forewarn.report.page import render


@pytest.mark.parametrize(
    ("kind", "sections"),
    [
        ("churn", "summary decision drivers timeliness slices models search data"),
        ("table", "summary decision drivers timeliness models search data"),
        ("multiclass", "summary classes drivers models search data"),
        ("evaluate", "summary drift decision timeliness slices models data"),
        ("total", "summary decision drivers horizons models search data"),
        ("backtest", "summary rounds decision timeliness slices models data"),
    ],
)
def test_the_page_opens_with_the_summary_and_has_only_sections_with_data(kind, sections):
    found = findings(kind)
    page = render(found)
    assert re.findall(r'<section id="(\w+)"', page) == sections.split()
    text = html.unescape(re.sub(r"(\s*<[^>]*>)+\s*", " ", page[page.index("<body>") :]))
    assert all(sentence in text for sentence in summary(found))
    assert not re.search(r"\b(None|nan|inf)\b|[a-z0-9]\.[A-Z][a-z]+ ", text)


@pytest.mark.parametrize("kind", KINDS)
def test_findings_survive_json(kind):
    found = findings(kind)
    assert msgspec.json.decode(msgspec.json.encode(found), type=Findings) == found


def test_a_million_rows_make_a_small_page():
    assert len(render(findings("table", rows=1_000_000)).encode()) < 200_000


def test_several_threads_draw_the_same_pages():
    found = [findings(kind) for kind in KINDS]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(render, found * 2)) == list(map(render, found)) * 2


def test_a_chart_puts_its_marks_and_round_ticks_in_proportion():
    axis = drawing.Axis("x", reach=(0,))
    chart = drawing.draw(axis, axis, [drawing.Series("line", [10, 20, 40], [0.7, None, 0.35])])
    assert [text for _, text in chart.x.ticks] == ["0", "10", "20", "30", "40"]
    assert [text for _, text in chart.y.ticks] == ["0", "0.2", "0.4", "0.6"]
    middle = (drawing.TOP + drawing.BOTTOM) / 2
    assert chart.marks[0][1] == [(chart.x.ticks[1][0], drawing.TOP), (drawing.RIGHT, middle)]


def test_the_page_does_not_show_the_folders_of_its_source():
    found = findings("churn")
    page = render(replace(found, reading=replace(found.reading, source="/srv/exports/events.csv")))
    assert "events.csv" in page
    assert "/srv" not in page


def test_a_model_of_format_1_still_has_its_report():
    results = fw.load(Path(__file__).parents[1] / "fitted/format-1/log.forewarn").results
    assert results.drivers.is_empty()
    assert "not measurably better than a simple baseline" in results.summary()
    assert "The stepwise model" in results.to_html()


def test_a_run_that_found_nothing_still_has_a_report():
    backtest = assess(HeldOut([0, 0]), [Entry("stepwise", [0.1, 0.1], 0)], chosen="stepwise")
    search = account.Search(
        blend={},
        stepwise=account.StepwiseSearch(3, 0, "cv", 1.0, (1.0,), (0.0,), (), ()),
        additive=account.StumpSearch(0, (), (), ()),
        boosted=account.BoostedSearch("auc", 5, (), ()),
    )
    page = render(replace(findings("table"), backtest=backtest, search=search))
    assert "the ranking cannot be judged" in page
    assert not re.search(r"\b(None|nan|inf)\b", page)


def test_only_training_says_that_the_model_was_chosen_before_the_test():
    assert "chosen before this test" in render(findings("churn"))
    assert "chosen before this test" not in render(findings("evaluate"))


def test_a_model_with_one_setting_is_said_to_be_untuned():
    boosted = account.BoostedSearch("auc", 4, (account.Trial({"num_leaves": 8}, 0.8, 90, chosen=True),), ())
    page = render(replace(findings("table"), search=account.Search({}, boosted=boosted)))
    assert "It was not tuned" in page
    assert "Tuning history" not in page


def test_the_windows_name_their_model():
    found = findings("churn")
    assert "Windows of the stepwise model" in render(found)
    assert "Windows of the additive model" in render(
        replace(found, search=replace(found.search, stepwise=None))
    )


def test_a_step_is_drawn_where_its_threshold_is():
    driver = account.Driver("x", "x", 100, step=Step("x", (5.0,), (-2.0, 1.0), 0.0), span=(0, 20))
    reach, (picture,) = diagrams.steps([driver])
    assert (reach, picture.path) == (2, "M0 96.0H25V27.0H100")


def test_periods_are_placed_along_the_log():
    period = account.Period("2024-01-06", "2024-01-08", "training", 10, 2)
    reading = account.Reading("log", 1, 1, {}, (), start="2024-01-01", end="2024-01-11", periods=(period,))
    assert diagrams.calendar(reading).periods == [(period, (0.5, 0.7))]
