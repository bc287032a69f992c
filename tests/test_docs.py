import re
from pathlib import Path

import pytest
import typer

from statecast.cli.main import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PAGE_NAME = r"docs/[\w/-]+\.md"


def name(page):
    return page.relative_to(ROOT).as_posix()


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)$", prose(page))
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, *ROOT.glob("examples/*/README.md")], ids=name)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_every_page_is_reached_from_the_readme():
    assert set(re.findall(PAGE_NAME, prose(PAGES[0]))) == set(map(name, PAGES[1:]))


def test_every_page_that_the_source_names_is_there():
    folders = ("benchmarks", "bridge", "engine_adapters", "examples", "neural_renderer", "proto")
    suffixes = {".py", ".gd", ".h", ".cpp", ".proto", ".yaml"}
    files = [f for each in folders for f in (ROOT / each).rglob("*") if f.suffix in suffixes]
    named = {page for file in files for page in re.findall(PAGE_NAME, file.read_text("utf-8"))}
    assert named
    assert named <= set(map(name, PAGES))


def test_every_command_that_is_shown_has_its_flags():
    text = "\n".join(page.read_text("utf-8") for page in PAGES).replace("\\\n", " ")
    shown = re.findall(r"(?m)^ *statecast ([a-z][^#\n]*)", text)
    assert len(shown) > 30
    for line in shown:
        command, words = typer.main.get_command(app), line.split()
        while words and hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
        assert set(re.findall(r" (--[a-z-]+)", line)) <= known, line
