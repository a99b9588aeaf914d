import json
from importlib import metadata
from pathlib import Path

import click
import PySide6
import pytest


@pytest.fixture
def notices(script):
    return script("notices")


def test_only_what_is_bundled_is_named_with_its_text(notices, pytestconfig):
    root = pytestconfig.rootpath
    sources = [Path(click.__file__), Path(json.__file__), root / "segviewer/__init__.py"]
    found = notices.components(sources, root)
    assert [each.name for each in found] == ["click", "Python"]
    text, _ = notices.render(found)
    assert f"click {metadata.version('click')}: BSD-3-Clause" in text
    assert "Redistribution and use in source and binary forms" in text


def test_a_library_of_unknown_origin_is_named_as_a_gap(notices, tmp_path):
    found = notices.components([tmp_path / "libstray.so.1"], tmp_path / "project")
    text, gaps = notices.render(found)
    gap = "libstray.so.1 (origin unknown) needs packaging/licences/libstray.so.1.txt."
    assert gap in gaps and gap in text


def test_qt_brings_the_lgpl_or_says_that_it_is_missing(notices, tmp_path):
    found = notices.components([Path(PySide6.__file__)], tmp_path)
    assert any("text of LGPL-3" in gap for gap in notices.render(found, tmp_path)[1])
    for name in ("LGPL-3", "GPL-3"):
        (tmp_path / name).write_text(f"The words of {name}", "utf-8")
    text, gaps = notices.render(found, tmp_path)
    assert "The words of LGPL-3" in text and "The words of GPL-3" in text
    assert not any(gap.startswith("The text of") for gap in gaps)


def test_lacking_texts_are_supplied_for_the_pinned_qt_only(notices, script, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(notices.SUPPLIED.parent)
    [_, qt] = sorted(notices.components([Path(PySide6.__file__)], tmp_path), key=lambda c: c.note)
    coco = notices.wheel_component(metadata.distribution("pycocotools"))
    qt.version, qt.libraries = script("build").QT_VERSION, {"libicuuc.so.73"}
    text, gaps = notices.render([qt, coco])
    assert all(words in text for words in ("HarfBuzz", "XSVG", "ICU", "Piotr Dollar"))
    assert not any("packaging/licences" in gap for gap in gaps)
    qt.version = "7.0.0"
    assert any("qt-7.0.0.txt" in gap for gap in notices.render([qt])[1])


def test_a_system_library_is_traced_to_its_package(notices, tmp_path):
    libraries = [*Path("/usr/lib").glob("*/libz.so.1")]
    if not (libraries and Path("/usr/share/doc/zlib1g/copyright").is_file()):
        pytest.skip("needs Debian's zlib1g")
    _, zlib = notices.components(libraries[:1], tmp_path)
    assert (zlib.name, zlib.libraries) == ("zlib1g", {"libz.so.1"})
    assert zlib.version and zlib.texts["copyright"]
