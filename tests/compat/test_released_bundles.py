"""Bundles and packs that release 0.1.0 wrote, beside the corpora that it wrote them from.

The samples are never regenerated.
"""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

import segviewer
from segviewer.bundle import export, specification
from segviewer.bundle.checks import arithmetic, pixels

RELEASE = Path(__file__).parent / "release-0.1.0"
CORPORA = ["mask", "labels", "matte", "commands", "coco", "davis"]
SAMPLES = sorted((RELEASE / "bundles").iterdir())


def copy_corpus(name, tmp_path):
    return shutil.copytree(RELEASE / "corpora" / name, tmp_path / name)


def files_in(bundle):
    with zipfile.ZipFile(bundle) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_a_released_sample_verifies_against_its_corpus(sample, tmp_path):
    corpus = copy_corpus(sample.stem.split("-")[0], tmp_path)
    verification = segviewer.verify(sample, corpus=corpus)
    assert verification.failures == ()
    assert verification.levels["pixels"].status == "passed"


@pytest.mark.parametrize("name", CORPORA)
def test_an_export_has_the_released_bytes(name, tmp_path, monkeypatch):
    golden = files_in(RELEASE / "bundles" / f"{name}.zip")
    [spec] = [data for path, data in golden.items() if path.endswith("specification.json")]
    versions = json.loads(spec)["versions"]
    layout = versions.pop("summary_layout")
    for module in (specification, export):
        monkeypatch.setattr(module, "runtime_versions", lambda: versions)
    for module in (specification, arithmetic, pixels):
        monkeypatch.setattr(module, "layout_version", lambda: layout)

    bundle = tmp_path / "new" / f"{name}.zip"
    bundle.parent.mkdir()
    with segviewer.open(copy_corpus(name, tmp_path)) as workspace:
        workspace.export(bundle, masks=True, visuals="picks")

    written = files_in(bundle)
    assert sorted(written) == sorted(golden)
    assert [path for path in golden if written[path] != golden[path]] == []
