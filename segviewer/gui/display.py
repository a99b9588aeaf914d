"""Finds out whether a window can open, before Qt aborts the process over it.

Qt names no missing library, and blames the wrong one when there is no display.
"""

import ctypes
import importlib.util
import os
import sys
from pathlib import Path

from segviewer.support.errors import InputError
from segviewer.support.resources import resource_path


def missing_libraries() -> dict[str, str]:
    """Each system library that Qt needs and cannot load, with its Debian package."""
    if sys.platform != "linux":
        return {}
    missing = {}
    for line in resource_path("qt-libraries.txt").read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            library, package = line.split()
            try:
                ctypes.CDLL(library)
            except OSError:
                missing[library] = package
    return missing


def why_no_window() -> InputError | None:
    if sys.platform != "linux":
        return None
    platform = os.environ.get("QT_QPA_PLATFORM", "").partition(":")[0]
    display, wayland = os.environ.get("DISPLAY"), os.environ.get("WAYLAND_DISPLAY")
    on_x11 = platform == "xcb" or not (platform or wayland)
    if on_x11 and not display:
        return InputError(
            "There is no display: DISPLAY and WAYLAND_DISPLAY are not set.",
            "Run it on a desktop, or use `segviewer score`, `export` and `snapshot`.",
        )
    if culprit := _unloadable("plugins/platforms/libqxcb.so" if on_x11 else "lib/libQt6Gui.so.6"):
        missing = missing_libraries()
        return InputError(
            f"Qt cannot load {', '.join(missing) or culprit}.",
            f"On Debian or Ubuntu: sudo apt-get install {' '.join(missing.values())}"
            if missing
            else "Install it with your system's package manager.",
        )
    if on_x11 and not _x_server_answers():
        return InputError(
            f"The display {display} does not answer.", "Check DISPLAY, or connect with `ssh -X`."
        )
    return None


def _unloadable(relative: str) -> str | None:
    package = importlib.util.find_spec("PySide6")
    library = Path(package.origin).parent / "Qt" / relative if package and package.origin else None
    if library and library.exists():
        try:
            ctypes.CDLL(str(library))
        except OSError as error:
            return str(error).partition(":")[0]
    return None


def _x_server_answers() -> bool:
    try:
        xcb = ctypes.CDLL("libxcb.so.1")
    except OSError:
        return True
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    # It stays open: a server resets when its last client leaves, and would refuse Qt meanwhile.
    return not xcb.xcb_connection_has_error(connection)
