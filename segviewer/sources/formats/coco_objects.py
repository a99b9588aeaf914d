"""A case for each COCO annotation, and the result that each stage has for it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache

from segviewer.model.case import Locator
from segviewer.model.objects import PhotoMatches
from segviewer.model.problem import Problem, Severity
from segviewer.pixels.channels import listed
from segviewer.sources.base import Source
from segviewer.sources.formats import coco_matching
from segviewer.sources.formats.coco import (
    PANOPTIC_RULE,
    RULE,
    annotation_locator,
    empty_locator,
)
from segviewer.sources.formats.coco_detections import photo_matches
from segviewer.sources.formats.coco_file import Annotation, CocoFile
from segviewer.sources.formats.coco_matching import MATCH_IOU, detection_facts, match
from segviewer.sources.formats.coco_overlaps import Group, Overlaps
from segviewer.sources.json_files import EXPORT_AGAIN
from segviewer.sources.place import Place

_ANY_CATEGORY = ""


@dataclass
class _Outcome:
    """What became of one stage's results."""

    place: Place
    coco: CocoFile
    by_category: bool
    """False where either side has no categories, so that any result may match."""
    matched: dict[str, Annotation] = field(default_factory=dict)
    unmatched: dict[str, tuple[str, Annotation]] = field(default_factory=dict)
    on_crowds: int = 0
    scored: list[tuple[float, bool]] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def leave(
        self, image_id: str, result: Annotation, why: str, remedy: str, severity: Severity
    ) -> None:
        view_id = f"{image_id}-unmatched-{self.place.name}-{len(self.unmatched) + 1}"
        self.unmatched[view_id] = image_id, result
        score = "" if result.score is None else f", score {result.score:.3g}"
        cause = (
            f"Result {result.id} ({self.coco.category(result)}{score}) on image {image_id} {why}."
        )
        place = self.place
        self.problems.append(Problem(view_id, place.name, place.label, cause, remedy, severity))


