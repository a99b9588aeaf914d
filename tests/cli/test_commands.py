import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import segviewer
from tests.bundle.handling import contents, export, rows, write_task_corpus


def test_score_says_what_got_worse_and_what_did_not_change(corpus, cli):
    shutil.copytree(corpus / "test", corpus / "copy")
    run = cli("score", corpus, "--by", "track")
    assert run.code == 0
    for words in (
        "test changed 4 of 6",
        "pp (wrong way)",
        "copy changed nothing: it equals test in 6 cases",
        "By track: means",
    ):
        assert words in run.out


def test_score_as_json_follows_the_options(corpus, cli):
    options = "--compare", "test", "raw", "--compare", "raw", "raw", "--tolerance", "100%"
    found = json.loads(cli("score", corpus, "--json", "--by", "track", *options).out)
    assert [each["changed"] for each in found["comparisons"]] == [4, 0]
    assert found["comparisons"][0]["from_stage"] == "test"
    assert [stage["boundary_f1"] for stage in found["stages"]] == [1, 1]
    assert [each["value"] for each in found["slices"]] == ["object", "surface"]


def test_reading_commands_write_nothing_into_the_corpus(corpus, cli, tmp_path):
    before = contents(corpus)
    for command, *rest in (
        ["score"],
        ["gate"],
        ["parity", "raw", "test"],
        ["export", "--out", tmp_path / "b"],
    ):
        assert cli(command, corpus, *rest).out
    assert contents(corpus) == before


def test_a_bad_case_is_named_and_stops_only_a_strict_run(corpus, cli, tmp_path):
    (corpus / "test/worse.png").write_bytes(b"not a picture")
    run = cli("export", corpus, "--out", tmp_path / "bundle")
    assert run.code == 0 and "problem: test/worse.png" in run.err
    assert [row["file"] for row in rows(tmp_path / "bundle/problems.csv")] == ["test/worse.png"]
    assert "5 of 6" in cli("score", corpus).out
    assert cli("score", corpus, "--strict").code == 2
    assert cli("export", corpus, "--out", tmp_path / "strict", "--strict").code == 2
    assert not (tmp_path / "strict").exists()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("scor corpus", "Did you mean `segviewer score`"),
        ("score", "Missing argument"),
        ("score absent", "absent"),
        ("score corpus --by colour", "no tag named"),
        ("score corpus --compare raw tset", "no stage named 'tset'"),
        ("score corpus --tolerance wide", "not a boundary tolerance"),
        ("score corpus --metric hd", "hd95"),
        ("score corpus --jobs 0", "--jobs"),
        ("score broken.zip", "intact zip"),
        ("gate corpus --register", "no gates to register"),
        ("parity corpus raw tset", "no stage named"),
        ("export corpus", "--out"),
        ("export corpus --out corpus", "never replaced"),
        ("export corpus --out broken.zip/b", "cannot be written"),
        ("export corpus --out b --visuals some", "picks"),
        ("export corpus --out b --visuals picks --examples-by sad", "no metric named"),
        ("export corpus --out b --where track", "TAG=VALUE"),
        ("export corpus --out b --where track=sky", "No case has"),
        ("verify corpus", "not a bundle"),
        ("verify absent", "cannot be read"),
    ],
)
def test_unusable_input_gives_a_cause_and_a_remedy(tmp_path, cli, monkeypatch, line, words):
    write_task_corpus(tmp_path / "corpus", "mask")
    (tmp_path / "broken.zip").write_bytes(b"PK")
    monkeypatch.chdir(tmp_path)
    run = cli(*line.split())
    assert (run.code, run.out, len(run.err.splitlines())) == (2, "", 2)
    assert words in run.err


def test_export_and_verify_print_the_same_digest(corpus, cli, tmp_path):
    bundle = tmp_path / "bundle"
    exported, verified = cli("export", corpus, "--out", bundle), cli("verify", bundle)
    digest = segviewer.verify(bundle).digest
    assert digest in exported.out and digest in verified.out
    assert verified.code == 0 and "pixels not reached" in verified.out
    (bundle / "README.md").write_text("All is well.")
    failed = cli("verify", bundle)
    assert failed.code == 1 and failed.out.startswith("NOT VERIFIED")
    refused = cli("score", bundle)
    assert refused.code == 2 and "does not verify: README.md" in refused.err


def test_a_bundle_is_a_corpus_to_read(corpus, cli, tmp_path):
    bundle = export(corpus, tmp_path / "bundle")
    before = contents(bundle)
    assert cli("score", bundle, "--by", "track").out == cli("score", corpus, "--by", "track").out
    for words, (command, *rest) in {
        "lacks the pixels": ["score", "--tolerance", 5],
        "only to be read": ["export", "--out", tmp_path / "again"],
        "read-only": ["gate", "--register"],
    }.items():
        run = cli(command, bundle, *rest)
        assert run.code == 2 and words in run.err
    assert contents(bundle) == before


def test_a_bundle_with_masks_scores_like_its_corpus_under_other_settings(cli, tmp_path):
    corpus = write_task_corpus(tmp_path / "corpus", "mask", 'missing = "empty"')
    (corpus / "test/worse.png").write_bytes(b"not a picture")
    (corpus / "test/same.png").unlink()
    shutil.copy(corpus / "images/better.png", corpus / "images/perfect.png")
    bundle = export(corpus, tmp_path / "bundle", masks=True)
    options = "--json", "--tolerance", 5, "--metric", "dice"
    assert cli("score", bundle, *options).out == cli("score", corpus, *options).out


def test_a_case_id_cannot_drive_the_terminal(corpus, cli):
    (corpus / "cases.csv").write_text("case_id,kind\nworse,\x1b[2J[bold]x\n")
    out = cli("score", corpus, "--by", "kind").out
    assert "\x1b" not in out and r"\x1b[2J[bold]x" in out


SCRIPT = """
import sys
import segviewer
from segviewer.cli.app import exit_code

print("started")
with segviewer.open("corpus", jobs=2) as workspace:
    print(workspace.score().compare("raw", "test").changed)
    workspace.export("bundle", masks=False, visuals="picks")
print(segviewer.verify("bundle").ok)
exit_code(["score", "corpus"])
exit_code(["export", "corpus", "--out", "again"])
print([name for name in sys.modules if name.startswith(("PySide", "pyqtgraph"))])
"""


def test_an_unguarded_script_can_use_workers_and_never_imports_qt(corpus, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    environment = os.environ | {"PYTHONPATH": str(Path(segviewer.__file__).parent.parent)}
    run = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    lines = run.stdout.splitlines()
    assert (run.returncode, lines[:3], lines[-1]) == (0, ["started", "4", "True"], "[]"), run.stderr
    assert lines.count("started") == 1 and (tmp_path / "again").is_dir()
