"""The report in a real browser. FOREWARN_ENGINES=required turns a missing browser into a failure."""

import importlib.util
import os
import shutil

import pytest
from report.simulated_findings import findings

from forewarn.report.page import notebook_html, render

HOSTILE = "\"'></title><script>console.error(1)</script><img src=x>$\\frac{a}$ {{7*7}} 顧客" + "W" * 90
PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not (chromium and importlib.util.find_spec("playwright")):
        required = os.environ.get("FOREWARN_ENGINES") == "required"
        (pytest.fail if required else pytest.skip)("This test needs Playwright and chromium.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # Chromium's sandbox cannot start as root.
        launched = playwright.chromium.launch(
            executable_path=chromium,
            chromium_sandbox=os.name != "posix" or os.geteuid() != 0,
            args=["--disable-background-networking"],
        )
        yield launched
        launched.close()


@pytest.fixture
def show(browser, tmp_path):
    """Opens HTML at phone width, and afterwards checks that it logged and fetched nothing."""
    page, path, messages, requests = browser.new_page(viewport=PHONE), tmp_path / "report.html", [], []
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", messages.append)
    page.on("request", lambda request: requests.append(request.url))

    def opened(text):
        path.write_text(text, encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield opened
    page.close()
    assert (messages, requests) == ([], [path.as_uri()])


@pytest.mark.parametrize(
    ("kind", "charts"), [("exit", 8), ("multiclass", 5), ("evaluate", 3), ("total", 8), ("backtest", 5)]
)
def test_charts_are_drawn_and_hostile_names_are_text_that_fits_a_phone(show, kind, charts):
    page = show(render(findings(kind, word=HOSTILE)))
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    widest_lines = page.locator(".chart svg").evaluate_all(
        """charts => charts.map(chart => Math.max(...[...chart.querySelectorAll('g')]
            .filter(mark => getComputedStyle(mark).color == 'rgb(15, 118, 110)')
            .map(mark => mark.getBoundingClientRect().width)))"""
    )
    assert len(widest_lines) == charts
    assert min(widest_lines) > 100
    assert HOSTILE in page.inner_text("h1")
    assert HOSTILE in page.inner_text("#data")
    assert page.locator("script, img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_folded_sections_are_printed(show):
    page = show(render(findings("churn")))
    folded = page.locator("#search details p").first
    assert not folded.evaluate("each => each.checkVisibility()")
    page.emulate_media(media="print")
    assert folded.evaluate("each => each.checkVisibility()")


def test_the_names_of_the_models_stay_in_view_on_a_phone(show):
    table = show(render(findings("churn"))).locator("#models .scroll")
    assert table.evaluate("each => (each.scrollLeft = 300, each.scrollLeft)") == 300
    assert table.locator("tbody th").first.bounding_box()["x"] >= 0


def test_a_notebook_shows_the_page_and_its_links_stay_inside_it(show):
    page = show(notebook_html(findings("evaluate")))
    frame = page.frame_locator("iframe")
    frame.get_by_role("link", name="Then and now").click()
    assert "Then and now" in frame.locator("section:target h2").inner_text()
