"""Joins several results split by split, and refuses those that cannot be ranked together."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from segviewer.analysis.slices import groups
from segviewer.model.config import PHOTOS, REFERENCE, TRIMAPS
from segviewer.model.referring import FAMILY_TAG
from segviewer.model.results import SPLIT_TAG, Results
from segviewer.model.text import NO_TAG, natural_key
from segviewer.pixels import Array
from segviewer.support.errors import InputError

_APART = "Export them from the same corpus and settings, or give each its own page."
# Neither changes any score: one adds columns, and the other is settled split by split.
_FREE_SETTINGS = ("metrics", "held_out")


@dataclass(frozen=True)
class Entry:
    """The results of one bundle, or of the corpus that is open."""

    results: Results
    name: str
    """Names its one split, if it has no `split` tag."""
    origin: str
    """How an error points to it."""


@dataclass(frozen=True, eq=False)
class SplitPart:
    """One entry's cases in one split, leaving out those that have no reference."""

    entry: Entry
    chosen: Array

    def hashes(self, source: str) -> dict[str, tuple[object, ...]]:
        results = self.entry.results
        if source not in results.layers:
            return {}
        column = results.layers[source]
        return {
            results.case_ids[index]: (column.pixels_hash(index), *results.sizes[index].tolist())
            for index in np.flatnonzero(self.chosen & column.present).tolist()
        }

    def has_scores(self, stage: str) -> bool:
        stages = self.entry.results.stages
        return stage in stages and bool((stages[stage].scored & self.chosen).any())


@dataclass(eq=False)
class Split:
    """A named set of cases, with the part of each entry that covers it."""

    name: str
    held_out: str | None
    """Why it is held out; None if it is in the headline."""
    unreferenced: int
    parts: list[SplitPart] = field(default_factory=list)

    @property
    def cases(self) -> int:
        return int(np.count_nonzero(self.parts[0].chosen))

    def part_with(self, stage: str) -> SplitPart | None:
        return next((part for part in self.parts if part.has_scores(stage)), None)


def join_splits(entries: Sequence[Entry]) -> list[Split]:
    """In an order that does not depend on that of the entries. Raises InputError on a conflict."""
    for entry in entries:
        if REFERENCE not in entry.results.layers:
            raise InputError(f"{entry.origin} has no reference.", "Rank only scored results.")
        _require_same_rules(entries[0], entry)
    splits: dict[str, Split] = {}
    for entry in sorted(
        entries, key=lambda entry: (not _has_splits(entry), natural_key(entry.name))
    ):
        results = entry.results
        for name, cases, reason in _parts_of(entry):
            part = SplitPart(entry, cases & results.layers[REFERENCE].present)
            if not _has_splits(entry):
                # Copies of one corpus under two names are one split, not two.
                twins = (n for n, s in splits.items() if not _differing(s.parts[0], part))
                name = next(twins, name)
            unreferenced = int(np.count_nonzero(cases & ~part.chosen))
            split = splits.setdefault(name, Split(name, reason, unreferenced))
            _require_fit(split, part, reason)
            split.unreferenced = max(split.unreferenced, unreferenced)
            split.parts.append(part)
    if len(entries) > 1:
        _require_disjoint(list(splits.values()))
    return sorted(splits.values(), key=lambda s: (s.held_out is not None, natural_key(s.name)))


def _has_splits(entry: Entry) -> bool:
    return any(entry.results.tags.get(SPLIT_TAG, ()))


def _parts_of(entry: Entry) -> Iterator[tuple[str, Array, str | None]]:
    """Each split and why it is held out; its held-out families are taken out, as splits too."""
    results = entry.results
    families = results.held_out.get(FAMILY_TAG, {})
    for name, cases in _splits_of(entry):
        for family, apart in groups(results, FAMILY_TAG, cases) if families else ():
            if family in families:
                cases = cases & ~apart
                yield f"{name}, family {family}", apart, families[family]
        if cases.any() or not families:
            yield name, cases, results.protocol.held_out.get(name) if _has_splits(entry) else None


