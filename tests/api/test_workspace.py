"""What a Python program gets from an open corpus."""

from html.parser import HTMLParser

import numpy as np
import pytest

import segviewer
from segviewer import InputError
from tests.corpora import CASES, REFERENCE, drawn, rectangle, save


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, text):
        self.texts.append(text)


@pytest.mark.parametrize("masks", [False, True])
@pytest.mark.parametrize("source", ["test", "reference"])
def test_export_holds_what_was_scored_until_it_is_scored_again(corpus, tmp_path, source, masks):
    workspace = segviewer.open(corpus)
    scored = list(workspace.score().rows())
    save(corpus / source / "perfect.png", rectangle(0, 0, 5, 5))

    assert workspace.export(tmp_path / "first", masks=masks).ok
    assert list(segviewer.open(tmp_path / "first").score().rows()) == scored

    again = list(workspace.score().rows())
    workspace.export(tmp_path / "second", masks=masks)
    assert list(segviewer.open(tmp_path / "second").score().rows()) == again != scored


def test_photo_that_changed_after_scoring_is_not_exported(corpus, tmp_path):
    workspace = segviewer.open(corpus)
    workspace.score()
    save(corpus / "images" / "perfect.png", rectangle(0, 0, 5, 5))
    with pytest.raises(InputError, match="changed after it was scored"):
        workspace.export(tmp_path / "bundle", visuals="all")
    assert not (tmp_path / "bundle").exists()


@pytest.fixture
def soft_corpus(corpus):
    levels = np.where(rectangle(*REFERENCE), 150, 50).astype(np.uint8)
    for case_id in CASES:
        save(corpus / "test" / f"{case_id}.png", levels)
    return corpus


def test_thresholds_cut_a_stage(soft_corpus):
    for level, iou in ((0.5, 1), (0.7, 0)):
        scores = segviewer.open(soft_corpus, thresholds={"test": level}).score()
        assert scores.means("test")["iou"] == iou


@pytest.mark.parametrize("source", ["test", "reference"])
def test_no_curve_is_exported_from_files_that_changed_after_scoring(soft_corpus, tmp_path, source):
    workspace = segviewer.open(soft_corpus, thresholds={"test": 0.5})
    workspace.score()
    save(soft_corpus / source / "perfect.png", rectangle(0, 0, 5, 5))
    with pytest.raises(InputError, match=r"perfect.*changed after it was scored"):
        workspace.export(tmp_path / "bundle")
    workspace.score()
    assert workspace.export(tmp_path / "bundle").ok


@pytest.mark.parametrize("thresholds", [{"test": 128}, {"test": "0.5"}, {"tset": 0.5}, 0.5])
def test_wrong_thresholds_are_refused(corpus, thresholds):
    with pytest.raises(InputError):
        segviewer.open(corpus, thresholds=thresholds)


def test_notebook_table_holds_the_figures_and_keeps_names_as_text():
    truth, name = drawn("##."), "<script>&"
    scores = segviewer.from_arrays([truth], {"old": [drawn(".##")], name: [truth]}).score()
    page = Page(scores._repr_html_())

    assert "table" in page.tags and "script" not in page.tags
    for text in (name, "0.3333", "1.0000", "+66.67 pp"):
        assert text in page.texts and text in repr(scores)


def test_show_without_a_display_says_so(monkeypatch):
    workspace = segviewer.from_arrays([[[1]]], {"new": [[[1]]]})
    monkeypatch.setattr("sys.platform", "linux")
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(InputError, match="no display"):
        workspace.show()
