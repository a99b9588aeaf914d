"""Which leftovers are cleared, and which are somebody else's."""

import errno
import json
import os
import platform

import filelock
import pytest

from segviewer.support.atomic import staged


def leave(folder, machine, *suffixes):
    claim = folder / ".bundle.0123abcd.claim"
    claim.write_text(json.dumps([machine, "bundle"]))
    for suffix in suffixes:
        claim.with_suffix(suffix).mkdir()
    return claim


def publish(target, **options):
    with staged(target, **options) as draft:
        draft.mkdir()
        (draft / "new").touch()


def test_another_machines_draft_is_cleared_only_when_it_is_old(tmp_path):
    claim = leave(tmp_path, "elsewhere", ".draft")
    publish(tmp_path / "first")
    assert claim.with_suffix(".draft").exists()

    os.utime(claim, (0, 0))
    publish(tmp_path / "second")
    assert sorted(os.listdir(tmp_path)) == ["first", "second"]


def test_without_locks_work_goes_on_and_no_recent_draft_is_cleared(tmp_path, monkeypatch):
    def unsupported(descriptor, **options):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(filelock, "lock_descriptor", unsupported)
    claim = leave(tmp_path, platform.node(), ".draft")
    publish(tmp_path / "first")
    assert claim.with_suffix(".draft").exists() and (tmp_path / "first" / "new").exists()


def test_folder_that_was_replaced_is_not_brought_back(tmp_path):
    leave(tmp_path, platform.node(), ".previous")
    publish(tmp_path / "other")
    assert os.listdir(tmp_path) == ["other"]


def test_users_own_files_are_left(tmp_path):
    names = ["paper.draft", ".notes.draft", ".insurance.claim", ".odd.0123abcd.claim"]
    for name in names:
        (tmp_path / name).write_text("mine")
        os.utime(tmp_path / name, (0, 0))
    publish(tmp_path / "bundle")
    assert sorted(os.listdir(tmp_path)) == sorted([*names, "bundle"])


def test_failed_last_rename_puts_the_old_folder_back(tmp_path, monkeypatch):
    (tmp_path / "bundle").mkdir()
    (tmp_path / "bundle" / "old").touch()
    rename = os.rename

    def failing(source, target):
        if source.suffix == ".draft":
            raise OSError(errno.EIO, "Input/output error")
        rename(source, target)

    monkeypatch.setattr(os, "rename", failing)
    with pytest.raises(OSError, match="Input/output"):
        publish(tmp_path / "bundle", replace=True)
    assert (os.listdir(tmp_path), os.listdir(tmp_path / "bundle")) == (["bundle"], ["old"])


def test_longest_names_can_be_staged(tmp_path):
    publish(tmp_path / ("語" * 85))
    assert os.listdir(tmp_path) == ["語" * 85]
