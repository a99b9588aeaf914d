"""The videos that a CVAT export describes, and the names of their frames."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element

from segviewer.sources.drawing import Size, picture_key
from segviewer.support.errors import InputError

MAX_FRAMES = 1_000_000


@dataclass(frozen=True)
class Video:
    """One task or job."""

    id: str
    name: str
    subset: str
    size: Size | None
    frames: range
    """By the numbers that its tracks use. It is empty if the export does not state them."""
    folder: str = ""
    """Keeps its frames apart from those of other videos with the same numbers."""

    def key(self, frame: int) -> str:
        name = f"frame_{frame:06d}"
        return f"{self.folder}/{name}" if self.folder else name


def whole_number(text: str | None) -> int | None:
    try:
        return int(float(text or ""))
    except (ValueError, OverflowError):
        return None


def valid_size(width: str | None, height: str | None) -> Size | None:
    size = whole_number(width) or 0, whole_number(height) or 0
    return size if 0 < min(size) <= max(size) < 2**31 else None


def read_videos(root: Element, used: Mapping[str, Collection[int]]) -> dict[str, Video]:
    """The videos by task id. `used` holds the frames on which each task id has a shape."""
    tasks = root.findall("meta/project/tasks/task")
    if len(tasks) > 1:
        videos = _renumbered([_video(task, task) for task in tasks], used)
    else:
        meta = root.find("meta")
        meta = Element("meta") if meta is None else meta
        described = [*tasks, *meta.findall("task"), *meta.findall("job"), meta]
        videos = [_video(described[0], meta)]
    if sum(len(video.frames[: MAX_FRAMES + 1]) for video in videos) > MAX_FRAMES:
        raise InputError(
            f"Its videos are over the limit of {MAX_FRAMES:,} frames.",
            "Export each task or job on its own.",
        )
    return {video.id: video for video in _in_folders(videos, used)}


def _video(task: Element, holds_size: Element) -> Video:
    start, stop = (whole_number(task.findtext(end)) for end in ("start_frame", "stop_frame"))
    step = re.search(r"step\s*=\s*([1-9][0-9]{0,8})", task.findtext("frame_filter") or "")
    count = whole_number(task.findtext("size"))
    frames = range(0)
    if start is not None and stop is not None:
        frames = range(start, stop + 1, int(step[1]) if step else 1)[: count or None]
    elif count and start is None and stop is None:
        frames = range(count)
    sides = (holds_size.findtext(f".//original_size/{side}") for side in ("width", "height"))
    task_id = (task.findtext("id") or "").strip()
    return Video(
        id=task_id,
        name=(task.findtext("name") or "").strip() or f"task {task_id}",
        subset=picture_key((task.findtext("subset") or "").strip()) or "default",
        size=valid_size(*sides),
        frames=frames,
    )


def _renumbered(videos: list[Video], used: Mapping[str, Collection[int]]) -> list[Video]:
    """A project counts frames on through the tasks of a subset, unless its shapes say otherwise."""
    offsets, moved = Counter[str](), []
    for video in videos:
        own, offset = video.frames, offsets[video.subset]
        moved.append(replace(video, frames=range(own.start + offset, own.stop + offset, own.step)))
        offsets[video.subset] += own.start + own.step * len(own[: MAX_FRAMES + 1])

    def misfits(candidates: list[Video]) -> int:
        return sum(n not in video.frames for video in candidates for n in used.get(video.id, ()))

    return min(moved, videos, key=misfits)


def _in_folders(videos: list[Video], used: Mapping[str, Collection[int]]) -> list[Video]:
    """By subset, as CVAT saves the frames; by task where that does not keep them apart."""
    if len(videos) == 1:
        return videos
    claims = Counter(
        (video.subset, frame)
        for video in videos
        for frame in {*video.frames, *used.get(video.id, ())}
    )
    if any(count > 1 for count in claims.values()):
        return [replace(video, folder=picture_key(f"task_{video.id}")) for video in videos]
    if len({video.subset for video in videos}) > 1:
        return [replace(video, folder=video.subset) for video in videos]
    return videos
