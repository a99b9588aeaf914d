"""Finds the parts of a command in a record, whatever its keys or columns are called."""

from collections.abc import Collection, Mapping
from typing import Any

from segviewer.model.case import CREDIT_TAGS
from segviewer.model.results import unknown_name

Record = Mapping[str, Any]

USUAL_NAMES: dict[str, tuple[str, ...]] = {
    "image": ("image", "image_path", "file_name"),
    "instance_map": ("instance_map", "instance_map_path"),
    "commands": ("commands", "commands_json"),
    "image_id": ("image_id",),
    "command_id": ("command_id",),
    "case_id": ("case_id",),
    "text": ("text", "command", "instruction", "prompt", "expression"),
    "targets": ("targets", "target_ids", "target_instance_ids"),
    "family": ("family",),
    "pair": ("pair", "pair_id"),
    "render_style": ("render_style", "style"),
    "split": ("split",),
    "tags": ("tags",),
    **{tag: (tag,) for tag in CREDIT_TAGS},
}
_LARGEST_ID = 2**32 - 1


class BadRecord(Exception):
    """Its text completes "was skipped: "."""


class Fields:
    def __init__(self, chosen: Mapping[str, str]) -> None:
        for part in chosen:
            if part not in USUAL_NAMES:
                raise unknown_name("field of a command", part, list(USUAL_NAMES))
        self.chosen = chosen
        # A key that the user gave to one part no longer stands for another.
        self._names = {
            part: (chosen[part],)
            if part in chosen
            else tuple(name for name in usual if name not in chosen.values())
            for part, usual in USUAL_NAMES.items()
        }

    def names_of(self, part: str) -> tuple[str, ...]:
        return self._names[part]

    def name_in(self, keys: Collection[str], part: str) -> str | None:
        return next((name for name in self._names[part] if name in keys), None)

    def value(self, record: Record, part: str) -> Any:
        for name in self._names[part]:
            if (value := record.get(name)) is not None:
                return value
        return None

    def text(self, record: Record, part: str) -> str:
        value = self.value(record, part)
        return "" if value is None else plain_text(value, part)

    def own_id(self, record: Record, part: str) -> str:
        """A bare `id` names whatever its record is: a picture, a command on one, or a case."""
        return self.text(record, part) or plain_text(record.get("id"), "id")

    def lacking(self, record: Record, part: str) -> BadRecord:
        held = ", ".join(str(key)[:40] for key in list(record)[:12]) or "none"
        return BadRecord(f"it has no `{self.chosen.get(part, part)}` (its keys are: {held})")

    def targets(self, record: Record) -> tuple[int, ...]:
        """A missing list is a fault: only an empty one says that there is no target."""
        listed = self.value(record, "targets")
        if listed is None:
            raise self.lacking(record, "targets")
        ids = [_instance_id(each) for each in (listed if isinstance(listed, list) else [listed])]
        return tuple(sorted(set(ids)))

    def further_tags(self, record: Record) -> dict[str, str]:
        tags = self.value(record, "tags")
        if not isinstance(tags, dict):
            return {}
        named = {str(name).strip().lower(): value for name, value in tags.items()}
        return {name: plain_text(value, "tags") for name, value in named.items() if name}


def plain_text(value: Any, part: str) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool):
        return str(value).lower()
    if value is None or value != value:
        return ""
    if not isinstance(value, str | int | float):
        raise BadRecord(f"its `{part}` is neither text nor a number")
    return str(value).strip()


def _instance_id(value: Any) -> int:
    text = plain_text(value, "targets")
    if not (text.isascii() and text.isdecimal() and len(text) <= 10 and int(text) <= _LARGEST_ID):
        raise BadRecord(f"{text[:40]!r} is no instance id; an empty target is an empty list")
    return int(text)
