import configparser
import tomllib
from xml.etree import ElementTree

import pytest
from PIL import Image

from segviewer import __version__
from segviewer.cli.app import COMMANDS


@pytest.fixture
def share(script, tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    script("desktop").write_share(tmp_path, __version__)
    return tmp_path


def test_the_metadata_agrees_with_the_version_and_the_command(share, pytestconfig):
    settings = tomllib.loads((pytestconfig.rootpath / "pyproject.toml").read_text("utf-8"))
    (program,) = settings["project"]["scripts"]
    component = ElementTree.parse(share / "metainfo/segviewer.metainfo.xml")
    release = component.find("releases/release")
    assert (release.get("version"), release.get("date")) == (__version__, "1970-01-02")
    assert component.findtext("provides/binary") == program
    entry = configparser.ConfigParser(interpolation=None)
    assert entry.read(share / "applications" / component.findtext("launchable"), "utf-8")
    assert entry["Desktop Entry"]["Comment"] == component.findtext("summary")
    assert (share / f"icons/hicolor/scalable/apps/{entry['Desktop Entry']['Icon']}.svg").is_file()
    for section in entry.sections():
        first, command, *_ = entry[section]["Exec"].split()
        assert first == program and command in COMMANDS


def test_the_icon_is_drawn_with_clear_corners(share):
    with Image.open(share / "icons/hicolor/64x64/apps/segviewer.png") as icon:
        assert icon.size == (64, 64)
        assert (icon.getpixel((0, 0))[3], icon.getpixel((32, 32))[3]) == (0, 255)
