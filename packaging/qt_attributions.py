"""Prints the notices of the third-party code in Qt, which Qt's wheels lack.

python3 packaging/qt_attributions.py QTBASE QTSVG > packaging/licences/qt-VERSION.txt

The arguments are the unpacked sources of those two modules.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_NOT_BUNDLED = ("qtnetwork", "qtsql", "qttestinternals_private")


def _listed(value: str | list[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else value or []


def _attributions(source: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Each entry for code in a bundled library, with the folder that its files are relative to."""
    for file in sorted(source.glob("src/**/qt_attribution.json")):
        # Some of Qt's strings hold line breaks.
        content = json.loads(file.read_text("utf-8"), strict=False)
        for entry in content if isinstance(content, list) else [content]:
            is_in_library = "libs" in entry.get("QtParts", ["libs"])
            if is_in_library and entry["QDocModule"] not in _NOT_BUNDLED:
                yield file.parent, entry


def _licence_files(source: Path, folder: Path, entry: dict[str, Any]) -> list[Path]:
    """As in Qt's own documentation, an entry that names no file has the standard text."""
    if named := _listed(entry.get("LicenseFile") or entry.get("LicenseFiles")):
        return [folder / name for name in named]
    names = (word for word in entry["LicenseId"].split() if word not in ("AND", "OR", "WITH"))
    return [source / "LICENSES" / f"{name}.txt" for name in names]


def notices(sources: list[Path]) -> str:
    """Lists each piece of code, and then each distinct licence text once."""
    sections: list[str] = []
    numbers: dict[str, int] = {}
    for source in sources:
        for folder, entry in _attributions(source):
            texts = [file.read_text("utf-8") for file in _licence_files(source, folder, entry)]
            used = [numbers.setdefault(text.strip(), len(numbers) + 1) for text in texts]
            holders = _listed(entry.get("Copyright"))
            for name in _listed(entry.get("CopyrightFile")):
                holders.append((folder / name).read_text("utf-8").strip())
            terms = f"Licence: {entry['LicenseId']}; see text {' and '.join(map(str, used))}."
            sections.append("\n".join([entry["Name"], *holders, terms]))
    sections += [f"--- Text {number} ---\n\n{text}" for text, number in numbers.items()]
    return "\n\n".join(sections)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    print(notices([Path(each) for each in sys.argv[1:]]))
