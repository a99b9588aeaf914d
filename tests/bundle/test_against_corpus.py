"""Bundles that agree with themselves, but not with their masks or their corpus."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from msgspec.structs import replace as changed

import segviewer
from segviewer.bundle import export as bundle_export
from segviewer.bundle import specification
from segviewer.bundle.outcome import Verification
from segviewer.engine.runner import Runner
from segviewer.support.progress import no_progress
from segviewer.workspace import exports
from segviewer.workspace.evaluation import open_evaluation
from tests.bundle.handling import PAIR, document, export, fit_checksums, write_task_corpus
from tests.corpora import CASES, rectangle, save, write_corpus

PARITY_GATE = '[[gate]]\nmetric = "flipped_pixels"\nparity = ["raw", "test"]\nmax = 0\n'
GAIN_GATE = '[[gate]]\nmetric = "miou"\ncompare = ["raw", "test"]\nmin_gain = 0.5\n'
SOFT = """[stages]
raw = { path = "raw", threshold = 0.5 }
test = { path = "test", threshold = 0.5 }
"""


def forge(corpus, target, change, **options):
    """Exports whatever `change` makes of the material, without the export's own check."""
    evaluation = open_evaluation(corpus)
    options = exports.ExportOptions(**options)
    material = change(exports.material_for(evaluation, evaluation.score(), options))
    with pytest.MonkeyPatch.context() as patch:
        passed = Verification(True, None, {}, (), ())
        patch.setattr(bundle_export, "verify_bundle", lambda *arguments: (passed, None))
        bundle_export.export_bundle(material, target, False, Runner(1), no_progress)
    return target


def with_source(material, name, **fields):
    sources = material.corpus.sources
    sources = sources | {name: replace(sources[name], **fields)}
    return replace(material, corpus=replace(material.corpus, sources=sources))


def parity_columns(material):
    return material.results.parities[PAIR].stages["test"].whole


def hide_flips(material):
    columns = parity_columns(material)
    for name in ("flipped_pixels", "fp", "fn"):
        columns.counts[name][:] = 0
    for name, score in (("flipped_pixels", 0), ("agreement", 1), ("decision_iou", 1)):
        columns.scores[name][:] = score
    return material


def claim_resize(material):
    spec = changed(material.corpus.sources["raw"].spec, resize=True)
    return with_source(hide_flips(material), "raw", spec=spec)


def test_claiming_a_resize_does_not_excuse_forged_parity(tmp_path):
    corpus = write_corpus(tmp_path / "corpus", PARITY_GATE)
    found = segviewer.verify(forge(corpus, tmp_path / "bundle", claim_resize, masks=True))
    assert (found.levels["arithmetic"].status, found.levels["pixels"].status) == (
        "passed",
        "failed",
    )
    assert "parity of raw and test: by masks/" in found.failures[0]


def test_parity_at_another_size_is_partial_without_the_corpus(tmp_path):
    config = (
        '[stages]\nraw = { path = "raw", resize = true }\ntest = { path = "test", resize = true }\n'
    )
    corpus = write_corpus(tmp_path / "corpus", config + PARITY_GATE)
    for stage in PAIR:
        save(corpus / stage / "worse.png", rectangle(*CASES["worse"][stage])[::2, ::2])
    bundle = export(corpus, tmp_path / "bundle", masks=True)
    level = segviewer.verify(bundle).levels["pixels"]
    assert level.status == "partial" and "parity of raw and test where" in level.detail
    assert segviewer.verify(bundle, corpus=corpus).levels["pixels"].status == "passed"


def test_raw_differences_are_not_passed_by_masks_that_lack_them(tmp_path):
    def shrink(material):
        columns = parity_columns(material)
        columns.counts["max_abs"][:] = columns.scores["max_abs"][:] = 0.001
        return material

    corpus = write_corpus(tmp_path / "corpus", SOFT + PARITY_GATE)
    bundle = forge(corpus, tmp_path / "bundle", shrink, masks=True)
    found = segviewer.verify(bundle)
    assert found.describe() == "Verified: files, arithmetic; pixels partial"
    assert "max_abs" in found.levels["pixels"].detail
    assert "max_abs is 0.001" in segviewer.verify(bundle, corpus=corpus).failures[0]


def test_visuals_do_not_pass_parity_or_counts_that_no_score_shows(tmp_path):
    def miscount(material):
        # Twice the outline and twice the matches leave boundary F1 as it was.
        for name in ("outline_pred", "matched_pred"):
            for stage in material.results.stages.values():
                stage.whole.counts[name][:] *= 2
        return material

    corpus = write_corpus(tmp_path / "corpus", PARITY_GATE)
    found = segviewer.verify(forge(corpus, tmp_path / "bundle", hide_flips, visuals="all"))
    assert found.levels["pixels"].status == "partial"
    with pytest.raises(segviewer.InputError, match="matched_pred"):
        forge(corpus, tmp_path / "miscounted", miscount, visuals="all")


