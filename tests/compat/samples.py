"""The stored samples, and exports of their corpora to compare with golden files.

`python -m tests.compat.samples` writes the golden summaries of the current layout again.
"""

import json
import os
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path
from unittest import mock

import segviewer
from segviewer.bundle import export, formats, specification
from segviewer.bundle.layout import LAYOUT

FOLDER = Path(__file__).parent
RELEASE = FOLDER / "release-0.1.0"
RELEASED_LAYOUTS = {"1": RELEASE}
"""The summaries of these layouts are held by a release's samples, and never change."""
GOLDEN_SUMMARIES = FOLDER / f"layout-{LAYOUT}"
CORPORA = ["mask", "labels", "matte", "commands", "coco", "davis"]
SUMMARIES = ("README.md", "report.html")


def every_sample():
    patterns = ("bundle-*.zip", "pack-*.h5", "release-*/bundles/*")
    return sorted(path for pattern in patterns for path in FOLDER.glob(pattern))


def copy_corpus(name, folder):
    return shutil.copytree(RELEASE / "corpora" / name, folder / name)


def files_in(bundle):
    with zipfile.ZipFile(bundle) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def released_files(name):
    return files_in(RELEASE / "bundles" / f"{name}.zip")


def exported_files(name, folder, format_version):
    """An export of a released corpus, which records the library versions of its sample."""
    versions = json.loads(released_files(name)["specification.json"])["versions"]
    del versions["summary_layout"]
    with (
        mock.patch.object(export, "newest_format", lambda: formats.FORMATS[format_version]),
        mock.patch.object(export, "runtime_versions", lambda: versions),
        mock.patch.object(specification, "recorded_versions", lambda: versions),
        segviewer.open(copy_corpus(name, folder)) as workspace,
    ):
        workspace.export(folder / "bundle.zip", masks=True, visuals="picks")
    return files_in(folder / "bundle.zip")


def golden_summaries(name):
    if LAYOUT in RELEASED_LAYOUTS:
        files = files_in(RELEASED_LAYOUTS[LAYOUT] / "bundles" / f"{name}.zip")
        return {summary: files[summary] for summary in SUMMARIES}
    return {each: (GOLDEN_SUMMARIES / f"{name}.{each}").read_bytes() for each in SUMMARIES}


def write_golden_summaries():
    if LAYOUT in RELEASED_LAYOUTS:
        sys.exit(f"Layout {LAYOUT} is released. Raise LAYOUT in segviewer/bundle/layout.py first.")
    GOLDEN_SUMMARIES.mkdir(exist_ok=True)
    for name in CORPORA:
        with tempfile.TemporaryDirectory() as folder:
            os.environ.update(SEGVIEWER_CACHE=f"{folder}/cache", SEGVIEWER_HOME=f"{folder}/home")
            files = exported_files(name, Path(folder), max(formats.FORMATS))
        for summary in SUMMARIES:
            (GOLDEN_SUMMARIES / f"{name}.{summary}").write_bytes(files[summary])
    print(f"Wrote {GOLDEN_SUMMARIES}")


if __name__ == "__main__":
    write_golden_summaries()
