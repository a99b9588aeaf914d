"""Gates, examples, export and bundles in the window."""

import json
import shutil

import pytest

import segviewer
from segviewer.render.colors import ROLE_COLORS
from tests.corpora import CASES, write_corpus
from tests.gui.driver import plain


def contents(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def export(app, target, *boxes, visuals="none"):
    dialog = app.press("Ctrl+E").dialog
    app.fill(dialog.path, str(target)).pick(dialog.visuals, visuals)
    for name in boxes:
        app.click(getattr(dialog, name))
    app.click(dialog.start)
    return dialog


@pytest.mark.parametrize("real", [False, True])
@pytest.mark.slow
def test_window_cli_and_python_export_the_same_bytes(launch, corpus, cli, tmp_path, request, real):
    source = request.getfixturevalue("data") / "coco60" if real else corpus
    dialog = export(launch(source), tmp_path / "window", "masks", visuals="picks")
    assert (
        cli(
            "export",
            source,
            "--out",
            tmp_path / "cli",
            "--masks",
            "--visuals",
            "picks",
            "--jobs",
            2,
        ).code
        == 0
    )
    segviewer.open(source, jobs=1).export(tmp_path / "python", masks=True, visuals="picks")
    assert (
        contents(tmp_path / "window") == contents(tmp_path / "cli") == contents(tmp_path / "python")
    )
    assert dialog.verdict.text() == "Verified: files, arithmetic, pixels"
    assert dialog.digest.text() == segviewer.verify(tmp_path / "cli").digest


def test_the_export_dialog_says_what_will_leave(app):
    dialog = app.press("N").type("private").press("Return", "Ctrl+E").dialog
    assert all(
        each in dialog.leaving.text()
        for each in ("6 cases", "No masks", "No photos", "1 note", "reviewer A")
    )
    app.click(dialog.masks).click(dialog.public).pick(dialog.visuals, "picks")
    assert all(
        each in dialog.leaving.text()
        for each in ("Every mask", "3 photos", "without notes or names")
    )


def test_the_export_dialog_replaces_nothing_unasked(app, tmp_path):
    export(app, tmp_path / "bundle.zip")
    dialog = export(app.press("Return"), tmp_path / "bundle.zip")
    assert "already holds a bundle" in dialog.error.text()
    assert app.click(dialog.force).click(dialog.start) and dialog.verification.ok


def test_a_filtered_export_says_it_is_a_subset_when_opened(launch, app, tmp_path):
    export(app.press("Ctrl+F", "I"), tmp_path / "wins", "subset")
    opened = launch(tmp_path / "wins")
    assert (
        "SUBSET: only 2 of the corpus's 6 cases, filtered by boundary_f1 improved" in opened.banners
    )


def test_a_bundle_opens_read_only_with_the_pixels_it_has(launch, app, tmp_path):
    export(app.press("J"), tmp_path / "bundle", visuals="picks")
    before = contents(tmp_path / "bundle")
    app.dispose()
    opened = launch(tmp_path / "bundle")
    assert "read-only" in opened.banners and "pixels partial" in opened.banners
    assert opened.press("1", "3").bounds_of(ROLE_COLORS["test"]) == CASES["much-worse"]["test"]
    assert opened.window.queue.count.text() == "1 of 6 reviewed"
    assert opened.go("worse").bounds_of(ROLE_COLORS["test"]) is None
    assert "IoU 1.000 0.800" in plain(opened.facts.scores)
    assert "raw → test" in opened.press("K", "P", "Ctrl+E", "M", "Right").cards
    assert contents(tmp_path / "bundle") == before


def test_a_tampered_bundle_opens_under_a_warning(launch, corpus, tmp_path):
    segviewer.open(corpus).export(tmp_path / "bundle")
    with (tmp_path / "bundle" / "aggregate.csv").open("a") as file:
        file.write("best,6,6\n")
    opened = launch(tmp_path / "bundle").press("Esc")
    assert "NOT VERIFIED" in opened.banners and "aggregate.csv" in opened.banners


def test_a_suspect_source_is_named_above_the_photo(launch, tmp_path):
    config = (
        'stages = { raw = { path = "raw", select = [7] }, test = "test" }\n'
        '[[gate]]\nmetric = "iou"\ncompare = ["raw", "test"]\nmin_gain = 0.5\n'
    )
    app = launch(write_corpus(tmp_path / "suspect", config))
    assert app.banners.startswith("SUSPECT: stage raw may be misread")
    assert app.headline.startswith("INCOMPLETE")


def test_gates_are_edited_saved_and_registered_with_comments_kept(launch, tmp_path, cli):
    config = (
        '# Why this corpus exists.\nname = "gated"\n\n[[gate]]\n# Agreed beforehand.\nmetric = '
        '"iou"\nstage = "raw"\nmin = 0.5\n'
    )
    corpus = write_corpus(tmp_path / "gated", config)
    app = launch(corpus)
    assert app.headline.startswith("PASS: 1 of 1 gate")
    dialog = app.press("Ctrl+G").dialog
    added = app.click(dialog.add) and dialog.rows[1]
    app.pick(added.by, "track").fill(added.low, "3")
    assert plain(added.outcome).startswith("FAIL surface: -0.78 pp over 3 of 3 cases; object")
    app.click(dialog.register)
    assert app.headline.startswith("FAIL: 1 of 2 gates")
    assert (corpus / "segviewer.toml").read_text().startswith(config)
    assert 'min_gain = "3pp"' in (corpus / "segviewer.toml").read_text()
    gate = cli("gate", corpus)
    assert gate.code == 1 and "These are the registered gates" in gate.out
    assert "These are the registered gates" in app.press("M").cards["Gates"].table.note


def test_examples_can_be_stepped_pinned_and_retitled(app, tmp_path):
    dialog = app.go("same").press("P", "Ctrl+L").dialog
    assert [card.case_id for card in dialog.cards] == ["better", "perfect", "much-worse", "same"]
    assert all(not card.preview.pixmap().isNull() for card in dialog.cards)
    app.click(dialog.cards[2].later)
    app.fill(dialog.cards[0].heading, "Edges snap to place").fill(
        dialog.cards[0].credits["photo_title"], "A rectangle"
    )
    app.press("Esc")
    export(app, tmp_path / "bundle", visuals="picks")
    cases = json.loads((tmp_path / "bundle" / "visuals" / "manifest.json").read_text())["cases"]
    assert [(each["case_id"], each["chosen_by"]) for each in cases] == [
        ("better", "rule"),
        ("perfect", "rule"),
        ("worse", "user"),
        ("same", "user"),
    ]
    assert (cases[0]["suggested_heading"], cases[0]["photo_title"]) == (
        "Edges snap to place",
        "A rectangle",
    )


def test_a_built_in_refiner_is_replayed_into_a_stage_to_audit(app, corpus):
    dialog = app.press("Ctrl+R").dialog
    dialog.refiner.setEditText("cleanup")
    app.settle().click(dialog.start)
    assert (
        app.session.pair == ("test", "cleanup")
        and len(list((corpus / "cleanup").glob("*.png"))) == 6
    )


def test_the_users_own_refiner_runs_only_once_confirmed(app, tmp_path):
    code, trace = tmp_path / "mine.py", tmp_path / "ran"
    code.write_text(
        f"open({str(trace)!r}, 'w').close()\ndef flip(photo, mask):\n    return ~mask\n"
    )
    dialog = app.press("Ctrl+R").dialog
    dialog.refiner.setEditText(f"{code}:flip")
    app.settle().click(dialog.start).press("Return")
    assert not trace.exists() and "SHA-256" in dialog.about.text()
    app.click(dialog.confirm).click(dialog.start)
    assert trace.exists() and app.session.pair == ("test", "flip") and "Worse: " in app.headline


def test_a_pack_is_audited_elsewhere_and_its_reviews_merged_back(launch, corpus, cli, tmp_path):
    assert cli("pack", corpus, "--out", tmp_path / "laptop" / "all.h5").code == 0
    away = shutil.move(corpus, tmp_path / "server")
    app = launch(tmp_path / "laptop" / "all.h5").press("1", "3", "Shift+Q")
    assert app.bounds_of(ROLE_COLORS["test"]) == CASES["much-worse"]["test"]
    assert app.color_at(24, 12) == (100, 100, 110)
    app.press("J", "J").dispose()
    assert cli("merge", away, tmp_path / "laptop" / "all.h5").code == 0
    assert launch(away).window.queue.count.text() == "2 of 6 reviewed"
