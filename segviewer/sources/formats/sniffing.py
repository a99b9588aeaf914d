"""Tells a source's format from a glance at its files."""

import heapq
import os
import re
from pathlib import Path

from segviewer.sources.formats.yolo import is_label_name
from segviewer.sources.text_files import decode_text
from segviewer.support.errors import InputError

FOLDER_FORMATS = ("folder", "davis", "cityscapes", "cityscapes-train", "cityscapes-instances")
COCO_FORMATS = ("coco", "coco-results", "coco-panoptic")
COMMAND_FORMATS = ("commands", "grefcoco", "parquet")
_TOOL_FORMATS = ("labelme", "yolo", "cvat", "label-studio")
FORMATS = (*FOLDER_FORMATS, *COCO_FORMATS, *_TOOL_FORMATS, *COMMAND_FORMATS)

_GLANCE_BYTES = 1 << 19
_FILES_TRIED = 6
_YOLO_LINE = re.compile(r"\s*[0-9]+(\.0*)?([ \t]+[-+0-9.eE]+){4}")


def _glance(path: Path) -> str:
    """Both ends of a file, since the key that tells may follow a long list."""
    try:
        if not path.is_file():
            return ""
        with open(path, "rb") as file:
            head = file.read(_GLANCE_BYTES)
            size = file.seek(0, os.SEEK_END)
            file.seek(max(len(head), (size - _GLANCE_BYTES) // 4 * 4))
            return decode_text(head + file.read()).lstrip()
    except (OSError, InputError):
        return ""


def holds_command_columns(path: Path) -> bool:
    """Parquet names its columns at its end, in plain text, so this needs no pyarrow."""
    try:
        with open(path, "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _GLANCE_BYTES))
            end = file.read()
    except OSError:
        return False
    return b"instance_map" in end or b"commands_json" in end


def file_format(path: Path) -> str | None:
    extension = path.suffix.lower()
    if extension == ".parquet":
        return "parquet"
    if extension not in (".json", ".jsonl", ".xml"):
        return None
    text = _glance(path)
    if extension == ".xml":
        return "cvat" if re.search(r"<annotations[\s>]", text) else None

    def has(*keys: str) -> bool:
        return any(f'"{key}"' in text for key in keys)

    if has("sentences") and has("ann_id"):
        return "grefcoco"
    if has("instance_map", "instance_map_path") and not has("segmentation"):
        return "commands"
    if has("segments_info"):
        return "coco-panoptic"
    if has("segmentation") and has("image_id"):
        return "coco" if has("annotations") else "coco-results"
    if has("shapes") and has("imagePath", "shape_type", "imageData", "points"):
        return "labelme"
    if has("from_name", "brushlabels", "polygonlabels", "was_cancelled"):
        return "label-studio"
    is_coco = has("images") and has("annotations") and has("file_name") and not has("caption")
    return "coco" if is_coco else None


def folder_format(folder: Path, files: list[str]) -> str:
    # One search of all the names is far quicker than a loop, and most folders hold only masks.
    names = "\n".join(files).lower() + "\n"
    if ".json\n" in names:
        for name in heapq.nsmallest(_FILES_TRIED, (f for f in files if f[-5:].lower() == ".json")):
            if (found := file_format(folder / name)) in ("labelme", "label-studio"):
                return found
    if ".txt\n" in names:
        labels = sorted(filter(is_label_name, files))
        texts = [_glance(folder / name) for name in labels[:: len(labels) // _FILES_TRIED + 1]]
        all_empty = not any(texts) and len(labels) * 2 > len(files)
        if all_empty or any(map(_YOLO_LINE.match, texts)):
            return "yolo"
    if names.count(".parquet\n") * 2 > len(files):
        return "parquet"
    return "folder"
