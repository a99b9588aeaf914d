"""The figures of commands, written a second time, in plain Python."""

from collections.abc import Mapping, Sequence
from typing import Any

from segviewer.bundle.checks.cases import Tally
from segviewer.bundle.checks.formulas import average

FIGURES = ("giou", "ciou", "n_acc", "t_acc", "paired_correct")
_TIE = 1e-12


class CommandRecount:
    def __init__(
        self, tags: Mapping[str, Sequence[str]], headline: Sequence[int], pair_iou: float
    ) -> None:
        self._pair_of, self._headline, self._pair_iou = tags.get("pair"), set(headline), pair_iou
        self._members: dict[str, list[int]] = {}
        for case, pair in enumerate(self._pair_of or ()):
            self._members.setdefault(pair, []).append(case)

    def figures(
        self, tally: Tally, cases: Sequence[int], rival: Tally | None = None
    ) -> dict[str, tuple[float | None, int]]:
        """Each value, with the number of cases or pairs behind it that `rival` also scored."""
        scored = tally.counts.keys() & (rival or tally).counts.keys()
        ious = tally.scores.get("iou", {})
        covered = [case for case in cases if case in scored]
        rows = [dict(zip(tally.count_names, tally.counts[c], strict=True)) for c in covered]
        shared, union = (sum(r[n] for r in rows for n in ns) for ns in (["tp"], ["tp", "fp", "fn"]))
        outcomes = {
            "giou": [ious[case] for case in covered],
            "n_acc": [row["fp"] == 0 for row in rows if row["tp"] == row["fn"] == 0],
            "t_acc": [bool(row["tp"] or row["fp"]) for row in rows if row["tp"] or row["fn"]],
            "paired_correct": [
                min(ious[case] for case in members) >= self._pair_iou
                for members in self._pairs(cases)
                if scored.issuperset(members)
            ],
        }
        found = {name: (average(map(float, each)), len(each)) for name, each in outcomes.items()}
        return found | {"ciou": (shared / union if union else 1.0 if rows else None, len(rows))}

    def _pairs(self, cases: Sequence[int]) -> list[list[int]]:
        """Those that reach into `cases`, unless they would bring a held-out case with them."""
        allowed = self._headline.union(cases)
        named = {self._pair_of[case] for case in cases} - {""} if self._pair_of else set()
        pairs = (self._members[name] for name in named)
        return [members for members in pairs if len(members) > 1 and allowed.issuperset(members)]


def interventions(before: Tally, after: Tally, cases: Sequence[int]) -> dict[str, Any]:
    paired = [case for case in cases if case in before.counts and case in after.counts]
    touched = [case for case in paired if before.masks[case] != after.masks[case]]
    gains = [after.scores["iou"][case] - before.scores["iou"][case] for case in touched]
    harmful = sum(gain < -_TIE for gain in gains)
    return {
        "cases": len(paired),
        "touched": len(touched),
        "touched_share": len(touched) / len(paired) if paired else None,
        "helpful": sum(gain > _TIE for gain in gains),
        "harmful": harmful,
        "harmful_share": harmful / len(touched) if touched else None,
    }
