"""Exports into folders that exist already and cannot be swapped for another."""

import errno
import os
from pathlib import Path

import pytest

import segviewer


def test_export_into_the_current_folder(corpus, tmp_path, monkeypatch, cli):
    folder = tmp_path / "here"
    folder.mkdir()
    monkeypatch.chdir(folder)
    inode = folder.stat().st_ino

    assert cli("export", corpus, "--out", ".").code == 0
    assert cli("export", corpus, "--out", ".", "--masks").code == 2
    assert cli("export", corpus, "--out", ".", "--masks", "--force").code == 0

    assert folder.stat().st_ino == inode
    verification = segviewer.verify(".")
    assert verification.ok and verification.levels["pixels"].status == "passed"
    assert not list(folder.glob(".recovered*"))


@pytest.fixture
def mount_point(tmp_path, monkeypatch):
    """An empty folder that refuses what a mount point refuses."""
    folder, rename, rmdir = tmp_path / "mounted", os.rename, os.rmdir
    folder.mkdir()

    def checked_rename(source, destination):
        if folder in (Path(source), Path(destination)):
            raise OSError(errno.EBUSY, "Device or resource busy")
        if Path(source).is_relative_to(folder) != Path(destination).is_relative_to(folder):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        rename(source, destination)

    def checked_rmdir(path, **options):
        if Path(path) == folder:
            raise OSError(errno.EBUSY, "Device or resource busy")
        rmdir(path, **options)

    monkeypatch.setattr(os, "rename", checked_rename)
    monkeypatch.setattr(os, "rmdir", checked_rmdir)
    monkeypatch.setattr(os.path, "ismount", lambda path: Path(path) == folder)
    return folder


def test_export_onto_a_mount_point(corpus, mount_point, cli):
    assert cli("export", corpus, "--out", mount_point).code == 0
    assert cli("export", corpus, "--out", mount_point, "--masks", "--force").code == 0
    assert segviewer.verify(mount_point).levels["pixels"].status == "passed"


def test_export_through_a_link_to_an_empty_folder(corpus, tmp_path, cli):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real", target_is_directory=True)
    assert cli("export", corpus, "--out", tmp_path / "link").code == 0
    assert segviewer.verify(tmp_path / "real").ok


def test_a_file_too_large_for_a_zip_is_refused_but_fits_into_a_folder(
    corpus, tmp_path, cli, monkeypatch
):
    monkeypatch.setattr("segviewer.bundle.container.LARGEST_FILE_BYTES", 8000)
    refused = cli("export", corpus, "--out", tmp_path / "bundle.zip")
    assert refused.code == 2 and "over the limit of 2 GiB" in refused.err
    assert [path.name for path in tmp_path.glob("*bundle*")] == []
    assert cli("export", corpus, "--out", tmp_path / "bundle").code == 0
