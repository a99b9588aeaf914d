"""The `datasets` library stores a class as a number, and its name in the Parquet schema."""

from collections.abc import Collection, Mapping
from typing import Any

from segviewer.sources.json_files import parse_json_text
from segviewer.support.errors import InputError


def schema_features(metadata: Mapping[bytes, bytes] | None) -> Any:
    """The description of the columns, or None if it is absent or has no class labels."""
    text = (metadata or {}).get(b"huggingface", b"")
    if b"ClassLabel" not in text:
        return None
    try:
        return parse_json_text(text)["info"]["features"]
    except (InputError, KeyError, TypeError):
        return None


def with_class_names(value: Any, feature: Any, kept: Collection[str]) -> Any:
    """`value` with a name for each class label, except under the keys in `kept`."""
    if isinstance(feature, list) and feature:
        return with_class_names(value, feature[0], kept)
    if not isinstance(feature, dict):
        return value
    if "feature" in feature and "_type" in feature:
        return with_class_names(value, feature["feature"], kept)
    if isinstance(value, list):
        return [with_class_names(each, feature, kept) for each in value]
    if isinstance(value, dict):
        return {
            key: each if key in kept else with_class_names(each, feature.get(key), kept)
            for key, each in value.items()
        }
    names = feature.get("names")
    if (
        feature.get("_type") != "ClassLabel"
        or not isinstance(names, list)
        or type(value) is not int
    ):
        return value
    if value < 0:
        return None  # -1 stands for no label.
    return names[value] if value < len(names) else value
