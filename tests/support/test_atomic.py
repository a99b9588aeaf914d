"""Replacing files and folders on systems that refuse some of the steps."""

import os
import shutil

import pytest

from segviewer.support import atomic


def refuse(*arguments):
    raise PermissionError(1, "Operation not permitted")


def test_a_file_is_replaced_where_its_mode_cannot_be_set(tmp_path, monkeypatch):
    path = tmp_path / "settings"
    path.write_bytes(b"old")
    monkeypatch.setattr(shutil, "copymode", refuse)
    atomic.write_atomic(path, b"new")
    assert path.read_bytes() == b"new"


@pytest.mark.parametrize(("held_for", "content"), [(2, b"new"), (100, b"old")])
def test_a_file_that_windows_holds_is_tried_again(tmp_path, monkeypatch, held_for, content):
    path, attempts, replace = tmp_path / "settings", [], os.replace
    path.write_bytes(b"old")
    in_use = PermissionError(13, "It is used by another process")
    in_use.winerror = 32

    def held(source, destination):
        attempts.append(source)
        if len(attempts) <= held_for:
            raise in_use
        replace(source, destination)

    monkeypatch.setattr(os, "replace", held)
    monkeypatch.setattr(atomic.time, "sleep", lambda seconds: None)
    try:
        atomic.write_atomic(path, b"new")
    except PermissionError as error:
        assert error is in_use
    assert path.read_bytes() == content
    assert list(tmp_path.iterdir()) == [path]


def test_a_folder_that_cannot_be_filled_keeps_its_old_files(tmp_path, monkeypatch):
    (tmp_path / "a").write_text("old")
    monkeypatch.chdir(tmp_path)
    rename = os.rename
    monkeypatch.setattr(os, "rename", lambda a, b: refuse() if a.name == "b" else rename(a, b))
    with pytest.raises(PermissionError), atomic.staged_folder(tmp_path, replace=True) as draft:
        draft.mkdir()
        for name in "ab":
            (draft / name).write_text("new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old"}
