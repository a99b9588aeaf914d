import getpass
import py_compile
import re
import shutil
import socket
import subprocess
import sys
import zipfile
from datetime import date
from pathlib import Path

import numpy as np
import pytest

import segviewer
from segviewer.analysis.markup import defused
from segviewer.bundle import export as bundle_export
from segviewer.bundle import summaries
from segviewer.support.errors import Cancelled, InputError
from segviewer.support.progress import no_progress
from segviewer.workspace import exports
from segviewer.workspace.evaluation import open_evaluation
from tests.bundle.handling import contents, document, export, review, rows, shown
from tests.corpora import CASES, rectangle, save, write_corpus

GATE = '[[gate]]\nmetric = "iou"\nstage = "test"\nmin = 0.3\n'
EVERYTHING = {"masks": True, "visuals": "all"}


def test_the_default_bundle_holds_no_pixels(corpus, tmp_path):
    assert set(contents(export(corpus, tmp_path / "bundle"))) == {
        *("per-case.csv", "per-case.json", "aggregate.csv", "aggregate.json"),
        *("paired-changes.csv", "slices.csv", "slice-changes.csv", "error-kinds.csv"),
        *("specification.json", "README.md", "report.html", "checksums.json"),
        ".gitattributes",
    }


@pytest.mark.slow
def test_every_way_of_exporting_gives_the_same_bytes(corpus, tmp_path, cli, monkeypatch):
    review(corpus, "worse", "verdict", verdict="worse")
    (corpus / "test/same.png").write_bytes(b"not a picture")
    expected = contents(export(corpus, tmp_path / "python", **EVERYTHING))
    copy = shutil.copytree(corpus, tmp_path / "elsewhere/corpus", copy_function=shutil.copy)
    options = "--masks", "--visuals", "all"
    assert cli("export", copy, "--out", tmp_path / "two", *options, "--jobs", 2).code == 0
    assert contents(tmp_path / "two") == expected

    monkeypatch.setenv("SEGVIEWER_CACHE", str(tmp_path / "empty-cache"))
    assert cli("export", corpus, "--out", tmp_path / "one.zip", *options, "--jobs", 1).code == 0
    export(copy, tmp_path / "python.zip", **EVERYTHING)
    assert (tmp_path / "one.zip").read_bytes() == (tmp_path / "python.zip").read_bytes()
    with zipfile.ZipFile(tmp_path / "one.zip") as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == expected


def test_a_bundle_holds_no_clock_user_or_absolute_path(tmp_path, cli):
    outside = tmp_path / "outside-folder"
    stages = f"[stages]\nraw = 'raw'\ntest = '{outside}'\n"
    corpus = write_corpus(tmp_path / "corpus", stages + GATE)
    shutil.move(corpus / "test", outside)
    (outside / "same.png").write_bytes(b"not a picture")
    (outside / "perfect.png").unlink()
    review(corpus, "worse", "verdict", verdict="worse")
    cli("gate", corpus, "--register")
    files = contents(export(corpus, tmp_path / "bundle", **EVERYTHING))
    text = b"\n".join(data for name, data in files.items() if not name.endswith(".png")).decode()
    assert "problems.csv" in files
    for secret in (tmp_path.name, str(tmp_path.parent), date.today().isoformat(), "\r"):
        assert secret not in text
    assert not re.search(r"\d\d:\d\d:\d\d", text)
    names = {getpass.getuser(), socket.gethostname()}
    assert not any(f'"{name}"' in text or f"/{name}/" in text for name in names)


@pytest.mark.parametrize("name", ["bundle", "bundle.zip"])
def test_a_bundle_is_replaced_only_by_force(corpus, tmp_path, name):
    target = export(corpus, tmp_path / name)
    before = segviewer.verify(target).digest
    with pytest.raises(InputError, match="--force"):
        export(corpus, target, masks=True)
    assert segviewer.verify(target).digest == before
    export(corpus, target, masks=True, force=True)
    assert segviewer.verify(target).levels["pixels"].status == "passed"
    assert {path.name for path in tmp_path.iterdir()} == {"corpus", name}


