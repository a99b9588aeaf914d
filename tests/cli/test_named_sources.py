"""`--reference`, `--images`, `--stage` and `--task`, and the same in `segviewer.open`."""

import json
import shutil

import pytest

import segviewer
from segviewer.cli.app import COMMANDS, app

NAMED = ["--reference", "q", "--images", "w", "--stage", "old=runs/a", "--stage", "new=runs/b"]


@pytest.fixture
def expected(corpus, monkeypatch):
    """Gives the corpus's folders names that say nothing, and returns the IoU of each stage."""
    scores = segviewer.open(corpus).score()
    (corpus / "runs").mkdir()
    for old, new in {"reference": "q", "images": "w", "raw": "runs/a", "test": "runs/b"}.items():
        (corpus / old).rename(corpus / new)
    shutil.copytree(corpus / "runs/a", corpus / "gt")
    monkeypatch.chdir(corpus)
    return [("old", scores.means("raw")["iou"]), ("new", scores.means("test")["iou"])]


def ious(done):
    assert done.code == 0, done.err
    return [(stage["stage"], stage["iou"]) for stage in json.loads(done.out)["stages"]]


def test_named_sources_win_over_folder_names_and_the_file(expected, corpus, cli):
    assert ious(cli("score", ".", "--json", *NAMED)) == expected
    (corpus / "segviewer.toml").write_text(
        'reference = {path = "gt", invert = true}\ncompare = [["x", "y"]]\n'
        'stages = {x = "gt", y = "q"}'
    )
    assert ious(cli("score", ".", "--json", *NAMED)) == expected


def test_a_named_source_keeps_the_options_that_the_file_gives_it(expected, corpus, cli):
    (corpus / "segviewer.toml").write_text('stages.x = {path = "runs/a", invert = true}')
    (_, old), new = ious(cli("score", ".", "--json", *NAMED))
    assert old < 0.2 and new == expected[1]


def test_python_takes_the_same_names(expected, corpus):
    stages = {"old": "runs/a", "new": corpus / "runs/b"}
    workspace = segviewer.open(".", task="mask", reference="q", images="w", stages=stages)
    scores = workspace.score()
    assert [(name, scores.means(name)["iou"]) for name in workspace.stages] == expected
    assert scores.problems == ()
    with pytest.raises(segviewer.InputError, match="mask, labels"):
        segviewer.open(".", task="masks")


def test_init_saves_them_relative_to_the_corpus(expected, corpus, cli):
    (corpus / "evaluation").mkdir()
    assert cli("init", "evaluation", "--task", "mask", *NAMED).code == 0
    assert 'old = "../runs/a"' in (corpus / "evaluation/segviewer.toml").read_text()
    assert ious(cli("score", "evaluation", "--json")) == expected


def test_a_star_picks_files_from_a_shared_folder(expected, corpus, cli):
    (corpus / "all").mkdir()
    for folder, ending in {"q": "-1st", "runs/a": "-x", "runs/b": "-y"}.items():
        for file in (corpus / folder).iterdir():
            shutil.copy(file, corpus / "all" / f"{file.stem}{ending}.png")
    named = ["--reference", "all/*-1st.png", "--stage", "old=all/*-x", "--stage", "new=all/*-y"]
    assert ious(cli("score", ".", "--json", *named)) == expected


def test_a_bundle_and_a_replay_are_made_and_checked_with_them(expected, corpus, cli, tmp_path):
    replay = ["replay", ".", "--from", "new", "--refiner", "cleanup", "--as", "clean", "--jobs", 1]
    assert cli(*replay, *NAMED).code == 0
    assert [name for name, _ in ious(cli("score", ".", "--json", *NAMED))] == [
        "old",
        "new",
        "clean",
    ]
    assert ious(cli("score", ".", "--json", *NAMED[:6])) == expected[:1]
    bundle = tmp_path / "bundle"
    assert cli("export", ".", "--out", bundle, *NAMED).code == 0
    assert cli("verify", bundle, "--corpus", ".", *NAMED).code == 0
    assert cli("verify", bundle, "--corpus", ".").code != 0
    assert "--corpus" in cli("verify", bundle, *NAMED).err
    assert "cannot be changed" in cli("score", bundle, *NAMED).err


def test_no_reference_is_saved_and_leaves_the_stages(corpus, cli):
    assert cli("init", corpus, "--no-reference").code == 0
    assert 'reference = ""' in (corpus / "segviewer.toml").read_text()
    assert cli("parity", corpus, "raw", "test").code == 0


def test_every_command_that_takes_a_corpus_has_the_options():
    wanted = {"--reference", "--no-reference", "--images", "--stage", "--task"}
    for name in COMMANDS.keys() - {"cache"}:
        parameters = app.get_command(None, name).params
        if any(parameter.name == "corpus" for parameter in parameters):
            assert wanted <= {flag for parameter in parameters for flag in parameter.opts}, name


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--stage", "raw"], "NAME=PATH"),
        (["--stage", "=raw"], "NAME=PATH"),
        (["--stage", "a=corpus/raw", "--stage", "a=corpus/test"], "twice"),
        (["--stage", "images=corpus/raw"], "cannot be named"),
        (["--stage", "a=nowhere"], "stage a, 'nowhere', does not exist"),
        (["--reference", "raw"], "start from the current folder"),
        (["--reference", "corpus/raw", "--no-reference"], "contradict"),
        (["--task", "masks"], "labels"),
    ],
)
def test_mistakes_are_named(corpus, cli, monkeypatch, options, message):
    monkeypatch.chdir(corpus.parent)
    done = cli("score", "corpus", *options)
    assert (done.code, message in done.err) == (2, True), done.err
