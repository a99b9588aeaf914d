"""Bundles and packs that release 0.1.0 wrote, beside the corpora that it wrote them from.

The samples are never regenerated.
"""

import io
import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import segviewer
from segviewer.bundle.csv_files import Column
from segviewer.bundle.formats import FORMATS, newest_format
from segviewer.bundle.layout import LAYOUT
from tests.compat.samples import (
    CORPORA,
    RELEASE,
    SUMMARIES,
    copy_corpus,
    every_sample,
    exported_files,
    files_in,
    golden_summaries,
    released_files,
)

SAMPLES = sorted((RELEASE / "bundles").iterdir())
MANIFEST = "visuals/manifest.json"


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_a_released_sample_verifies_against_its_corpus(sample, tmp_path):
    corpus = copy_corpus(sample.stem.split("-")[0], tmp_path)
    verification = segviewer.verify(sample, corpus=corpus)
    assert verification.failures == ()
    assert verification.levels["pixels"].status == "passed"


def same_picture(one, other):
    first, second = (Image.open(io.BytesIO(data)) for data in (one, other))
    return first.mode == second.mode and np.array_equal(first, second)


def with_released_pngs(written, released):
    """Another zlib compresses the same pixels to other bytes, which changes their hashes."""
    files = dict(written)
    for name, data in written.items():
        if name.endswith(".png") and name in released and same_picture(data, released[name]):
            files[name] = released[name]
    if files == written:
        return written
    manifest, theirs = json.loads(files[MANIFEST]), json.loads(released[MANIFEST])
    for case, their_case in zip(manifest["cases"], theirs["cases"], strict=False):
        for name in case["assets"].keys() & their_case["assets"].keys():
            if name.endswith(".png"):
                case["assets"][name] = their_case["assets"][name]
    if manifest == theirs:
        files[MANIFEST] = released[MANIFEST]
    return files


@pytest.mark.parametrize("name", CORPORA)
def test_format_1_has_the_released_bytes(name, tmp_path):
    released, written = released_files(name), exported_files(name, tmp_path, format_version=1)
    files = with_released_pngs(written, released)
    if LAYOUT != "1":
        files = files | {summary: released[summary] for summary in SUMMARIES}
    if files != written:
        # The export has verified its own checksums, and some of those files now stand replaced.
        files["checksums.json"] = released["checksums.json"]
    assert list(files) == list(released)
    assert [path for path in released if files[path] != released[path]] == []


def figures_in(value, path=()):
    """Every leaf of a JSON value, by a path that added rows do not disturb."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from figures_in(item, (*path, key))
    elif isinstance(value, list):
        for row in value:
            labels = ("tag", "value", "stage", "from_stage", "to_stage", "metric", "class_id")
            yield from figures_in(row, (*path, *(row.get(label) for label in labels)))
    else:
        yield path, value


@pytest.mark.parametrize("name", CORPORA)
def test_the_newest_format_keeps_the_released_figures_and_its_layout(name, tmp_path):
    released, written = released_files(name), exported_files(name, tmp_path, max(FORMATS))
    old, new = (json.loads(files["aggregate.json"]) for files in (released, written))
    # Gates have gained rules since.
    del old["gates"], old["gate_verdict"], new["gates"]
    figures = dict(figures_in(old))
    if name == "davis":
        # The release resampled frames, where sequences are the independent units.
        figures = {path: value for path, value in figures.items() if "ci_" not in path[-1]}
    assert figures.items() <= dict(figures_in(new)).items()
    for path in (path for path in released if path.endswith(".csv")):
        old_header, new_header = (files[path].split(b"\n")[0] for files in (released, written))
        assert {*old_header.split(b",")} <= {*new_header.split(b",")}, path
    for summary, golden in golden_summaries(name).items():
        assert written[summary].decode() == golden.decode(), (
            "The summaries changed. If that is meant, run `python -m tests.compat.samples`."
        )


def test_a_new_format_with_another_column_leaves_every_sample_verifying(tmp_path, monkeypatch):
    with segviewer.open(copy_corpus("mask", tmp_path)) as workspace:
        workspace.export(tmp_path / "today.zip")
        today = newest_format()
        area = Column("picture_area", lambda row: row["width"] * row["height"])
        files = {**today.csv_files, "per-case.csv": today.csv_files["per-case.csv"].adding(area)}
        trial = replace(today, version=today.version + 1, csv_files=files)
        monkeypatch.setitem(FORMATS, trial.version, trial)
        workspace.export(tmp_path / "trial.zip")

    written = files_in(tmp_path / "trial.zip")
    assert json.loads(written["specification.json"])["format_version"] == trial.version
    header, row, *_ = written["per-case.csv"].decode().splitlines()
    assert header.endswith(",picture_area") and row.endswith(",3072")
    samples = every_sample()
    assert len(samples) >= 14
    for bundle in (*samples, tmp_path / "today.zip", tmp_path / "trial.zip"):
        assert segviewer.verify(bundle).failures == (), bundle.name
