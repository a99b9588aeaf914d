"""Names the options that a source's format cannot use, so that none is ignored in silence."""

from collections.abc import Iterator

import msgspec

from segviewer.model.config import CONFIG_NAME
from segviewer.model.problem import Problem
from segviewer.sources.base import Source
from segviewer.sources.formats.base import Content, Format
from segviewer.sources.formats.registry import FORMATS
from segviewer.sources.place import Place
from segviewer.support.errors import InputError


def option_problems(place: Place, format: Format) -> Iterator[Problem]:
    """A warning for each option that belongs to other formats."""
    # `per` also steers detection, so it has an effect on any reference.
    particular = {key for each in FORMATS for key in each.options} - {"per"}
    given = msgspec.to_builtins(place.spec)
    for key in sorted(particular.intersection(given) - format.options):
        cause = f"`{key}` does not apply to the format {format.name!r}."
        if key == "threshold" and "min_score" in format.options:
            remedy = (
                f"To leave out unsure results, write `min_score = {given[key]:g}` in its place."
            )
            yield place.problem(place.label, cause, remedy)
        else:
            remedy = "Remove it from the source."
            yield place.problem(place.label, cause, remedy, suspect=key == "min_score")


def check_run_threshold(source: Source, threshold: float) -> None:
    """Refuses a threshold, given for one run, on a stage that has no soft pixels to cut."""
    format = next((each for each in FORMATS if each.name == source.format), None)
    if format is None or format.content is Content.PIXELS:
        return
    cause = f"The stage {source.name!r} is in the format {format.name!r}, not a probability map."
    where = f"on that stage in {CONFIG_NAME}"
    if "threshold" in format.options:
        raise InputError(cause, f"To cut its soft edges, set `threshold = {threshold:g}` {where}.")
    if "min_score" in format.options:
        remedy = f"To leave out unsure results, set `min_score = {threshold:g}` {where}."
        raise InputError(cause, remedy)
    raise InputError(cause, "Give no threshold for it.")
