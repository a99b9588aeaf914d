"""`segviewer cache` and `segviewer doctor`."""

import ctypes
import shutil
import sys

import pytest

from segviewer.cache.location import cache_directory
from segviewer.gui import display
from segviewer.model.review import Reviewer
from segviewer.review.records import new_record
from tests.corpora import write_corpus
from tests.engine.probes import files_in, opened, scored

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux lacks such things")


def test_cache_lists_each_corpus_with_its_size(corpus, cli, tmp_path):
    assert "There is no cache" in cli("cache").out
    gone = write_corpus(tmp_path / "gone")
    scored(corpus)
    scored(gone)
    shutil.rmtree(gone)
    size = sum(map(len, files_in(cache_directory(corpus)).values()))
    out = cli("cache").out

    assert f"{size / 1000:.1f} kB  {corpus}\n" in out
    assert f"{gone} (gone)\n" in out and "2 caches" in out
    assert cli("cache", gone, "--clear").code == 0 and not cache_directory(gone).exists()


@pytest.mark.parametrize("name", [".", "segviewer.toml"])
def test_clearing_one_cache_leaves_the_others(cli, tmp_path, name):
    one, other = (write_corpus(tmp_path / parent / "corpus", "") for parent in "ab")
    scored(one)
    scored(other)

    assert "Cleared 1 cache" in cli("cache", "--clear", one / name).out
    assert (cache_directory(one).exists(), cache_directory(other).exists()) == (False, True)
    cli("cache", "--clear")
    assert not cache_directory(other).exists()


def test_clearing_removes_only_the_caches_own_files(corpus, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("SEGVIEWER_CACHE", str(corpus))
    monkeypatch.setenv("SEGVIEWER_HOME", str(corpus))
    evaluation, own = opened(corpus), cache_directory(corpus)
    evaluation.journal.append(new_record(Reviewer("first"), "note", ("raw", "test"), text="mine"))
    segment = f"records-{'0' * 32}.h5"
    lookalikes = [own / "segviewer-reviews.jsonl", own / "records-2024.h5", own / "sub" / segment]
    for path in (*lookalikes, corpus / segment, own.parent / "run" / segment):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    before = files_in(corpus)
    evaluation.score()
    (own / f".{segment}.0123abcd.draft").touch()
    assert len(files_in(corpus)) > len(before) + 2

    assert cli("cache", "--clear").code == 0
    assert files_in(corpus) == before


@linux_only
def test_doctor_names_each_missing_library_and_extra(cli, monkeypatch):
    def load(name):
        if name in ("libEGL.so.1", "libxcb-cursor.so.0"):
            raise OSError(f"{name}: cannot open shared object file")

    monkeypatch.setattr(ctypes, "CDLL", load)
    monkeypatch.setitem(sys.modules, "distributed", None)
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    run = cli("doctor")

    assert run.code == 1 and run.out.count("MISSING") == 2
    assert "libEGL.so.1 (Debian package libegl1)" in run.out and "libxcb-cursor0" in run.out
    assert "not installed (needs distributed)" in run.out and "There is no display" in run.out


def test_doctor_is_content_with_a_server_that_has_no_display(cli, monkeypatch):
    monkeypatch.setattr(ctypes, "CDLL", lambda name: None)
    monkeypatch.delenv("DISPLAY", raising=False)
    run = cli("doctor")
    assert run.code == 0 and "none is missing" in run.out and "opencv-python" in run.out


@linux_only
def test_missing_library_is_named_before_qt_can_abort(monkeypatch):
    def load(name):
        if "libqxcb" in name or "icccm" in name:
            raise OSError("libxcb-icccm.so.4: cannot open shared object file")

    monkeypatch.setattr(ctypes, "CDLL", load)
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setenv("DISPLAY", "never-contacted")
    obstacle = display.why_no_window()
    assert obstacle.cause == "Qt cannot load libxcb-icccm.so.4."
    assert obstacle.remedy.endswith("apt-get install libxcb-icccm4")
