"""Builds `dist/segviewer`, a folder that runs with no Python installed.

python3 packaging/build.py
"""

from __future__ import annotations

import shutil
import sys
from pathlib import Path

import bootstrap
from bootstrap import ROOT, say

# Pinned, since its hooks decide what is bundled.
PYINSTALLER = ["pyinstaller==6.22.3", "pyinstaller-hooks-contrib==2026.11"]
# Pinned, since `licences` holds the notices of the third-party code in this version.
QT_VERSION = "6.11.2"
FOLDER = ROOT / "dist" / "segviewer"


def build_python() -> Path:
    """Its environment holds no extras and no test tools, so that none can slip into the build."""
    pins = [*PYINSTALLER, f"PySide6-Essentials=={QT_VERSION}"]
    return bootstrap.environment(".venv-build", [["--editable", ".", *pins]])


def size_bytes(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir())


def main(arguments: list[str]) -> int:
    if arguments:
        say(__doc__.strip())
        return 0 if arguments[0] in ("-h", "--help") else 2
    if sys.version_info < bootstrap.OLDEST_PYTHON:
        say(f"This is Python {sys.version.split()[0]}; segviewer needs 3.11 or later.")
        return 2
    if sys.platform == "linux":
        tools = {} if shutil.which("objdump") else {"objdump": "binutils"}
        bootstrap.provide(bootstrap.missing_basics() | tools)
        # PyInstaller would only warn, and leave out what it cannot find.
        if bootstrap.missing_libraries() or not shutil.which("objdump"):
            say("The build cannot be made without them.")
            return 2
    options = ["--noconfirm", "--clean", "--log-level=WARN"]
    spec = ROOT / "packaging" / "segviewer.spec"
    if code := bootstrap.run([str(build_python()), "-m", "PyInstaller", *options, str(spec)], ROOT):
        return code
    say(f"Built {FOLDER}: {size_bytes(FOLDER) / 1e6:.0f} MB.")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
