"""`cache` and `doctor`."""

import os
import platform
import sys
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

import click

from segviewer.cache.inventory import StoredCache, stored_caches
from segviewer.cache.location import cache_root, corpus_slug
from segviewer.cli.app import CHECK_FAILED
from segviewer.cli.output import say
from segviewer.gui.display import missing_libraries, why_no_window
from segviewer.model.text import counted
from segviewer.support.extras import EXTRAS
from segviewer.support.version import __version__
from segviewer.workspace.places import user_home

# Each module with its distributions. Nothing is imported: that is what may be broken.
_LIBRARIES = {
    "PySide6": ("PySide6-Essentials", "PySide6"),
    "pyqtgraph": ("pyqtgraph",),
    "numpy": ("numpy",),
    "cv2": ("opencv-python-headless", "opencv-python", "opencv-contrib-python"),
    "PIL": ("Pillow",),
    "h5py": ("h5py",),
    "pycocotools": ("pycocotools",),
}


@click.command("cache")
@click.argument("corpus", type=click.Path(path_type=Path, readable=False), required=False)
@click.option("--clear", is_flag=True, help="Remove the cache of CORPUS, or else every cache.")
def cache_command(corpus: Path | None, clear: bool) -> None:
    """Show or clear caches. Reviews are never touched."""
    caches = stored_caches()
    if corpus:
        is_config = corpus.suffix == ".toml" and not corpus.is_dir()
        slug = corpus_slug(corpus.resolve().parent if is_config else corpus)
        caches = [each for each in caches if each.directory.name == slug]
    if not caches:
        say(f"There is no cache{f' of {corpus}' if corpus else ''} in {cache_root()}.")
        return
    for cache in caches:
        if clear:
            cache.clear()
        say(f"{_size_text(cache.size_bytes):>10}  {_corpus_text(cache)}")
    total = f"{counted(len(caches), 'cache')}, {_size_text(sum(c.size_bytes for c in caches))},"
    say(f"Cleared {total} from {cache_root()}." if clear else f"{total} in {cache_root()}.")


def _size_text(size_bytes: int) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6)):
        if size_bytes >= scale:
            return f"{size_bytes / scale:,.1f} {unit}"
    return f"{size_bytes / 1e3:.1f} kB"


def _corpus_text(cache: StoredCache) -> str:
    if cache.corpus is None:
        return f"{cache.directory.name} (corpus unknown)"
    return str(cache.corpus) if os.path.exists(cache.corpus) else f"{cache.corpus} (gone)"


@click.command("doctor")
def doctor_command() -> int:
    """Report versions, the display and missing libraries; exit 1 if a library is missing."""
    _report("segviewer", __version__)
    _report("Python", f"{platform.python_version()} on {platform.platform()} ({sys.executable})")
    versions = {module: _version(module, *names) for module, names in _LIBRARIES.items()}
    for module, version in versions.items():
        _report(module, version or "MISSING: install segviewer again")
    for extra, module in EXTRAS.items():
        _report(f"{extra} extra", _version(module, module) or f"not installed (needs {module})")
    _report("cache", _folder_text(cache_root()))
    _report("user data", _folder_text(user_home()))
    missing = missing_libraries()
    for library, package in missing.items():
        _report("system library", f"MISSING: {library} (Debian package {package})")
    if not missing:
        _report("system library", "none is missing")
    names = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    settings = [f"{name}={os.environ[name]}" for name in names if os.environ.get(name)]
    _report("display", ", ".join(settings) or ("none" if sys.platform == "linux" else "native"))
    obstacle = why_no_window()
    _report(
        "window", f"cannot open. {obstacle.cause} {obstacle.remedy}" if obstacle else "can open"
    )
    return CHECK_FAILED if missing or not all(versions.values()) else 0


def _report(subject: str, finding: str) -> None:
    say(f"{subject:<16}{finding}")


def _version(module: str, *distributions: str) -> str | None:
    if find_spec(module) is None:
        return None
    found = {
        each.name: each.version for n in distributions for each in metadata.distributions(name=n)
    }
    # A frozen program has its modules, but not always their metadata.
    return ", ".join(f"{name} {version}" for name, version in found.items()) or "installed"


def _folder_text(folder: Path) -> str:
    nearest = next(each for each in (folder, *folder.absolute().parents) if os.path.exists(each))
    is_writable = nearest.is_dir() and os.access(nearest, os.W_OK)
    return str(folder) if is_writable else f"{folder} (not writable)"
