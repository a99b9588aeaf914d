"""Label maps, mattes, soft masks, parity and commands in the window."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from segviewer.demo import write_demo
from segviewer.gui.overview.confusion import ConfusionMatrix
from segviewer.gui.overview.plots import Plot
from segviewer.render import colors
from segviewer.render.colors import ROLE_COLORS, rgb
from tests.corpora import REFERENCE, rectangle, save
from tests.gui.driver import plain

LABELS = """task = "labels"
[classes]
1 = { name = "road", color = "#2040c0" }
2 = { name = "pole", color = "#e0e020" }
"""


@pytest.fixture
def labels(launch, tmp_path):
    """In `lost` the test stage calls the pole road; `kept` is right throughout."""
    truth = rectangle(0, 24, 64, 48) // 255
    truth[5:40, 30:33] = 2
    for case_id in ("kept", "lost"):
        test = np.where(truth == 2, 1, truth).astype(np.uint8) if case_id == "lost" else truth
        for folder, ids in (("reference", truth), ("raw", truth), ("test", test)):
            save(tmp_path / "labels" / folder / f"{case_id}.png", ids)
    (tmp_path / "labels" / "segviewer.toml").write_text(LABELS)
    return launch(tmp_path / "labels")


def test_label_maps_show_all_classes_or_one(labels):
    labels.layers.opacity.setValue(100)
    assert labels.shown == "lost" and labels.color_at(31, 10) == rgb("#2040c0")
    assert labels.hold("Space").color_at(31, 10) == rgb("#e0e020")
    assert "raw pole (2)    test road (1)" in labels.release("Space").point_at(31.5, 10.5)
    assert "pole 1.000 .000 -100.00" in plain(labels.facts.classes)
    labels.press("C", "C", "C", "D")
    assert labels.layers.classes.currentText() == "pole"
    assert labels.window.queue.metric_choice.currentText() == "IoU of pole"
    assert labels.press("F").bounds_of(colors.BAD) == (30, 5, 33, 40)
    assert labels.press("Shift+C").layers.classes.currentText() == "road"


def test_a_confusion_cell_leads_to_its_cases(labels):
    assert labels.press("M", "Right").cards["By class: raw → test"].table.rows[0][0].text == "pole"
    [matrix] = [each for each in labels.window.findChildren(ConfusionMatrix) if each.isVisible()]
    cell = matrix.model().index(2, 1)
    assert cell.data() == "50.0%"
    labels.click(matrix.viewport(), matrix.visualRect(cell).center())
    assert labels.listed == ["lost"] and labels.session.look.class_id == 2


@pytest.fixture
def matte(launch, tmp_path):
    """The test stage loses one strand of hair."""
    alpha = rectangle(40, 100, 160, 140, (200, 150))
    alpha[100:140, 160:170] = 128
    bald = alpha.copy()
    alpha[20:30, 180] = 255
    photo = np.full((150, 200, 3), (200, 0, 0), np.uint8)
    for folder, pixels in (("images", photo), ("reference", alpha), ("raw", alpha), ("test", bald)):
        save(tmp_path / "matte" / folder / "hair.png", pixels)
    (tmp_path / "matte" / "segviewer.toml").write_text('task = "matte"')
    return launch(tmp_path / "matte").press("F")


def test_mattes_show_composite_alpha_heat_and_band(matte):
    assert matte.color_at(100, 120) == (200, 0, 0)
    assert {matte.color_at(4, 4), matte.color_at(12, 4)} == {(150,) * 3, (200,) * 3}
    matte.pick(matte.layers.backdrop, "#000000")
    assert matte.color_at(165, 120) == (100, 0, 0)
    assert matte.press("D").color_at(165, 120) == (128, 128, 128)
    assert matte.press("D", "D").color_at(180, 25) == tuple(colors.heat_colors()[255])
    matte.press("D")
    assert matte.color_at(165, 120)[2] > 120 > matte.color_at(100, 120)[2]


def test_an_edge_only_failure_is_flagged_and_x_goes_to_it(matte):
    assert "Edge-only failure" in plain(matte.facts.warnings)
    viewport = matte.press("X").session.camera.viewport
    assert viewport.scale > 8 and viewport.left < 180 < viewport.to_image(viewport.width, 0)[0]
    assert viewport.top < 20


@pytest.fixture
def soft(launch, tmp_path):
    """`model` is sure of the reference and half believes in a margin; `copy` flips two pixels."""
    levels = np.maximum(rectangle(*REFERENCE) // 255 * 230, rectangle(16, 10, 44, 38) // 255 * 150)
    converted = levels + 3
    converted[0, :2] = 200
    for folder, pixels in (
        ("reference", rectangle(*REFERENCE)),
        ("model", levels),
        ("copy", converted),
    ):
        save(tmp_path / "soft" / folder / "a.png", pixels)
    stages = "".join(
        f'{name} = {{ path = "{name}", threshold = 0.5 }}\n' for name in ("model", "copy")
    )
    (tmp_path / "soft" / "segviewer.toml").write_text(f"[stages]\n{stages}")
    return launch(tmp_path / "soft")


def test_the_threshold_slider_redraws_and_rescores(soft):
    assert soft.press("2", "3").bounds_of(ROLE_COLORS["raw"]) == (16, 10, 44, 38)
    slider = soft.layers.thresholds["model"]
    for _ in range(2):
        QTest.keyClick(slider, Qt.Key.Key_PageUp)
    soft.qtbot.waitUntil(lambda: soft.session.corpus.sources["model"].spec.threshold == 0.7)
    assert soft.settle().bounds_of(ROLE_COLORS["raw"]) == REFERENCE
    assert "IoU 1.000" in plain(soft.facts.scores)


def test_the_sweep_marks_and_sets_the_operating_point(soft):
    plots = [
        each for each in soft.press("M", "Right").window.findChildren(Plot) if each.isVisible()
    ]
    by_axis = {}
    for plot in plots:
        by_axis.setdefault(plot.getPlotItem().getAxis("bottom").labelText, plot)
    ring = by_axis["pooled recall"].getPlotItem().items[-1]
    assert [each.tolist() for each in ring.getData()] == [[1.0], [pytest.approx(24 / 28)]]
    sweep = by_axis["threshold"]
    soft.click(sweep.viewport(), sweep.position_of(0.8, 0.5).toPoint())
    assert soft.session.corpus.sources["model"].spec.threshold == 0.8


def test_parity_shows_the_flipped_pixels(soft):
    soft.menu("parity").press("Return")
    assert "Parity check: copy is scored against model" in soft.banners
    assert "Flipped pixels 2" in plain(soft.facts.scores)
    assert soft.press("X").color_at(1, 0) in map(colors.rgb, (colors.ADDED, colors.REMOVED))
    assert "Means over cases" in soft.press("M", "Right").cards
    assert soft.menu("end parity").session.pair == ("model", "copy")


def test_a_command_is_shown_and_v_steps_to_its_partner(launch, tmp_path):
    write_demo(tmp_path / "commands", cases=24, task="commands")
    app = launch(tmp_path / "commands")
    tags = app.session.corpus.tags
    first = app.go(app.session.corpus.case_ids[0]).session.index
    assert app.referring_bar.text.text() == f"“{tags['command'][first]}”"
    second = app.press("V").session.index
    assert second != first and tags["pair"][second] == tags["pair"][first]
    assert app.referring_bar.text.text() == f"“{tags['command'][second]}”"
    assert any(
        "gIoU" in " ".join(card.table.header) for card in app.press("M", "Right").cards.values()
    )
