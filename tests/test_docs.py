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
from forewarn.features.measures import MEASURES
from forewarn.spec.commands import COMMANDS
from forewarn.spec.types import keywords_of

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(
        r"^```(python|sh|toml)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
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
        if language == "toml":  # Its first line is a comment that names the file.
            Path(code.splitlines()[0].removeprefix("# ")).write_text(code, encoding="utf-8")
            continue
        # The rest are `make` and `pip`, which .ci/run covers.
        for command in re.findall(r"^forewarn (.*)", code.replace("\\\n", " "), re.MULTILINE):
            result = CliRunner().invoke(app, shlex.split(command, comments=True), catch_exceptions=False)
            assert result.exit_code == 0, result.output


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    found = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    assert not [
        (page.name, target.name, anchor)
        for page in [*PAGES, ROOT / "CHANGELOG.md"]
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert {target for target, _ in links(PAGES[0])} >= set(PAGES[1:])


def quoted(page):
    """Every word that the page sets as code, outside its examples."""
    text = re.sub(r"```.*?```", "", (ROOT / "docs" / page).read_text(encoding="utf-8"), flags=re.DOTALL)
    return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", text))))


def test_the_reference_has_every_command_and_keyword():
    keywords = {keyword for group in COMMANDS.values() for keyword in keywords_of(group)}
    assert not {*COMMANDS, *keywords} - quoted("reference.md")


def test_every_measure_and_package_is_described():
    assert not MEASURES.keys() - quoted("features.md")
    packages = {path.parent.name for path in ROOT.glob("src/forewarn/*/__init__.py")}
    assert not packages - quoted("architecture.md")


def test_the_public_names_are_those_of_the_reference():
    documented = set(re.findall(r"fw\.(\w+)", (ROOT / "docs/reference.md").read_text(encoding="utf-8")))
    assert documented == set(fw.__all__)
    assert all(callable(getattr(fw, name)) for name in documented)
