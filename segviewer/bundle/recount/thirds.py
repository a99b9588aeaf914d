"""Format 2's slices, in which a tag that holds a measured quantity is cut into thirds."""

import re
from bisect import bisect_left, bisect_right

from segviewer.bundle.recount import slices
from segviewer.bundle.recount.rules import Cases, Records

_NUMBER = re.compile(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")


def slice_tags(records: Records) -> list[str]:
    quantities = [tag for tag in records.tags if _is_quantity(records, tag)]
    return sorted({*slices.slice_tags(records), *quantities} - {*records.spec["attributes"]})


def gate_groups(records: Records, tag: str, cases: Cases) -> list[tuple[str, list[int]]]:
    """A gate has a check for each value of a tag, but for each third of a numeric attribute."""
    if tag.lower() in records.spec["attributes"] and tag.lower() not in ("size", "touches_frame"):
        return _thirds(records.tags[tag.lower()], cases)
    return slices.groups(records, tag, cases)


def _is_quantity(records: Records, tag: str) -> bool:
    is_free_text = "paired_correct" in records.aggregates and tag in ("command", "pair")
    is_name = tag in slices.PHOTO_TAGS or tag == records.spec["group"]
    if is_name or is_free_text or records.held_out.get(tag):
        return False
    texts = set(records.tags[tag])
    if len(texts) <= slices.MOST_UNREPEATED_VALUES:
        return False
    if not all(_NUMBER.fullmatch(text) for text in texts - {""}):
        return False
    are_shared = len(texts) <= slices.MOST_VALUES and 2 * len(texts) <= len(records.tags[tag])
    return not (are_shared and all(float(text).is_integer() for text in texts - {""}))


def slice_groups(records: Records, tag: str, cases: Cases) -> list[tuple[str, list[int]]]:
    """The name and the cases of each slice. The ranges are those of the whole corpus."""
    if not _is_quantity(records, tag):
        return slices.groups(records, tag, cases)
    return _thirds(records.tags[tag], cases)


def _thirds(texts: list[str], cases: Cases) -> list[tuple[str, list[int]]]:
    rising = sorted(float(text) for text in texts if text)
    if not rising:
        return [("", list(cases))] if cases else []
    # The top of a third is the smallest value that at least that share of the cases reach.
    tops = sorted({rising[-(-len(rising) * third // 3) - 1] for third in (1, 2, 3)})
    bottoms = [rising[0], *(rising[bisect_right(rising, top)] for top in tops[:-1])]
    names = [_range_name(bottom, top) for bottom, top in zip(bottoms, tops, strict=True)]
    found: dict[str, list[int]] = {name: [] for name in [*names, ""]}
    for case in cases:
        name = names[bisect_left(tops, float(texts[case]))] if texts[case] else ""
        found[name].append(case)
    return [(name, members) for name, members in found.items() if members]


def _range_name(bottom: float, top: float) -> str:
    # Adding zero turns -0.0 into 0.0.
    low, high = (repr(end + 0.0).removesuffix(".0") for end in (bottom, top))
    return low if low == high else f"{low} to {high}"
