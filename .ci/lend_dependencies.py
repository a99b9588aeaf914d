"""Links segviewer's declared dependencies from this environment into another's site-packages.

Nothing is downloaded twice, and an import of anything undeclared still fails over there.
"""

import sys
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement


def lend_requirements(borrower: metadata.Distribution, site: Path) -> None:
    for requirement in map(Requirement, borrower.requires or ()):
        if requirement.marker and not requirement.marker.evaluate({"extra": ""}):
            continue
        lent = metadata.distribution(requirement.name)
        for top in {file.parts[0] for file in lent.files or ()} - {"..", "__pycache__"}:
            if not (site / top).exists():
                (site / top).symlink_to(str(lent.locate_file(top)))
        lend_requirements(lent, site)


if __name__ == "__main__":
    (installed,) = metadata.distributions(name="segviewer", path=[sys.argv[1]])
    lend_requirements(installed, Path(sys.argv[1]))
