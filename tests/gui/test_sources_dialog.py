"""The import dialog, `init`, and the real samples of each format."""

import json
import operator
import shutil

import numpy as np
import pytest

import segviewer
from segviewer.render.colors import ROLE_COLORS
from segviewer.sources.named import NamedSources
from tests.corpora import CASES, REFERENCE, rectangle, save
from tests.gui.driver import pixels_of


def rows(dialog):
    table = dialog.table
    return [
        [table.item(row, at).text() for at in range(table.columnCount())]
        for row in range(table.rowCount())
    ]


def test_the_dialog_shows_what_was_detected_and_what_did_not_pair(launch, corpus):
    save(corpus / "test" / "stray.png", rectangle(*REFERENCE))
    app = launch(corpus)
    dialog = app.press("Ctrl+I").dialog
    assert rows(dialog)[3] == ["Stage test", "test", "folder", "6 of 7", "8-bit grey PNG, 0/255"]
    reference = pixels_of(dialog.preview.pixmap().toImage())
    dialog.table.selectRow(3)
    app.settle()
    assert "test/stray.png" in dialog.details.toPlainText()
    assert not np.array_equal(pixels_of(dialog.preview.pixmap().toImage()), reference)
    app.press("Esc")
    assert not (corpus / "segviewer.toml").exists()