def test_force_replaces_nothing_but_a_bundle(corpus, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with zipfile.ZipFile(tmp_path / "mine.zip", "w") as archive:
        archive.writestr("checksums.json", "{}")
    (export(corpus, tmp_path / "annotated") / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    for name in ("corpus", "corpus/raw", "notes.txt", "mine.zip", "annotated", "."):
        with pytest.raises(InputError, match=r"never replaced|would be lost"):
            export(corpus, tmp_path / name, force=True)
    assert contents(tmp_path) == before


def test_an_empty_folder_needs_no_force(corpus, tmp_path):
    (tmp_path / "empty").mkdir()
    assert segviewer.verify(export(corpus, tmp_path / "empty")).ok


def test_a_bundle_inside_its_corpus_does_not_become_a_stage(corpus):
    export(corpus, corpus / "bundle", **EVERYTHING)
    with segviewer.open(corpus) as workspace:
        assert (workspace.stages, workspace.case_ids) == (("raw", "test"), tuple(CASES))


def test_a_cancelled_export_leaves_the_old_bundle(corpus, tmp_path):
    def give_up(activity, done, total):
        if activity == "Writing masks" and done == 3:
            raise Cancelled

    export(corpus, tmp_path / "bundle")
    before = contents(tmp_path)
    with pytest.raises(Cancelled):
        export(corpus, tmp_path / "bundle", masks=True, force=True, progress=give_up)
    assert contents(tmp_path) == before


def test_a_bundle_that_fails_its_own_check_never_appears(corpus, tmp_path, monkeypatch):
    honest = bundle_export.as_json_values
    monkeypatch.setattr(
        bundle_export, "as_json_values", lambda figures: honest(figures) | {"gate_verdict": "PASS"}
    )
    with pytest.raises(InputError, match=r"own check: aggregate\.json"):
        export(corpus, tmp_path / "bundle")
    assert [path.name for path in tmp_path.iterdir()] == ["corpus"]


def test_a_photo_that_changed_after_scoring_is_not_exported(corpus, tmp_path):
    evaluation = open_evaluation(corpus)
    results = evaluation.score()
    save(corpus / "images/better.png", np.zeros((48, 64, 3), np.uint8))
    options = exports.ExportOptions(visuals="all")
    with pytest.raises(InputError, match="changed after it was scored"):
        exports.export(evaluation, results, tmp_path / "bundle", options, no_progress)


def test_a_program_without_its_source_writes_the_same_bundle(corpus, tmp_path):
    """A frozen build holds only bytecode."""
    package = Path(segviewer.__file__).parent
    frozen = tmp_path / "frozen/segviewer"
    shutil.copytree(package, frozen, ignore=shutil.ignore_patterns("__pycache__", "gui"))
    shutil.copytree(package.parent / "resources", frozen.parent / "resources")
    for source in list(frozen.rglob("*.py")):
        py_compile.compile(source, source.with_suffix(".pyc"), doraise=True)
        source.unlink()
    script = (
        "import sys, segviewer; assert segviewer.__file__.endswith('.pyc'); "
        "segviewer.open(sys.argv[1]).export(sys.argv[2], visuals='picks')"
    )
    command = [sys.executable, "-c", script, corpus, tmp_path / "frozen-bundle"]
    subprocess.run(command, cwd=frozen.parent, check=True)
    usual = export(corpus, tmp_path / "bundle", visuals="picks")
    assert contents(tmp_path / "frozen-bundle") == contents(usual)
    assert segviewer.verify(tmp_path / "frozen-bundle").unchecked_files == ()


def test_spreadsheet_formulas_are_defused_in_csv_and_kept_in_json(corpus, tmp_path):
    for folder in ("images", "reference", "raw", "test"):
        (corpus / folder / "worse.png").rename(corpus / folder / "=1+1.png")
    (corpus / "cases.csv").write_text('case_id,@kind,iou\n=1+1,-2+3,"a,""b"""\n')
    review(corpus, "=1+1", "note", text="+SUM(A1)\nsecond line")
    bundle = export(corpus, tmp_path / "bundle")
    row = next(row for row in rows(bundle / "per-case.csv") if "1+1" in row["case_id"])
    assert (row["case_id"], row["'@kind"], row["tag_iou"]) == ("'=1+1", "'-2+3", 'a,"b"')
    assert rows(bundle / "reviews.csv")[0]["note"] == "'+SUM(A1)\nsecond line"
    assert rows(bundle / "paired-changes.csv")[0]["delta"].startswith("-0.")
    records = document(bundle / "per-case.json")
    assert "=1+1" in [case["case_id"] for case in records["cases"]]
    assert records["reviews"][0]["note"] == "+SUM(A1)\nsecond line"


@pytest.mark.parametrize(
    "text", [" =2+2", "\u00a0+1", "\n@A1", "\u200b-1", "\uff1d2+2", "\tA1", "\x01=2+2"]
)
def test_a_formula_behind_white_space_is_defused(text):
    assert defused(text) == f"'{text}"
    assert defused(f"a{text}") == f"a{text}"


def test_control_characters_are_made_visible_in_the_summaries(corpus, tmp_path):
    note = " =2+2 \x1b[2J \x9b \u202eLIAF"
    review(corpus, "worse", "note", reviewer="A\x1b[31m", text=note)
    review(corpus, "worse", "verdict", reviewer="A\x1b[31m", verdict="worse")
    bundle = export(corpus, tmp_path / "bundle")
    readme, report = ((bundle / name).read_text("utf-8") for name in ("README.md", "report.html"))
    assert not {"\x1b", "\x9b", "\u202e"} & {*readme, *report}
    assert r"A\\x1b\[31m" in readme
    assert r"\x1b[2J \x9b \u202eLIAF" in report
    assert rows(bundle / "reviews.csv")[0]["note"] == f"'{note}"
    assert document(bundle / "per-case.json")["reviews"][0]["note"] == note


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("<img src=x>", "&lt;img src=x&gt;"),
        ("![a](b)", r"\!\[a\](b)"),
        ("a|b\n# c", r"a\|b \# c"),
        ("- item", r"\- item"),
        ("1. item", r"1\. item"),
        ("_a_ boundary_f1", r"\_a\_ boundary_f1"),
        ("-0.38 pp", "-0.38 pp"),
    ],
)
def test_the_readme_shows_text_as_typed(typed, written):
    assert summaries.markdown_text(typed) == written