class CocoObjects:
    def __init__(self, place: Place, coco: CocoFile, categories: set[str] | None) -> None:
        """`categories` are the names whose annotations become cases; None takes all."""
        self._place, self._coco, self._categories = place, coco, categories
        self._problems: list[Problem] = []
        self._cases: dict[str, tuple[str, Annotation]] = {}
        self._groups: dict[tuple[str, str], list[str]] = {}
        self._crowds: dict[tuple[str, str], list[Annotation]] = {}
        self._overlaps = Overlaps(coco, place.disk.findings)
        self.pictures: dict[str, str] = {}
        """The photo of each case, and of each unmatched result."""
        self.predicted: set[str] = set()
        for image_id, annotations in coco.annotations.items():
            for annotation in annotations:
                self._add(image_id, annotation)

    def _add(self, image_id: str, annotation: Annotation) -> None:
        group, case_id = (image_id, self._coco.category(annotation)), f"{image_id}-{annotation.id}"
        if self._categories is not None and group[1] not in self._categories:
            return
        if annotation.scores_below(self._place.spec.min_score):
            return
        groups = group, (image_id, _ANY_CATEGORY)
        if annotation.iscrowd:
            for each in groups:
                self._crowds.setdefault(each, []).append(annotation)
        elif case_id in self._cases:
            cause = f"Image {image_id} has two annotations {annotation.id}; the first was kept."
            remedy = "Give every annotation an id of its own."
            self._problems.append(self._place.problem(self._place.label, cause, remedy, "error"))
        else:
            self._cases[case_id] = image_id, annotation
            for each in groups:
                self._groups.setdefault(each, []).append(case_id)
            self.pictures[case_id] = self._picture(image_id)

    def _picture(self, image_id: str) -> str:
        return self._coco.keys.get(image_id, image_id).removesuffix(f"#{image_id}")

    def tags(self, case_id: str) -> dict[str, str]:
        if case_id not in self._cases:
            return {}
        image_id, annotation = self._cases[case_id]
        credit = self._coco.tags.get(image_id, {"image_id": image_id})
        return {"category": self._coco.category(annotation), **credit}

    def reference(self) -> Source:
        place, coco, cases = self._place, self._coco, self._cases

        def locate(case_id: str) -> Locator | None:
            if case_id not in cases:
                return None
            image_id, annotation = cases[case_id]
            label = f"{place.label}#{annotation.id}"
            size, drawn = coco.size(image_id), self._overlaps.drawn(annotation)
            return annotation_locator(
                coco, image_id, annotation, label, size, is_reference=True, drawn=drawn
            )

        crowds = sum(len(of) for (_, name), of in self._crowds.items() if name == _ANY_CATEGORY)
        rule = f"{PANOPTIC_RULE if coco.pngs else RULE}; a case for each annotation but crowds"
        return Source(
            place.name, place.spec, place.format, cases.keys(), locate, rule, place.label,
            self._problems, {"crowd_annotations": crowds},
        )  # fmt: skip

    def stage(self, place: Place, coco: CocoFile) -> Source:
        outcome = _Outcome(place, coco, coco.has_categories and self._coco.has_categories)
        groups = [
            group
            for image_id, results in coco.annotations.items()
            for group in self._grouped(outcome, image_id, results)
        ]
        measures = self._overlaps.measure(coco, groups, resize=place.spec.resize)
        for group, measured in zip(groups, measures, strict=True):
            self._match_group(outcome, group, measured.faults, measured.overlaps)
        matched, unmatched, cases = outcome.matched, outcome.unmatched, self._cases
        self.predicted.update(matched)
        for view_id, (image_id, _) in unmatched.items():
            self.pictures[view_id] = self._picture(image_id)

        def locate(case_id: str) -> Locator | None:
            if not (found := cases.get(case_id) or unmatched.get(case_id)):
                return None
            image_id, label = found[0], f"{place.label}#{case_id}"
            result = matched.get(case_id) if case_id in cases else found[1]
            if result is None:
                return empty_locator(label, self._overlaps.picture_size(*found))
            size = coco.size(image_id) or self._coco.size(image_id)
            return annotation_locator(coco, image_id, result, label, size)

        facts: dict[str, object] = {
            "matched_results": len(matched),
            "unmatched_results": len(unmatched),
            "results_on_crowds": outcome.on_crowds,
        }
        if outcome.scored and cases:
            facts["detections"] = detection_facts(outcome.scored, len(cases))
        rule = f"{PANOPTIC_RULE if coco.pngs else RULE}; {coco_matching.RULE}"
        if not outcome.by_category:
            rule += "; one side has no categories, so results match annotations of any"
        hints = self._shift_hints(outcome) or self._category_hints(outcome)
        problems = [*outcome.problems, *hints]
        source = Source(
            place.name, place.spec, place.format, cases.keys(), locate, rule, place.label
        )

        @cache
        def detections() -> list[PhotoMatches]:
            return photo_matches(
                cases,
                zip(groups, measures, strict=True),
                unmatched=(image_id for image_id, _ in unmatched.values()),
                class_of=self._coco.category if outcome.by_category else lambda _: _ANY_CATEGORY,
                overlaps=self._overlaps,
            )

        return replace(source, problems=problems, facts=facts, detections=detections)

    def _shift_hints(self, outcome: _Outcome) -> list[Problem]:
        """Models count their classes from 0, and COCO from 1."""
        if len(outcome.unmatched) <= len(outcome.matched) or not outcome.coco.maps_categories:
            return []
        held = {(image_id, each.category_id) for image_id, each in self._cases.values()}
        left = [(image_id, each.category_id) for image_id, each in outcome.unmatched.values()]
        fitting = {
            shift: sum(isinstance(id_, int) and (at, id_ + shift) in held for at, id_ in left)
            for shift in (0, 1, -1)
        }
        shift, place = max(fitting, key=fitting.__getitem__), outcome.place
        if not shift or fitting[shift] <= max(len(left) / 2, 2 * fitting[0]):
            return []
        cause = "Most of its results match nothing, and their category ids look shifted by one."
        return [
            place.problem(place.label, cause, f"Set `shift = {place.spec.shift + shift}` on it.")
        ]

    def _category_hints(self, outcome: _Outcome) -> list[Problem]:
        """Results can only match annotations of their own category."""
        if outcome.matched or not (outcome.unmatched and outcome.by_category):
            return []
        own = {outcome.coco.category(each) for _, each in outcome.unmatched.values()}
        theirs = {self._coco.category(each) for _, each in self._cases.values()}
        if not theirs or own & theirs:
            return []
        cause = (
            f"Nothing can match: its categories ({listed(sorted(own))}) are not among those of the "
            f"annotations ({listed(sorted(theirs))})."
        )
        remedy = "Give its categories the reference's names."
        if outcome.coco.maps_categories:
            remedy = "Map its category ids to the reference's with `ids` on it."
        return [outcome.place.problem(outcome.place.label, cause, remedy)]

    def _grouped(
        self, outcome: _Outcome, image_id: str, results: list[Annotation]
    ) -> Iterator[Group]:
        groups: dict[str, list[Annotation]] = {}
        wanted, claimed = self._categories, set()
        for result in sorted(results, key=lambda result: -(result.score or 0)):
            category = outcome.coco.category(result)
            counts = not result.scores_below(outcome.place.spec.min_score)
            case_id = f"{image_id}-{result.annotation_id}"
            if result.annotation_id is not None and case_id in self._cases:
                category = self._coco.category(self._cases[case_id][1])
                if counts and outcome.matched.setdefault(case_id, result) is result:
                    claimed.add(id(result))
            if not outcome.by_category:
                category = _ANY_CATEGORY
            is_wanted = wanted is None or category == _ANY_CATEGORY or category in wanted
            if is_wanted and not result.iscrowd:
                groups.setdefault(category, []).append(result)
        for category, members in groups.items():
            case_ids = self._groups.get((image_id, category), [])
            crowds = self._crowds.get((image_id, category), [])
            targets = [self._cases[case_id][1] for case_id in case_ids] + crowds
            yield Group(image_id, category, members, case_ids, targets, claimed)

    def _match_group(
        self, outcome: _Outcome, group: Group, faults: dict[int, str], overlaps: list[list[float]]
    ) -> None:
        image_id, case_ids, claimed = group.image_id, group.case_ids, group.claimed
        results = [result for at, result in enumerate(group.results) if at not in faults]
        for at, fault in faults.items():
            # A claimed case reports the fault itself, when it is read.
            if id(skipped := group.results[at]) not in claimed:
                outcome.leave(image_id, skipped, f"was skipped: {fault}", EXPORT_AGAIN, "error")
        on_crowd = [max(row[len(case_ids) :], default=0) >= MATCH_IOU for row in overlaps]
        hits = match(overlaps, range(len(results)), set(range(len(case_ids))), MATCH_IOU)
        for at, result in enumerate(results):
            is_scored = result.score is not None and math.isfinite(result.score)
            if is_scored and (at in hits or not on_crowd[at]):
                outcome.scored.append((result.score or 0.0, at in hits))
        # The figures of detection count every result; `min_score` applies only from here on.
        min_score = outcome.place.spec.min_score
        kept = {at: each for at, each in enumerate(results) if not each.scores_below(min_score)}
        free = {at for at, case_id in enumerate(case_ids) if case_id not in outcome.matched}
        waiting = [at for at, result in kept.items() if result.annotation_id is None]
        pairs = match(overlaps, waiting, free, MATCH_IOU)
        pairs |= match(overlaps, [at for at in waiting if at not in pairs], free, 0)
        for at, result in kept.items():
            if at in pairs:
                outcome.matched[case_ids[pairs[at]]] = result
            elif id(result) in claimed:
                continue
            elif on_crowd[at] and result.annotation_id is None:
                outcome.on_crowds += 1
            else:
                outcome.leave(image_id, result, *self._why_unmatched(image_id, result), "warning")

    def _why_unmatched(self, image_id: str, result: Annotation) -> tuple[str, str]:
        if self._coco.pictures and image_id not in self._coco.pictures:
            return "is for an image that the reference lacks", "Check its `image_id`."
        if result.annotation_id is not None:
            why = f"names annotation {result.annotation_id}, which is no case or is already taken"
            return why, "Check its `annotation_id`."
        return (
            "matches no annotation",
            "Look at it: it is false, or the reference lacks the object.",
        )
