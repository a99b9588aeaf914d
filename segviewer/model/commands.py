"""The tags and figures of a corpus whose cases are commands."""

from dataclasses import dataclass

import msgspec

COMMANDS_TASK = "commands"

COMMAND_TAG = "command"
FAMILY_TAG = "family"
PAIR_TAG = "pair"
RENDER_STYLE_TAG = "render_style"
IMAGE_TAG = "image_id"


@dataclass(frozen=True)
class Figure:
    """A share over many commands. Unlike a metric, it has no value for one case."""

    id: str
    label: str
    definition: str


COMMAND_FIGURES = (
    Figure("giou", "gIoU", "Mean IoU; an empty target scores 1 if predicted empty, else 0"),
    Figure("ciou", "cIoU", "Intersections summed over the commands, over their summed unions"),
    Figure("n_acc", "N-acc", "Share of the empty targets that are predicted empty (an empty mask)"),
    Figure("t_acc", "T-acc", "Share of the other targets whose predicted mask is not empty"),
    Figure(
        "paired_correct",
        "Paired correct",
        "Share of the pairs in which every member's IoU is at least the protocol's pair_iou",
    ),
)
COMMAND_FIGURE_IDS = tuple(figure.id for figure in COMMAND_FIGURES)


class Interventions(msgspec.Struct, frozen=True):
    """What a later stage did to the cases scored in both. Help and harm are by IoU."""

    from_stage: str
    to_stage: str
    cases: int
    touched: int
    touched_share: float | None
    helpful: int
    harmful: int
    harmful_share: float | None
    """Of the touched cases."""
