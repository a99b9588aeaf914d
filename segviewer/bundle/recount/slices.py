"""Figures by the values of a tag."""

import re

from segviewer.bundle.documents import Json
from segviewer.bundle.recount.changes import comparison
from segviewer.bundle.recount.means import stage_means
from segviewer.bundle.recount.rules import Cases, Records

PHOTO_TAGS = (
    "image_id",
    "photo_author",
    "photo_title",
    "photo_source_url",
    "photo_license",
    "photo_license_url",
    "reference_attribution",
)
MOST_VALUES = 200
MOST_UNREPEATED_VALUES = 12


def slice_tags(records: Records) -> list[str]:
    """The tags that sort cases into groups, as credits, free text and ids do not."""
    passed_over = set(PHOTO_TAGS)
    if "paired_correct" in records.aggregates:
        passed_over |= {"command", "pair"}
    found = []
    for tag, values in sorted(records.tags.items()):
        if tag in passed_over or not any(values):
            continue
        distinct = len(set(values))
        most = MOST_VALUES if distinct < len(values) else MOST_UNREPEATED_VALUES
        if tag == "split" or records.held_out.get(tag) or distinct <= most:
            found.append(tag)
    return found


def groups(records: Records, tag: str, cases: Cases) -> list[tuple[str, list[int]]]:
    values = records.tags[tag if tag in records.tags else tag.lower()]
    found: dict[str, list[int]] = {}
    for case in cases:
        found.setdefault(values[case], []).append(case)
    return sorted(found.items(), key=lambda group: natural_order(group[0]))


def natural_order(name: str) -> str:
    padded = re.sub("[0-9]+", lambda digits: digits[0].rjust(20, "0"), name.lower())
    return f"{padded}\0{name}"


def slices_section(records: Records) -> Json:
    spec, found = records.spec, []
    for tag in spec["slice_tags"]:
        within = records.sliced_by(tag)
        for value, cases in groups(records, tag, within):
            found.append(
                {
                    "tag": tag,
                    "value": value,
                    "held_out": records.held_out.get(tag, {}).get(value),
                    "stages": [stage_means(records, stage, cases) for stage in spec["stages"]],
                    "comparisons": [
                        comparison(records, pair, cases, with_intervals=False)
                        for pair in spec["comparisons"]
                    ],
                }
            )
    return {"slices": found}
