"""New code or a new library never meets a result of the old one in the cache."""

import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import segviewer
from segviewer.analysis import bootstrap
from segviewer.analysis.changes import compare
from segviewer.cache import revisions
from segviewer.engine.formulas import formula_digest
from segviewer.sources.detection import samples
from segviewer.sources.formats.registry import FORMATS, format_named
from segviewer.support.libraries import library_versions
from segviewer.tasks import mask_scorer
from segviewer.tasks.mask import MaskKind
from tests.corpora import CASES, rectangle, save
from tests.engine.probes import iou, opened, scored, uncached, watch_work


@pytest.fixture
def work(corpus, monkeypatch):
    scored(corpus)
    return watch_work(monkeypatch)


def masks_read(work):
    return [label for label in work.read if not label.startswith("images/")]


@pytest.mark.parametrize("library", ["OpenCV", "Pillow", "pycocotools", "tifffile"])
def test_another_library_version_reads_and_counts_again(corpus, work, monkeypatch, library):
    assert library_versions()[library][0].isdigit()
    monkeypatch.setitem(library_versions(), library, "0.1")
    scored(corpus)
    assert len(masks_read(work)) == 3 * len(CASES) and work.measured


@pytest.fixture
def revise_format():
    original = format_named("folder")
    position = FORMATS.index(original)
    yield lambda: FORMATS.__setitem__(position, replace(original, revision=99))
    FORMATS[position] = original


@pytest.mark.parametrize("part", ["shared", "kind", "format"])
def test_reading_revision_reads_again(corpus, work, monkeypatch, revise_format, part):
    if part == "shared":
        monkeypatch.setattr(revisions, "READING_REVISION", 99)
    elif part == "kind":
        monkeypatch.setattr(MaskKind, "revision", 99)
    else:
        revise_format()
    scored(corpus)
    assert len(masks_read(work)) == 3 * len(CASES)


def test_format_revision_makes_detection_look_again(corpus, work, monkeypatch, revise_format):
    described, describe = [], samples.describe
    monkeypatch.setattr(samples, "describe", lambda *given: described.append(1) or describe(*given))
    opened(corpus)
    assert not described
    revise_format()
    opened(corpus)
    assert described


def test_measuring_revision_counts_again_and_reads_nothing(corpus, work, monkeypatch):
    monkeypatch.setattr(revisions, "MEASURING_REVISION", 99)
    scored(corpus)
    assert (work.read, work.counters) == ([], {"mask_overlap"})


def test_counter_revision_replaces_its_counts_and_scores(corpus, work, monkeypatch):
    def count(masks, *, tolerance):
        found = mask_scorer.OVERLAP.count(masks, tolerance=tolerance)
        found.counts["fn"] = found.counts["fp"] = 0
        return found

    counter = replace(mask_scorer.OVERLAP, count=count, revision=99)
    metrics = (replace(mask_scorer.IOU, counters=(counter,)),)
    monkeypatch.setattr(mask_scorer.MaskScorer, "standard_metrics", metrics)
    assert iou(scored(corpus), "worse", "test") == 1
    assert work.read == []


def test_corrected_formula_is_applied_to_the_cached_counts(corpus, work, monkeypatch):
    monkeypatch.setattr(mask_scorer.iou, "__code__", (lambda tp, fp, fn: 0.25).__code__)
    assert iou(scored(corpus), "worse", "test") == 0.25
    assert (work.read, work.measured) == ([], [])


def test_formulas_that_differ_in_a_constant_or_a_closure_are_told_apart():
    def scaled(factor):
        return lambda measured: factor * measured.counts["tp"]

    def wrapped(formula):
        metric = replace(mask_scorer.IOU, formula=formula)
        return lambda measured: metric.formula(measured)

    formulas = [
        scaled(1),
        scaled(2),
        lambda m: 1,
        lambda m: 2,
        *map(wrapped, [scaled(1), scaled(2)]),
    ]
    assert len(set(map(formula_digest, formulas))) == len(formulas)
    assert formula_digest(scaled(1)) == formula_digest(scaled(1))


def test_any_edit_to_the_metrics_source_changes_the_digest_and_a_new_process_does_not(tmp_path):
    """A formula may reach code in ways that cannot be followed, such as a method of its input."""
    package = shutil.copytree(Path(segviewer.__file__).parent, tmp_path / "segviewer")
    script = """
import pathlib, sys
sys.path.insert(0, sys.argv[1])
from segviewer.engine import formulas
from segviewer.tasks.mask_scorer import IOU
print(formulas.formula_digest(IOU.formula))
with pathlib.Path(sys.argv[2]).open("a") as file:
    file.write("# An edit.")
formulas._source_digest.cache_clear()
print(formulas.formula_digest(IOU.formula))
"""
    command = [sys.executable, "-c", script, tmp_path, package / "model" / "counter.py"]
    before, after = subprocess.run(command, capture_output=True, text=True).stdout.split()
    assert before == formula_digest(mask_scorer.IOU.formula) != after


def test_resampling_is_remembered_until_the_scores_or_the_seed_change(corpus, monkeypatch):
    monkeypatch.setattr(bootstrap, "_FEWEST_GROUPS_TO_REMEMBER", 2)
    draws, generator = [], np.random.PCG64

    def draws_again():
        draws.clear()
        comparison = compare(scored(corpus), ("raw", "test"))
        has_drawn = bool(draws)
        assert comparison == compare(uncached(corpus), ("raw", "test"))
        return has_drawn

    monkeypatch.setattr(np.random, "PCG64", lambda seed: draws.append(1) or generator(seed))
    assert [draws_again(), draws_again()] == [True, False]
    save(corpus / "test" / "worse.png", rectangle(1, 2, 30, 31))
    assert [draws_again(), draws_again()] == [True, False]
    monkeypatch.setattr(bootstrap, "SEED", 1)
    assert draws_again()
