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


def session(block):
    """The commands of a console block, each with a pattern for the output that is shown."""
    for part in block.split("$ segviewer ")[1:]:
        command, *lines = part.splitlines()
        patterns = [r"(.*\n)*" if line == "..." else re.escape(line) + r"\n" for line in lines]
        yield command.split(), "".join(patterns)


def test_the_tutorial_and_the_readme_show_real_output(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    steps = re.findall(r"^```(console|toml)\n(.*?)^```", text("docs/tutorial.md"), re.S | re.M)
    assert set(blocks("README.md", "console")) < {block for _, block in steps}
    for language, block in steps:
        if language == "toml":
            with open("segviewer.toml", "a", encoding="utf-8") as file:
                file.write(block)
        for arguments, pattern in session(block):
            result = cli(*arguments)
            assert result.code == 0
            assert re.fullmatch(pattern, result.out.rstrip() + "\n"), result.out