def _splits_of(entry: Entry) -> Iterator[tuple[str, Array]]:
    everything = ~entry.results.excluded
    if not _has_splits(entry):
        yield entry.name, everything
        return
    for value, chosen in groups(entry.results, SPLIT_TAG, everything):
        yield value or NO_TAG, chosen


def _require_same_rules(first: Entry, second: Entry) -> None:
    ours, theirs = first.results, second.results
    both = f"{first.origin} and {second.origin}"
    settings, others = (r.protocol.spelled_out() | {"task": r.task} for r in (ours, theirs))
    for key, value in settings.items():
        if key not in _FREE_SETTINGS and value != others[key]:
            cause = f"{both} have different protocols: {key} is {value} and {others[key]}."
            raise InputError(cause, _APART)
    filters = [side.subset.filter if side.subset else None for side in (ours, theirs)]
    if filters[0] != filters[1]:
        covered = " and ".join(f"only {text}" if text else "every case" for text in filters)
        raise InputError(f"{both} cover {covered}; a subset ranks only with its like.", _APART)
    for label in sorted(ours.classes.keys() & theirs.classes.keys() if ours.class_metrics else ()):
        if ours.class_name(label) != theirs.class_name(label):
            names = f"{ours.class_name(label)} and {theirs.class_name(label)}"
            raise InputError(f"{both} have different classes: {label} is {names}.", _APART)


def _differing(first: SplitPart, second: SplitPart, source: str = REFERENCE) -> list[str]:
    differences = first.hashes(source).items() ^ second.hashes(source).items()
    return sorted({case_id for case_id, _ in differences}, key=natural_key)


def _require_fit(split: Split, part: SplitPart, held_out: str | None) -> None:
    if not split.parts:
        return
    first, where = split.parts[0], f"split {split.name}"
    both = f"{first.entry.origin} and {part.entry.origin}"
    for source, noun in ((REFERENCE, "references"), (TRIMAPS, "trimaps")):
        if cases := _differing(first, part, source):
            raise InputError(f"{both} have different {noun} for {where}, as in {cases[0]}.", _APART)
    if _has_splits(part.entry) and (held_out is None) != (split.held_out is None):
        raise InputError(f"{both} have different protocols: only one holds out {where}.", _APART)
    for stage in filter(part.has_scores, part.entry.results.stages):
        rival = split.part_with(stage)
        if rival and (cases := _differing(rival, part, stage)):
            raise InputError(
                f"{rival.entry.origin} and {part.entry.origin} both have a stage {stage} for "
                f"{where}, with different masks, as in {cases[0]}.",
                "Leave one of them out, or rename that stage in one and export it again.",
            )


def _require_disjoint(splits: list[Split]) -> None:
    """One entry's splits cannot overlap, but two entries may file one case under two names."""
    owners: dict[tuple[object, ...], Split] = {}
    for split in splits:
        part = split.parts[0]
        results, shared = part.entry.results, Counter[Split]()
        photos = results.layers.get(PHOTOS)
        for case_id, reference in part.hashes(REFERENCE).items():
            photo = photos.source_hash(results.index_of[case_id]) if photos else None
            if photo and (owner := owners.setdefault((case_id, photo), split)) is not split:
                raise _overlap(owner, split, f"the case {case_id}")
            if (owner := owners.setdefault((case_id, reference), split)) is not split:
                shared[owner] += 1
        # With no photo to go by, a few cases may be alike by chance, such as empty ones.
        for owner, count in shared.items():
            have_photos = photos and PHOTOS in owner.parts[0].entry.results.layers
            if not have_photos and count * 2 > min(owner.cases, split.cases):
                raise _overlap(owner, split, "most of their cases")


def _overlap(first: Split, second: Split, what: str) -> InputError:
    one, other = (f"{s.name} of {s.parts[0].entry.origin}" for s in (first, second))
    return InputError(
        f"The splits {one} and {other} share {what}, but are not one split with one reference.",
        _APART,
    )
