from segviewer.cli.app import COMMANDS


def test_modules_that_are_imported_by_name_are_bundled(script, pytestconfig):
    assert set(script("contents").own_modules(pytestconfig.rootpath)) >= {
        *(f"segviewer.cli.{module}" for module in COMMANDS.values()),
        *("segviewer", "segviewer.gui.dialogs.export", "segviewer.gui.overview.plots"),
    }


def test_a_library_stays_only_while_something_bundled_needs_it(script):
    kept = {
        "libpython3.11.so.1.0": [],
        "PySide6/Qt/plugins/platforms/libqxcb.so": ["libQt6Gui.so.6"],
        "PySide6/Qt/lib/libQt6Gui.so.6": ["libfontconfig.so.1", "libz.so.1"],
        "libz.so.1": [],
    }
    dropped = {
        "PySide6/Qt/plugins/platformthemes/libqgtk3.so": ["libgtk-3.so.0"],
        "libgtk-3.so.0": ["libz.so.1"],
        "libfontconfig.so.1": ["libexpat.so.1"],
        "libexpat.so.1": [],
        "PySide6/Qt/lib/libQt6Qml.so.6": [],
    }
    links = kept | dropped
    entries = [(name, name, "BINARY") for name in links]
    for name in ("libQt6Gui.so.6", "libQt6Qml.so.6"):
        entries.append((name, f"PySide6/Qt/lib/{name}", "SYMLINK"))
    trimmed = script("contents").trimmed_for_linux(entries, links.get)
    assert {name for name, _, _ in trimmed} == {*kept, "libQt6Gui.so.6"}