def test_a_soft_stage_from_elsewhere_is_added_corrected_and_saved(app, corpus, tmp_path):
    for case_id in CASES:
        save(tmp_path / "run 7" / f"{case_id}.png", rectangle(*REFERENCE) // 255 * 200 + 20)
    dialog = app.press("Ctrl+I").dialog
    dialog.add_source(tmp_path / "run 7")
    app.settle()
    assert "threshold" in rows(dialog)[4][4]
    app.fill(dialog.form.more, "treshold = 1").press("Return")
    assert "nearest known key is `threshold`" in dialog.error.text()
    app.fill(dialog.form.more, 'about = "run 7"').fill(dialog.form.threshold, "0.5").press("Return")
    assert "at or above 0.5" in rows(dialog)[4][4]
    app.click(dialog.save).pick(app.window.top_bar.test, "run 7")
    assert app.press("1", "3").bounds_of(ROLE_COLORS["test"]) == REFERENCE
    assert segviewer.open(corpus).score().means("run 7")["iou"] == 1


def test_two_sources_swap_roles(app, corpus):
    dialog = app.press("Ctrl+I").dialog
    dialog.table.selectRow(2)
    app.settle().pick(dialog.form.role, "reference").click(dialog.save)
    assert (
        app.session.corpus.sources["reference"].spec.path,
        app.session.corpus.sources["raw"].spec.path,
    ) == ("raw", "reference")


def test_a_configuration_saved_elsewhere_still_finds_its_corpus(app, corpus, tmp_path):
    dialog = app.press("Ctrl+I").dialog
    app.click(dialog.elsewhere).choose_file(tmp_path / "kept.toml")
    assert app.settle().session.evaluation.path == tmp_path / "kept.toml"
    assert len(app.listed) == 6 and "track" in app.session.corpus.tags
    assert not (corpus / "segviewer.toml").exists()


def test_init_writes_what_it_detects_and_never_overwrites(corpus, cli):
    (corpus / "reference").rename(corpus / "gt")
    before = list(segviewer.open(corpus).score().rows())
    done = cli("init", corpus)
    assert done.code == 0 and "6 of 6" in done.out and "8-bit grey PNG" in done.out
    written = (corpus / "segviewer.toml").read_text()
    assert 'reference = "gt"' in written
    assert list(segviewer.open(corpus).score().rows()) == before
    assert cli("init", corpus).code == 2 and (corpus / "segviewer.toml").read_text() == written


@pytest.mark.parametrize(
    "sample",
    [
        "ade20k-150",
        "coco-panoptic",
        "cvat-polygons",
        "davis/davis2016",
        "labelme/primitives",
        "matting-mmagic",
        "rgb-colour-masks",
        "voc-2012",
        "yolo-seg",
    ],
)
def test_real_samples_open_with_their_layers_drawn(launch, data, sample):
    app = launch(data / "formats" / sample)
    if app.dialog:  # It asks whether any of the other folders is a stage.
        app.press("Esc")
    scene = app.session.scene
    assert "reference" in scene.layers and scene.pixels.photo is not None
    with_layers = app.frame()[:-70]
    assert (app.hold("Q").frame()[:-70] != with_layers).any()
    assert "unexpected" not in app.release("Q").press("M", "G").banners


def test_an_unmatched_coco_result_can_be_viewed(launch, data, tmp_path):
    corpus = shutil.copytree(data / "coco60-json", tmp_path / "coco", copy_function=shutil.copyfile)
    corpus.chmod(0o755)
    results = json.loads((corpus / "test.json").read_text())
    (corpus / "test.json").write_text(json.dumps([*results, results[0] | {"category_id": 90}]))
    app = launch(corpus)
    dialog = app.press("Ctrl+P").dialog
    [row] = [at for at, each in enumerate(dialog.problems) if "unmatched" in each.case_id]
    dialog.table.selectRow(row)
    assert "unmatched" in app.press("Return").shown and app.bounds_of(ROLE_COLORS["test"])


@pytest.mark.parametrize("field", ["ignore", "form.threshold"])
def test_escape_closes_the_dialog_in_the_middle_of_an_edit(app, corpus, field):
    dialog = app.press("Ctrl+I").dialog
    app.fill(operator.attrgetter(field)(dialog), "1")
    assert app.press("Esc").dialog is None
    assert (app.banners, (corpus / "segviewer.toml").exists()) == ("", False)


def thumbnail_of(dialog, row):
    return pixels_of(dialog.candidates.list.item(row).icon().pixmap(80, 60).toImage())


def test_an_unnamed_reference_opens_the_dialog_with_a_guess_to_correct(launch, corpus):
    (corpus / "reference").rename(corpus / "drawn")
    shutil.copytree(corpus / "raw", corpus / "baseline")
    app = launch(corpus)
    dialog, offered = app.dialog, app.dialog.candidates
    assert [each.label for each in offered.candidates] == [
        "baseline",
        "drawn",
        "images",
        "raw",
        "test",
    ]
    assert rows(dialog)[0][:2] == ["Reference", "baseline"]
    assert app.banners.startswith("No reference was found")
    mask = thumbnail_of(dialog, 1)
    assert (mask[30, 40].tolist(), mask[5, 5].tolist()) == ([255] * 3, [0] * 3)
    offered.list.setCurrentRow(1)
    app.click(offered.buttons["reference"])
    offered.list.setCurrentRow(0)
    app.click(offered.buttons[""]).click(dialog.save)
    assert app.dialog is None and app.session.corpus.stages == ["raw", "test", "baseline"]
    assert app.session.corpus.sources["reference"].spec.path == "drawn"


def test_several_corpora_open_the_dialog_and_not_an_error(launch, corpus, tmp_path):
    shutil.copytree(corpus, tmp_path / "other")
    app = launch(tmp_path)
    assert (app.banners, rows(app.dialog)[0][1]) == ("", "corpus/reference")
    app.click(app.dialog.save)
    assert app.session.corpus.stages == ["raw", "test"] and len(app.listed) == 6


def test_cancelling_the_question_leaves_the_stages_open(launch, corpus):
    (corpus / "reference").rename(corpus / "drawn")
    app = launch(corpus).press("Esc")
    assert app.dialog is None and len(app.listed) == 6
    assert not (corpus / "segviewer.toml").exists()


def test_named_sources_reach_the_dialog_and_survive_a_reload(launch, corpus):
    app = launch(corpus, sources=NamedSources(stages={"new": str(corpus / "test")}))
    app.session.loader.reload()
    assert app.settle().session.corpus.stages == ["new"]
    assert rows(app.press("Ctrl+I").dialog)[-1][:2] == ["Stage new", "test"]


def test_a_suspect_stage_can_be_confirmed(launch, corpus):
    for case_id in CASES:
        save(corpus / "test" / f"{case_id}.png", 255 - rectangle(*REFERENCE))
    app = launch(corpus)
    assert "inverted" in app.banners
    dialog = app.press("Ctrl+I").dialog
    dialog.table.selectRow(3)
    app.settle().click(dialog.form.confirmed).click(dialog.save)
    assert app.settle().banners == ""
