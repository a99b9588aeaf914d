"""What the usual names of folders and files say about their role.

These lists are closed. Any other name is judged by its content, or named by the user.
"""

import re
from collections.abc import Sequence

from segviewer.model.config import PHOTOS, REFERENCE, RESERVED_NAMES, TRIMAPS
from segviewer.model.text import natural_key

STAGE = "stage"
FIRST_STAGES = ("raw", "test")
MATTE_WORDS = frozenset(("alpha", "alphas", "pha", "matte", "mattes"))
# In order of preference, where a corpus has several.
_TRUTHS = (
    "reference", "references", "ref", "refs", "gt", "gts", "groundtruth", "groundtruths", "truth",
    "gtfine", "gtcoarse", "segmentationclass", "segmentationclassaug",
)  # fmt: skip
_REFERENCES = (
    *_TRUTHS, "instances", "masks", "mask",
    "labels", "label", "annotations", "annotation", "anns", "ann", "annot", "targets", "target",
    "alpha", "alphas", "pha", "mattes", "matte", "segmentations", "segmentation", "seg",
    "segmentationobject",
)  # fmt: skip
_PHOTOS = (
    "images", "image", "imgs", "img", "im", "jpegimages", "photos", "photo", "leftimg8bit",
    "stills", "frames", "merged", "pictures", "inputs", "input", "originals", "original", "rgb",
)  # fmt: skip
_PHOTOS_OR_MASKS = ("merged", "inputs", "input", "originals", "original")
_TRIMAPS = ("trimaps", "trimap")
_STAGES = ("prediction", "predicted", "preds", "pred", "output", "result", "cutout", *FIRST_STAGES)
_PREDICTED = re.compile(r"pred(s|ict\w*)?|results?|outputs?|out|stages|probs?|probabilities")
_QUALIFIER = re.compile(r"[0-9]+|rgb|colou?r|train|val|valid|test|dir|binary|png|data|ids?|input")
_NOT_MASKS = re.compile(
    r"segmentation(object|class).*|imagesets|fg|bg|fgr|bgr|.*visuali[sz]ations?|.*2chformat"
)
_SPLITS = ("val", "valid", "validation", "test", "testing", "train", "training")
_RESOLUTIONS = ("480p", "1080p", "Full-Resolution")

ROLE_WORDS = {PHOTOS: _PHOTOS, TRIMAPS: _TRIMAPS, REFERENCE: _REFERENCES, STAGE: _STAGES}


def words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|[0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def rank(name: str, role: str) -> tuple[int, int] | None:
    """How usual `name` is for the role, lowest first; None if it does not suggest the role."""
    usual, parts = ROLE_WORDS[role], words(name)
    if (whole := "".join(parts)) in usual:
        return usual.index(whole), 0
    core = [part for part in parts if not _QUALIFIER.fullmatch(part)]
    core = ["".join(core)] if "".join(core) in usual else core
    if core and all(part in usual for part in core):
        return min(map(usual.index, core)), 1 + split_rank(name)
    return None


def is_first_stage(name: str) -> bool:
    return name.lower() in FIRST_STAGES


def says_predicted(name: str) -> bool:
    return any(map(_PREDICTED.fullmatch, words(name)))


def is_stage_name(name: str) -> bool:
    return is_first_stage(name) or says_predicted(name)


def is_truth(name: str) -> bool:
    """Whether it can only name a reference, where `masks` may as well name a model's output."""
    found = rank(name, REFERENCE)
    return found is not None and found[0] < len(_TRUTHS)


def hints_at_reference(name: str) -> bool:
    """Whether a usual word is part of it, as in `testannot`. That is enough only for a guess."""
    return any(word in name.lower() for word in _REFERENCES if len(word) > 3)


def may_name_masks(name: str) -> bool:
    """Whether a usual name for photos is also given to masks."""
    return any(word in _PHOTOS_OR_MASKS for word in words(name))


def suggests_a_role(name: str) -> bool:
    return is_stage_name(name) or any(rank(name, role) for role in RESERVED_NAMES)


def holds_no_stage(name: str) -> bool:
    """Folders that data sets ship beside their references."""
    return bool(_NOT_MASKS.fullmatch("".join(words(name))))


def is_split(name: str) -> bool:
    return split_rank(name) < len(_SPLITS)


def split_rank(name: str) -> int:
    return min((_SPLITS.index(w) for w in words(name) if w in _SPLITS), default=len(_SPLITS))


def resolution_in(folders: list[str]) -> str | None:
    return next((each for each in _RESOLUTIONS if each in folders), None)


def stage_order(name: str) -> tuple[int, str]:
    """Sorts `raw`, then `test`, then the rest by name."""
    position = FIRST_STAGES.index(name.lower()) if is_first_stage(name) else len(FIRST_STAGES)
    return position, natural_key(name)


def distinct_names(paths: Sequence[str]) -> list[str]:
    """A short name for each stage's path: `a` and `b` for `runs/a/masks` and `runs/b/masks`."""
    short = [_own_part(index, paths) for index in range(len(paths))]
    found: list[str] = []
    for path, name in zip(paths, short, strict=True):
        if short.count(name) > 1:
            name = "-".join(_telling_parts(path)[-2:])
        while name in found or name in RESERVED_NAMES:
            name += "-2"
        found.append(name.replace("=", "-"))
    return found


def _own_part(index: int, paths: Sequence[str]) -> str:
    """The last part of a path that sets it apart from those that end alike."""
    parts = _telling_parts(paths[index])
    others = map(_telling_parts, (*paths[:index], *paths[index + 1 :]))
    shared = {part for other in others if other[-1] == parts[-1] for part in other}
    return next((part for part in reversed(parts) if part not in shared), parts[-1])


def _telling_parts(path: str) -> list[str]:
    parts = [part for part in path.split("/") if part not in ("", ".", "..")]
    telling = [part for part in parts if not rank(part, REFERENCE) and part not in _RESOLUTIONS]
    return telling or parts or [STAGE]