def test_parity_that_was_left_out_fails(tmp_path):
    def drop(material):
        scores = material.results.parities[PAIR].stages["test"]
        scores.scored[0] = False
        for column in scores.whole.scores.values():
            column[0] = np.nan
        return material

    corpus = write_corpus(tmp_path / "corpus", PARITY_GATE)
    bundle = forge(corpus, tmp_path / "bundle", drop)
    assert "a score, which is not recorded" in segviewer.verify(bundle, corpus=corpus).failures[0]


@pytest.fixture
def registered(tmp_path, cli):
    corpus = write_task_corpus(tmp_path / "corpus", "labels", GAIN_GATE)
    cli("gate", corpus, "--register")
    return corpus


@pytest.mark.parametrize(
    ("old", "new", "parts", "words"),
    [
        (
            "min_gain = 0.5",
            "min_gain = -0.5",
            ("gates", "registration"),
            "≥ -0.5” is only in the bundle",
        ),
        ('1 = "box", 2 = "corner"', '1 = "corner", 2 = "box"', ("classes",), "corpus has 'box'"),
        ("ignore = 255", "ignore = 255\ntolerance = 9", ("registration", "protocol"), "is 9, but"),
    ],
)
def test_settings_that_differ_from_the_corpus_are_named(
    registered, tmp_path, cli, old, new, parts, words
):
    forged = shutil.copytree(registered, tmp_path / "forged/corpus")
    config = forged / "segviewer.toml"
    config.write_text(config.read_text().replace(old, new))
    (forged / "segviewer-registrations.jsonl").unlink()
    cli("gate", forged, "--register")
    bundle = export(forged, tmp_path / "bundle")
    assert cli("pack", registered, "--out", tmp_path / "pack.h5").code == 0
    for corpus in (registered, tmp_path / "pack.h5"):
        found = segviewer.verify(bundle, corpus=corpus)
        assert found.corpus_differences == parts
        assert found.describe().endswith(f"differs from the corpus in: {', '.join(parts)}")
        assert words in "\n".join(found.notes)
    assert segviewer.verify(bundle, corpus=forged).notes == ()


def test_an_error_that_the_bundle_leaves_out_is_named(corpus, tmp_path):
    def hide(material):
        return replace(material, results=replace(material.results, problems=()))

    (corpus / "images/same.png").write_bytes(b"not a picture")
    found = segviewer.verify(forge(corpus, tmp_path / "bundle", hide), corpus=corpus)
    assert found.corpus_differences == ("problems",) and "same.png" in found.notes[0]


def test_a_wrong_file_hash_fails(corpus, tmp_path, cli):
    bundle = export(corpus, tmp_path / "bundle")
    records = document(bundle / "per-case.json")
    records["cases"][0]["layers"]["test"]["source_sha256"] = "ab" * 32
    (bundle / "per-case.json").write_text(json.dumps(records))
    fit_checksums(bundle)
    assert cli("pack", corpus, "--out", tmp_path / "pack.h5").code == 0
    for original in (corpus, tmp_path / "pack.h5"):
        [failure] = segviewer.verify(bundle, corpus=original).failures
        assert "test has the recorded pixels, but its file has another source_sha256" in failure


def misread(corpus, tmp_path, change=lambda material: material):
    """A bundle of the same files, from a reader that found other pixels in one."""
    other = shutil.copytree(corpus, tmp_path / "other/corpus")
    save(other / "test/worse.png", rectangle(20, 10, 44, 38))
    file_hashes = open_evaluation(corpus).score().layers["test"].source_sha256

    def with_the_same_files(material):
        material.results.layers["test"].source_sha256[:] = file_hashes
        return change(material)

    return forge(other, tmp_path / "bundle", with_the_same_files)


def test_another_reading_rule_is_named_as_the_likely_cause(corpus, tmp_path):
    bundle = misread(corpus, tmp_path, lambda each: with_source(each, "test", rule="corners cut"))
    found = segviewer.verify(bundle, corpus=corpus)
    assert "the corpus's test is other than recorded" in found.failures[0]
    assert "Likely cause: test was read by the rule “corners cut”" in found.notes[-1]


def test_another_library_is_named_unless_the_file_itself_changed(corpus, tmp_path):
    versions = specification.recorded_versions()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(specification, "recorded_versions", lambda: versions | {"opencv": "3.0.0"})
        bundle, honest = misread(corpus, tmp_path), export(corpus, tmp_path / "honest")
    [note] = segviewer.verify(bundle, corpus=corpus).notes
    assert f"made with opencv 3.0.0, and this is opencv {versions['opencv']}" in note
    assert segviewer.verify(honest, corpus=corpus).notes == ()
    save(corpus / "test/worse.png", rectangle(1, 1, 9, 9))
    found = segviewer.verify(honest, corpus=corpus)
    assert not found.ok and found.notes == ()
