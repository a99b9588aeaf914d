"""Everything that can change a number."""

from typing import Annotated, Any, Literal

import msgspec

from segviewer.model.tolerance import Tolerance, parse_tolerance
from segviewer.pixels.hashes import sha256

TaskName = Literal["mask", "labels", "matte", "commands", "instances"]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
LabelId = Annotated[int, msgspec.Meta(ge=0, lt=2**32)]


class ScoringProtocol(msgspec.Struct, frozen=True, omit_defaults=True):
    """The `[protocol]` table of `segviewer.toml`. Registrations and bundles record its digest."""

    tolerance: Tolerance = 2
    ignore: LabelId | None = None
    metrics: tuple[str, ...] = ()
    missing: Literal["report", "empty"] = "report"
    only_predicted: bool = False
    held_out: dict[str, str] = {}
    omit_classes: tuple[LabelId, ...] = ()
    band_width: Annotated[int, msgspec.Meta(ge=0, le=1000)] = 10
    edge_mean_error: Share = 0.01
    edge_max_error: Share = 0.9
    held_out_families: dict[str, str] = {}
    pair_iou: Share = 0.5
    """The IoU that every command of a correct pair reaches."""
    unmatched: Literal["guard", "ignore"] = "guard"
    """Whether more unmatched COCO results keep a gain on single annotations from passing."""
    group: str | None = None
    """The tag that marks dependent cases. None leaves it to the format, and "" says none."""
    exclude: dict[str, str] = {}
    """The cases that enter no headline figure, each with its reason."""

    def __post_init__(self) -> None:
        msgspec.structs.force_setattr(self, "tolerance", parse_tolerance(self.tolerance))

    def digest(self, task: str) -> str:
        """Defaults are left out, so that a setting added later changes no recorded digest."""
        defaults = ScoringProtocol().spelled_out()
        chosen = {key: value for key, value in self.spelled_out().items() if value != defaults[key]}
        return sha256(msgspec.json.encode([task, chosen], order="sorted"))

    def spelled_out(self) -> dict[str, Any]:
        """Every setting, defaults included, as JSON values."""
        spelled_out: dict[str, Any] = msgspec.json.decode(
            msgspec.json.encode(msgspec.structs.asdict(self))
        )
        return spelled_out
