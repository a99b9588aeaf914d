"""The manual's examples run, and its links and tables are complete."""

import re
import shutil
from pathlib import Path

import pytest

import segviewer
from segviewer.cli.app import COMMANDS
from segviewer.model.config import Config, SourceSpec
from segviewer.model.protocol import ScoringProtocol
from segviewer.sources.config_file import parse_config

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text(name):
    return (ROOT / name).read_text("utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(page), re.S | re.M)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_configurations_parse(page):
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", text(page)):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(path), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
            ]
    for block in blocks(page, "toml"):
        parse_config(block)
    assert page.name == "README.md" or f"(docs/{page.name})" in text("README.md")


def test_the_python_examples_run(corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.move(corpus, "my-corpus")
    Path("my-corpus/segviewer.toml").write_text(blocks("docs/corpus.md", "toml")[0])
    for block in blocks("README.md", "python") + blocks("docs/interface.md", "python"):
        exec(block, {})
    assert segviewer.verify("my-bundle").levels["pixels"].status == "passed"


def test_every_command_and_key_is_in_the_manual():
    manual = text("docs/corpus.md") + text("docs/formats.md")
    for schema in (Config, ScoringProtocol, SourceSpec):
        assert [
            key for key in schema.__struct_fields__ if not re.search(rf"`\[*{key}\]*`", manual)
        ] == []
    assert [name for name in COMMANDS if f"`{name}" not in text("docs/interface.md")] == []
