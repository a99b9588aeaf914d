"""Decides what goes into the build."""

import re
import subprocess
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath

# As PyInstaller lists a file: its name in the build, its source (or a link's target), its kind.
Entry = tuple[str, str, str]

UNUSED_MODULES = [
    "PySide6.QtNetwork",
    "pyqtgraph.examples",
    "pyqtgraph.opengl",
    "readline",  # It would bring in a library under the GPL.
    "setuptools",
    "tkinter",
]

# Matplotlib imports one of these by name when it saves a figure.
FIGURE_BACKENDS = [f"matplotlib.backends.backend_{name}" for name in ("agg", "pdf", "svg")]

# imagecodecs imports each codec by name. These are the ones that PNG, TIFF and the cache can need.
_CODECS = (
    *("shared_cython", "imcd", "png", "deflate", "zlib", "zstd", "lzma", "lerc", "ccitt", "webp"),
    *("jpeg8", "ljpeg", "jpegsof3", "jpeg2k", "jpegxl", "jpegxr"),
)
CODEC_MODULES = [f"imagecodecs._{name}" for name in _CODECS]

# The GTK theme alone would bring in dozens of system libraries. The window has no translations, and
# Qt decodes no photo. What stays is from qtbase and qtsvg, whose notices the build has.
_UNUSED_QT = re.compile(
    r"PySide6/Qt/(translations/|plugins/(egldeviceintegrations/|generic/|networkinformation/|tls/"
    r"|.*/libq(gtk3|eglfs|linuxfb|minimalegl|vkkhrdisplay|vnc|pdf|tvirtualkeyboardplugin)\.so"
    r"|imageformats/libq(icns|tga|tiff|wbmp|webp)\.so|.*/lib(adwaita|ivi-shell|qt-shell)\.so))"
)

# Every desktop has these, and they must match its graphics drivers, fonts and keyboard data.
_LEFT_TO_THE_SYSTEM = re.compile(
    r"lib(stdc\+\+|gcc_s|X11|X11-xcb|xkbcommon|xkbcommon-x11|fontconfig|freetype|dbus-1"
    r"|g(lib|thread|object|io|module)-2\.0)\.so"
)


def own_modules(root: Path) -> list[str]:
    paths = (path.relative_to(root).with_suffix("") for path in root.glob("segviewer/**/*.py"))
    names = (".".join(path.parts).removesuffix(".__init__") for path in paths)
    return sorted(name for name in names if name != "segviewer.__main__")


def requirements(root: Path) -> list[str]:
    project = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]
    return [re.split(r"[^\w.-]", each)[0] for each in project["dependencies"]]


def linked_libraries(binary: str) -> list[str]:
    headers = subprocess.check_output(["objdump", "-p", binary], text=True)
    return re.findall(r"^\s*NEEDED\s+(\S+)", headers, re.MULTILINE)


def trimmed_for_linux(
    entries: Sequence[Entry], links_of: Callable[[str], list[str]] = linked_libraries
) -> list[Entry]:
    """Drops unused Qt plugins, the desktop's own libraries, and all that only those needed."""
    entries = [
        entry
        for entry in entries
        if not (_UNUSED_QT.match(entry[0]) or _LEFT_TO_THE_SYSTEM.match(entry[0]))
    ]
    binaries = [entry for entry in entries if entry[2] in ("BINARY", "EXTENSION")]
    unneeded = {PurePosixPath(each[0]).name: each for each in binaries if _is_only_linked(each)}
    waiting = [each for each in binaries if not _is_only_linked(each)]
    while waiting:
        needed = links_of(waiting.pop()[1])
        waiting += [unneeded.pop(name) for name in needed if name in unneeded]
    entries = [entry for entry in entries if entry not in unneeded.values()]
    names = {name for name, _, _ in entries}
    return [
        (name, source, kind)
        for name, source, kind in entries
        if kind != "SYMLINK" or "/" in name or source in names
    ]


def _is_only_linked(entry: Entry) -> bool:
    """Whether it is a system or Qt library, which nothing opens by name."""
    name, _, kind = entry
    is_shared = str(PurePosixPath(name).parent) in (".", "PySide6/Qt/lib")
    return kind == "BINARY" and is_shared and not name.startswith("libpython")
