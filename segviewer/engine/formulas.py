"""Identifies the code behind a metric's formula, so that a corrected one serves no old score.

Nothing has to be declared. Scores are cheap to compute again from cached counts, so this errs
on the side of seeing a change.
"""

import hashlib
from functools import cache
from pathlib import Path

from segviewer.model.metric import Formula
from segviewer.support.code_digest import code_digest

_PACKAGES_WITH_FORMULAS = ("metrics", "model", "tasks")


def formula_digest(formula: Formula) -> str:
    """Covers the formula's code, what it names, and the source of the packages that it may call."""
    return hashlib.sha256(_source_digest() + code_digest(formula)).hexdigest()[:32]


@cache
def _source_digest() -> bytes:
    """A frozen build has no source files, but its version identifies its code."""
    digest = hashlib.sha256()
    for package in _PACKAGES_WITH_FORMULAS:
        for path in sorted((Path(__file__).parents[1] / package).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.digest()
