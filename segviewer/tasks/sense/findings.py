"""What the checks share: their inputs, and how they word a finding."""

from collections.abc import Mapping

from segviewer.model.config import REFERENCE, SourceSpec
from segviewer.model.problem import Problem, suspect_reading

Specs = Mapping[str, SourceSpec]
"""The options of each source, by its name."""


def source_words(source: str) -> str:
    return "the reference" if source == REFERENCE else f"stage {source}"


def finding(source: str, cause: str, remedy: str) -> Problem:
    """A suspect reading, whose remedy also says how to overrule the check."""
    overrule = f"If {source_words(source)} is read rightly, set `confirmed = true` on it."
    return suspect_reading(source, cause, f"{remedy} {overrule}")


def invert_remedy(source: str, specs: Specs) -> str:
    if specs[source].invert:
        return f"Remove `invert` from {source_words(source)}."
    return f"Set `invert = true` on {source_words(source)}."
