import html
import re

import matplotlib
import msgspec
import pytest
from msgspec.structs import replace
from report.simulated_findings import KINDS, findings

from forewarn.evaluation.backtest import Entry, HeldOut, assess
from forewarn.findings import records as account
from forewarn.findings.summary import Findings, summary
from forewarn.fitted.predictors import Step
from forewarn.report import diagrams
from forewarn.report.page import render


@pytest.mark.parametrize(
    ("kind", "sections"),
    [
        ("churn", "summary decision timeliness models slices search data"),
        ("table", "summary decision timeliness models search data"),
        ("multiclass", "summary classes models search data"),
        ("evaluate", "summary decision timeliness models slices drift data"),
    ],
)
def test_the_page_opens_with_the_summary_and_has_only_sections_with_data(kind, sections):
    found = findings(kind)
    page = render(found)
    assert re.findall(r'<section id="(\w+)"', page) == sections.split()
    assert all(sentence in html.unescape(page) for sentence in summary(found))


@pytest.mark.parametrize("kind", KINDS)
def test_findings_survive_json(kind):
    found = findings(kind)
    assert msgspec.json.decode(msgspec.json.encode(found), type=Findings) == found


def test_a_million_rows_make_a_small_page():
    assert len(render(findings("table", rows=1_000_000)).encode()) < 200_000


def test_the_page_ignores_the_users_matplotlib_settings_and_leaves_them_alone():
    found = findings("evaluate")
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        page = render(found)
        assert matplotlib.rcParams["font.size"] == 30
    assert page == render(found)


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


def test_only_training_says_that_rows_were_held_out():
    entries = [Entry("blend", [0.1, 0.9, 0.2, 0.3], 2), Entry("stepwise", [0.1, 0.9, 0.8, 0.3], 1)]
    found = replace(findings("evaluate"), backtest=assess(HeldOut([0, 1, 1, 0]), entries, chosen="blend"))
    for claim in ("held-out rows", "without seeing these rows"):
        assert claim not in render(found)
        assert claim in render(replace(found, command="train"))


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
