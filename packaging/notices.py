"""Writes third-party notices by tracing each bundled file to the package that it came from."""

import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

FILE_NAME = "THIRD-PARTY-NOTICES.txt"
COMMON_LICENCES = Path("/usr/share/common-licenses")
SUPPLIED = Path(__file__).with_name("licences")
"""The texts that wheels lack, as their makers' sources have them."""

_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice|authors", re.IGNORECASE)
_LIBRARY = re.compile(r"(^lib.*\.so(\.[\d.]+)?|\.dll|\.dylib)$")
_COMMON_LICENCE = re.compile(r"/usr/share/common-licenses/([\w.+-]*\w)")
_QT_NOTE = """\
Qt and Qt for Python are used, unmodified, under the GNU Lesser General Public License, version 3.
They are separate shared libraries in _internal/PySide6 and _internal/shiboken6, which you may
replace with compatible builds. Their source is at https://code.qt.io/. The texts are at the end:
see /usr/share/common-licenses/LGPL-3 and /usr/share/common-licenses/GPL-3."""
_ICU_LIBRARY = re.compile(r"libicuuc\.so\.(\d+)")


@dataclass
class Component:
    name: str
    version: str
    licence: str
    texts: dict[str, str]
    note: str = ""
    libraries: set[str] = field(default_factory=set)


def _read(path: Path) -> str:
    return path.read_text("utf-8", errors="replace").strip()


def licence_name(distribution: metadata.Distribution) -> str:
    fields = distribution.metadata
    classifiers = [c for c in fields.get_all("Classifier", []) if c.startswith("License ::")]
    # Some put the whole text in `License`.
    stated = fields.get("License", "").strip()
    return (
        fields.get("License-Expression")
        or ("" if "\n" in stated else stated)
        or ", ".join(each.rpartition(" :: ")[2] for each in classifiers)
        or "see its text"
    )


def wheel_component(distribution: metadata.Distribution) -> Component:
    texts: dict[str, str] = {}
    for file in distribution.files or ():
        is_code = file.suffix in (".py", ".pyc", ".pyi", ".so", ".pyd")
        if not is_code and (_LICENCE_FILE.search(file.name) or "licenses" in file.parts):
            text = _read(Path(file.locate()))
            if text not in texts.values():
                texts[file.as_posix()] = text
    is_qt = distribution.name.lower().startswith(("pyside6", "shiboken6"))
    licence = licence_name(distribution)
    return Component(distribution.name, distribution.version, licence, texts, _QT_NOTE * is_qt)


def python_component() -> Component:
    places = Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix)
    files = [place / "LICENSE.txt" for place in places if (place / "LICENSE.txt").is_file()]
    texts = {file.name: _read(file) for file in files}
    return Component("Python", platform.python_version(), "PSF-2.0", texts)


def system_component(path: Path) -> Component | None:
    """The Debian package that holds a file."""
    if not shutil.which("dpkg-query"):
        return None
    # Packages list their files under /lib or /usr/lib, though one is a link to the other.
    real = str(path.resolve())
    search = ["dpkg-query", "--search", real, real.removeprefix("/usr")]
    answer = subprocess.run(search, capture_output=True, text=True, check=False).stdout
    found = re.search(r"^(([^\s:,]+)(?::\w+)?): /", answer, re.MULTILINE)
    if not found:
        return None
    version = subprocess.check_output(["dpkg-query", "-Wf=${Version}", found[1]], text=True)
    file = Path("/usr/share/doc", found[2], "copyright")
    texts = {"copyright": _read(file)} if file.is_file() else {}
    return Component(found[2], version, "system package; see its text", texts)


def components(sources: Iterable[Path], root: Path) -> list[Component]:
    """Where each of `sources` came from. Those of the project at `root` are left out."""
    owners: dict[str, metadata.Distribution] = {}
    for each in metadata.distributions():
        owners |= dict.fromkeys((os.path.abspath(f.locate()) for f in each.files or ()), each)
    own = [root / name for name in ("segviewer", "resources", "packaging", "build")]
    python = python_component()
    stdlib = Path(sysconfig.get_path("stdlib"))
    found = {python.name: python}
    wheels: dict[metadata.Distribution, Component] = {}
    for source in sources:
        if distribution := owners.get(os.path.abspath(source)):
            if distribution not in wheels:
                wheels[distribution] = wheel_component(distribution)
            component = wheels[distribution]
        elif any(map(source.is_relative_to, own)):
            continue
        elif source.is_relative_to(stdlib) and "site-packages" not in source.parts:
            component = python
        elif packaged := system_component(source):
            component = packaged
        elif source.is_relative_to(sys.base_prefix) and sys.base_prefix != "/usr":
            component = python
        else:
            component = Component(source.name, "", "origin unknown", {})
        component = found.setdefault(component.name, component)
        if _LIBRARY.search(source.name):
            component.libraries.add(source.name)
    return sorted(found.values(), key=lambda each: each.name.lower())


def _lacking_texts(component: Component) -> list[str]:
    """The names of the files in `SUPPLIED` that a component needs besides its own texts."""
    if not component.note:
        return [] if component.texts else [f"{component.name}.txt"]
    icu = filter(None, map(_ICU_LIBRARY.fullmatch, sorted(component.libraries)))
    names = [f"icu-{found[1]}.txt" for found in icu]
    if component.name.lower().startswith("pyside6"):
        names.append(f"qt-{component.version}.txt")
    return names


def render(found: list[Component], common: Path = COMMON_LICENCES) -> tuple[str, list[str]]:
    """The notices, and what they lack."""
    gaps, sections = [], []
    for each in found:
        parts = [f"Licence: {each.licence}", each.note]
        if each.libraries:
            parts.append("Shared libraries:\n  " + "\n  ".join(sorted(each.libraries)))
        parts += [f"--- {name} ---\n\n{text}" for name, text in each.texts.items()]
        for name in _lacking_texts(each):
            if (SUPPLIED / name).is_file():
                parts.append(f"--- {name} ---\n\n{_read(SUPPLIED / name)}")
            else:
                gaps.append(f"{each.name} ({each.licence}) needs packaging/licences/{name}.")
        sections.append(_section(f"{each.name} {each.version}", parts))
    # Debian's copyright files only point to these texts, and Qt's wheels hold none.
    for name in sorted({*_COMMON_LICENCE.findall("\n".join(sections))}):
        if (common / name).is_file():
            sections.append(_section(f"/usr/share/common-licenses/{name}", [_read(common / name)]))
        else:
            gaps.append(f"The text of {name} is not on the system that made this build.")
    listed = "\n".join(f"  {each.name} {each.version}: {each.licence}" for each in found)
    head = ["This build of segviewer holds the following software.", listed]
    if gaps:
        head.append("Missing from these notices:\n  " + "\n  ".join(gaps))
    return "\n\n".join([_section("Third-party notices", head), *sections]) + "\n", gaps


def _section(title: str, parts: list[str]) -> str:
    rule = "=" * 80
    return "\n\n".join([f"{rule}\n{title.strip()}\n{rule}", *filter(None, parts)])


def write(target: Path, entries: Iterable[tuple[str, str, str]], root: Path) -> list[str]:
    """Writes the notices for PyInstaller's `entries`, and returns what they lack."""
    # Links and namespace packages have no source file.
    sources = {Path(source) for _, source, _ in entries if source and os.path.isabs(source)}
    text, gaps = render(components(sorted(sources), root))
    target.write_text(text, "utf-8")
    return gaps
