"""Auditing whole photos of objects, and the frames of videos."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from segviewer.gui.copying import table_of
from segviewer.gui.overview.confusion import ConfusionMatrix
from segviewer.render import colors
from tests.objects import EMPTY_SPOT, RIGHT, write_pets
from tests.videos import LOST_AT, write_videos


@pytest.fixture
def pets(launch, tmp_path):
    return launch(write_pets(tmp_path / "pets"))


def nearest(pixel, palette):
    """The name of the colour that a translucent fill over grey comes from."""

    def hue(color):
        return [(value - min(color)) / (max(color) - min(color) or 1) for value in color]

    def distance(name):
        return sum(
            abs(a - b) for a, b in zip(hue(pixel), hue(colors.rgb(palette[name])), strict=True)
        )

    return min(palette, key=distance)


def test_objects_are_coloured_by_outcome_and_by_what_happened_to_them(pets):
    places = (14, 36), (50, 36), (50, 10), (12, 10)
    palette = {"matched": "#24e3c2", "false": colors.LEAKED, "missed": colors.MISSED}
    found = [nearest(pets.color_at(*place), palette) for place in places]
    assert found == ["matched", "missed", "false", "matched"]
    pets.press("D")
    palette = {"lost": colors.BAD, "newly false": colors.LEAKED, "gained": colors.GOOD}
    found = [nearest(pets.color_at(*place), palette) for place in places[1:]]
    assert found == ["lost", "newly false", "gained"]
    fates = [row[2].text for row in table_of(pets.objects.view).rows]
    assert fates == ["lost", "gained", "newly false", "matched"]


def test_a_click_selects_an_object_as_three_masks_and_escape_shows_all_again(pets):
    before = pets.frame()
    pets.click(pets.canvas, pets.on_screen(50, 36))
    assert pets.objects.count.text().startswith("Object 1 of 4")
    assert pets.press("D").bounds_of(colors.BAD) == RIGHT
    view = pets.objects.view
    pets.click(view.viewport(), view.visualRect(view.model().index(2, 0)).center())
    assert pets.bounds_of(colors.BAD) == EMPTY_SPOT
    assert (pets.press("Shift+D", "Esc").frame() == before).all()


def test_a_false_object_is_marked_as_missing_from_the_reference(pets):
    assert not pets.press("B", "Y").session.reviews.ledger.reviews()
    (review,) = pets.press("B", "B", "Y", "Y").session.reviews.ledger.reviews()
    assert (review.verdict, review.tags) == ("reference_wrong", ("missing from the reference",))
    assert review.note == "Missing from the reference: dog at x 40 to 60, y 2 to 14."


def test_the_confidence_slider_leaves_out_weak_objects(pets):
    slider = pets.layers.confidence
    assert slider.value() == 50
    for _ in range(2):
        QTest.keyClick(slider, Qt.Key.Key_PageUp)
    assert pets.settle().session.results.score(0, "test", "false_objects") == 0
    assert pets.objects.count.text().startswith("3 objects")


def test_curves_classes_and_confusion_lead_to_their_photos(pets):
    plot = pets.press("M", "Right").plot("recall")
    assert "raw: precision 1.000" in plot.describe(0.3, 0)
    assert "By class: raw → test" in pets.cards
    matrix = pets.overview.findChild(ConfusionMatrix)
    table = table_of(matrix)
    assert table.header == ["", "cat", "dog", "no object"]
    assert [cell.text for cell in table.rows[1]] == ["dog", "", "", "1"]
    pets.click(matrix.viewport(), matrix.visualRect(matrix.model().index(2, 1)).center())
    assert pets.listed == ["photo1"] and pets.layers.classes.currentText() == "dog"


def test_unmatched_results_offer_the_instances_task_in_one_click(launch, tmp_path):
    app = launch(write_pets(tmp_path / "pets", config=""))
    assert len(app.listed) == 4 and "match no annotation" in app.banners
    app.click_banner()
    assert app.listed == ["photo1", "photo2"] and app.objects.isVisible() and not app.banners


def test_the_timeline_marks_the_drop_follows_the_frame_and_can_be_scrubbed(launch, tmp_path):
    app = launch(write_videos(tmp_path / "videos")).go("pair/00000-2")
    plot = app.timeline.plot
    assert plot.drops == {"raw": [], "test": [LOST_AT]}
    app.click(plot.viewport(), plot.position_of(4, 0.5).toPoint())
    assert app.shown == "pair/00004-2"
    assert plot.cursor_line.x() == pytest.approx(plot.position_of(4, 0).x(), abs=1)
    app.press("Shift+X")
    assert app.window.status.text.text() == f"test loses pair-2 at frame {LOST_AT}."
    assert app.press("Shift+F").listed == ["pair", "single"]
