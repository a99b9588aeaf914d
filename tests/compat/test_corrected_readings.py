"""Release 0.1.0 exported this bundle from a corpus that it misread. It is never regenerated."""

import shutil

import segviewer
from tests.compat.samples import RELEASE

SAMPLES = RELEASE / "corrected"


def test_the_bundle_still_verifies_on_its_own():
    assert segviewer.verify(SAMPLES / "yolo.zip").ok


def test_verifying_against_the_corpus_names_the_corrected_rule(tmp_path):
    corpus = shutil.copytree(SAMPLES / "yolo", tmp_path / "yolo")
    verification = segviewer.verify(SAMPLES / "yolo.zip", corpus=corpus)
    assert verification.levels["pixels"].status == "failed"
    causes = [note for note in verification.notes if "test was read by the rule" in note]
    assert len(causes) == 1
    assert "within 0.01 px of a whole pixel" in causes[0]
