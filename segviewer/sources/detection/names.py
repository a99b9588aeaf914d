"""What the usual names of folders and files say about their role."""

import re

from segviewer.model.text import natural_key

FIRST_STAGES = ("raw", "test")
# In order of preference, where a corpus has several.
_REFERENCES = (
    "reference", "references", "ref", "refs", "gt", "gts", "groundtruth", "groundtruths", "truth",
    "gtfine", "gtcoarse", "segmentationclass", "segmentationclassaug", "instances", "masks", "mask",
    "labels", "label", "annotations", "annotation", "anns", "ann", "annot", "targets", "target",
    "alpha", "alphas", "pha", "mattes", "matte", "segmentations", "segmentation", "seg",
    "segmentationobject",
)  # fmt: skip
_PHOTOS = (
    "images", "image", "imgs", "img", "im", "jpegimages", "photos", "photo", "leftimg8bit",
    "stills", "frames", "merged", "pictures", "inputs", "input", "originals", "original", "rgb",
)  # fmt: skip
_TRIMAPS = ("trimaps", "trimap")
_PREDICTED = re.compile(r"pred(s|ict\w*)?|results?|outputs?|out|stages|probs?|probabilities")
_QUALIFIER = re.compile(r"[0-9]+|rgb|colou?r|train|val|valid|test|dir|binary|png|data|ids?|input")
_NOT_MASKS = re.compile(
    r"segmentation(object|class).*|imagesets|fg|bg|fgr|bgr|.*visuali[sz]ations?|.*2chformat"
)
_SPLITS = ("val", "valid", "validation", "test", "testing", "train", "training")
_RESOLUTIONS = ("480p", "1080p", "Full-Resolution")

ROLE_WORDS = {
    "images": _PHOTOS,
    "trimaps": _TRIMAPS,
    "reference": _REFERENCES,
    "stage": (
        "prediction",
        "predicted",
        "preds",
        "pred",
        "output",
        "result",
        "cutout",
        *FIRST_STAGES,
    ),
}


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


def is_stage_name(name: str) -> bool:
    return is_first_stage(name) or any(map(_PREDICTED.fullmatch, words(name)))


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
    known = is_first_stage(name)
    return FIRST_STAGES.index(name.lower()) if known else len(FIRST_STAGES), natural_key(name)
