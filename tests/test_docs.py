"""The docs' examples run, and their links and public names are whole."""

import re
import shlex
from functools import cache
from pathlib import Path

import pytest
from samples import QUICK
from typer.testing import CliRunner

import forewarn as fw
from forewarn.cli.main import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(
        r"^```(python|sh)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


@cache
def app_and_model():
    events = fw.simulate_app(600)
    return events, fw.train(events, fw.Exit("exit", "7d"), **QUICK)


@pytest.mark.filterwarnings("ignore::forewarn.InputWarning")
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    events, model = app_and_model()
    events.write_parquet("events.parquet")
    model.save("m.forewarn")
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(code, names)
            continue
        # The rest are `make` and `pip`, which .ci/run covers.
        for command in re.findall(r"^forewarn (.*)", code.replace("\\\n", " "), re.MULTILINE):
            result = CliRunner().invoke(app, shlex.split(command, comments=True), catch_exceptions=False)
            assert result.exit_code == 0, result.output


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    links = {page: re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")) for page in PAGES}
    assert not [
        (page.name, link) for page in PAGES for link in links[page] if not (page.parent / link).exists()
    ]
    assert {ROOT / link for link in links[PAGES[0]]} >= set(PAGES[1:])


def test_the_public_names_are_those_of_the_reference():
    documented = set(re.findall(r"fw\.(\w+)", (ROOT / "docs/reference.md").read_text(encoding="utf-8")))
    assert documented == set(fw.__all__)
    assert all(callable(getattr(fw, name)) for name in documented)
