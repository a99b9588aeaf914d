"""Which scene each case shows, and the row of `cases.csv` that says so."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from segviewer.demo.drawing.scene import Instance, SyntheticScene
from segviewer.demo.scenery.compose import compose
from segviewer.demo.scenery.palettes import PALETTES

_AUTHOR = "segviewer demo (procedural)"
# Its length shares no factor with the number of targets, so each target meets every light.
_LIGHTING_CYCLE = (
    "daylight",
    "golden",
    "daylight",
    "golden",
    "daylight",
    "dusk",
    "golden",
    "daylight",
    "dusk",
)


@dataclass(frozen=True)
class CasePlan:
    """Depends on the case's number and the seed, never on how many cases there are."""

    number: int
    target: str
    lighting: str
    palette_index: int
    seed: int

    @property
    def case_id(self) -> str:
        return f"{self.number:03d}-{self.target}"

    def scene(self) -> tuple[SyntheticScene, Instance]:
        rng = np.random.default_rng([self.seed, self.number])
        return compose(self.target, PALETTES[self.palette_index], self.lighting, rng)

    def row(self) -> dict[str, str]:
        subject = self.target.replace("-", " ").capitalize()
        return {
            "case_id": self.case_id,
            "target": self.target,
            "track": "surface" if self.target.endswith("wall") else "object",
            "lighting": self.lighting,
            "split": "dev" if self.number % 3 else "val",
            **credit_tags(subject, self.number, self.seed),
        }


def credit_tags(subject: str, number: int, seed: int) -> dict[str, str]:
    return {
        "photo_author": _AUTHOR,
        "photo_title": f"{subject} (scene {number}, seed {seed})",
        "photo_source_url": f"segviewer:demo/{number}",
        "photo_license": "CC0 1.0",
        "photo_license_url": "https://creativecommons.org/publicdomain/zero/1.0/",
        "reference_attribution": f"Computed from the drawn geometry by {_AUTHOR}",
    }


def plan_cases(targets: Sequence[str], cases: int, seed: int) -> list[CasePlan]:
    plans = []
    for index in range(cases):
        lap, place = divmod(index, len(targets))
        lighting = _LIGHTING_CYCLE[index % len(_LIGHTING_CYCLE)]
        palette_index = (seed + place + 3 * lap) % len(PALETTES)
        plans.append(CasePlan(index + 1, targets[place], lighting, palette_index, seed))
    return plans


def cases_csv(plans: Sequence[CasePlan]) -> bytes:
    return table_csv([plan.row() for plan in plans])


def table_csv(rows: Sequence[dict[str, str]]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()