def test_a_public_bundle_drops_notes_names_and_unattributed_photos(corpus, tmp_path):
    table = corpus / "cases.csv"
    table.write_text(re.sub(r"(much-worse,object,)[^,]*", r"\1", table.read_text()))
    review(corpus, "worse", "verdict", verdict="worse")
    review(corpus, "worse", "note", text="a private remark")
    private = contents(export(corpus, tmp_path / "private", **EVERYTHING))
    bundle = export(corpus, tmp_path / "public", public=True, **EVERYTHING)
    photo = (corpus / "images/much-worse.png").read_bytes()
    for secret in (b"a private remark", b"reviewer A", photo):
        assert any(secret in data for data in private.values())
        assert not any(secret in data for data in contents(bundle).values())
    assert rows(bundle / "reviews.csv")[0]["verdict"] == "worse"
    assert shown(bundle)["worse"] == "regression"
    assert "Left out: much-worse (no photo author)" in (bundle / "README.md").read_text("utf-8")
    assert len(rows(bundle / "per-case.csv")) == 12


def test_failures_are_the_declined_those_past_a_limit_and_a_sample(tmp_path):
    corpus = write_corpus(tmp_path / "corpus", GATE.replace("0.3", "0.9"))
    for number in range(8):
        for folder in ("reference", "raw", "test"):
            save(corpus / folder / f"tied-{number}.png", rectangle(1, 1, 9, 9))
    roles = shown(export(corpus, tmp_path / "bundle", visuals="failures"))
    assert roles.pop("better") == "clear_improvement"
    assert roles.pop("much-worse") == "regression"
    assert roles.pop("perfect") == "typical_small_change"
    assert roles.pop("worse") == "declined"
    assert roles.pop("same") == roles.pop("slightly-better") == "misses_gate"
    assert list(roles.values()) == ["sample"] * 3


def test_the_manifest_says_what_the_user_chose(corpus, tmp_path):
    review(corpus, "worse", "example", text="regression")
    review(corpus, "worse", "heading", text="It spills")
    review(corpus, "worse", "credit", credits={"photo_title": "Blue"})
    review(corpus, "same", "pin", pinned=True)
    bundle = export(corpus, tmp_path / "bundle", visuals="picks")
    manifest = document(bundle / "visuals/manifest.json")
    cases = {case["case_id"]: case for case in manifest["cases"]}
    assert {name: case["chosen_by"] for name, case in cases.items()} == {
        "better": "rule",
        "perfect": "rule",
        "worse": "user",
        "same": "user",
    }
    assert cases["worse"]["suggested_heading"] == "It spills"
    assert cases["worse"]["credit_line"].startswith("“Blue” by segviewer tests")
    assert "do not estimate typical quality" in manifest["scope"]


def test_a_subset_says_so_everywhere_and_gives_no_other_case_away(tmp_path, cli):
    corpus, bundle = write_corpus(tmp_path / "corpus", GATE), tmp_path / "bundle"
    review(corpus, "much-worse", "pin", pinned=True)
    run = cli(
        "export", corpus, "--out", bundle, "--where", "track=surface", "--masks", "--visuals", "all"
    )
    assert "SUBSET: only 3 of the corpus's 6 cases" in run.out
    for name, data in contents(bundle).items():
        assert b"much-worse" not in data
        if name.endswith((".csv", ".md", ".html", "aggregate.json", "manifest.json")):
            assert b"subset" in data.lower() and b"surface" in data, name
    assert rows(bundle / "gates.csv")[0]["verdict"] == "INCOMPLETE"
    assert "It is a subset" in cli("verify", bundle, "--corpus", corpus).out
    for options in ((), ("--tolerance", 5)):
        run = cli("gate", bundle, *options)
        assert (run.code, "SUBSET" in run.out) == (1, True)


def test_an_empty_subset_is_not_taken_for_the_whole(corpus, tmp_path):
    evaluation = open_evaluation(corpus)
    results = evaluation.score()
    nothing = results.only(np.zeros(len(results), bool), "nothing")
    with pytest.raises(InputError, match="no cases"):
        exports.export(
            evaluation, results, tmp_path / "b", exports.ExportOptions(), no_progress, nothing
        )


@pytest.mark.parametrize("absent", [("images",), ("raw",), ("raw", "test")], ids="-".join)
def test_a_corpus_that_lacks_folders_still_exports(corpus, tmp_path, absent):
    for folder in absent:
        shutil.rmtree(corpus / folder)
    visuals = "none" if "test" in absent else "all"
    bundle = export(corpus, tmp_path / "bundle", masks=True, visuals=visuals)
    assert segviewer.verify(bundle, corpus=corpus).ok
