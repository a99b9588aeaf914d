"""Changes `segviewer.toml` when the user asks, keeping their comments and layout."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import msgspec
import tomlkit

from segviewer.model.config import CONFIG_FORMAT, RESERVED_NAMES, Config, SourceSpec, as_spec
from segviewer.model.gate import Gate
from segviewer.sources.config_file import parse_config
from segviewer.sources.gate_limits import CHANGE_KEYS, points_text
from segviewer.sources.text_files import read_text
from segviewer.support.atomic import write_atomic
from segviewer.support.errors import InputError, os_reason


def config_text(config: Config) -> str:
    document = tomlkit.document()
    document["format"] = CONFIG_FORMAT
    _apply(document, Config(), config)
    return tomlkit.dumps(document)


def edit_config(
    path: Path, change: Callable[[Config], Config], *, shares: Collection[str] = ()
) -> None:
    """Rewrites only the keys that `change` alters, and only if the result still reads.

    New gates on the figures in `shares` have their limits written in percentage points.
    """
    text = read_text(path).replace("\r\n", "\n") if path.exists() else config_text(Config())
    before, document = parse_config(text), tomlkit.parse(text)
    after = change(before)
    _apply(document, before, after, shares)
    text = tomlkit.dumps(document)
    parse_config(text)
    try:
        write_atomic(path, text.encode())
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {os_reason(error)}.",
            "Work on a copy of the corpus in a folder that you can write to.",
        ) from error


def _apply(document: Any, before: Config, after: Config, shares: Collection[str] = ()) -> None:
    for key in Config.__struct_fields__:
        old, new = getattr(before, key), getattr(after, key)
        if old == new and (key != "stages" or list(old or ()) == list(new or ())):
            continue
        if key == "protocol":
            _update(document, key, msgspec.to_builtins(old), msgspec.to_builtins(new))
        elif key == "stages" and new is not None:
            entries = {name: _source_value(source) for name, source in new.items()}
            kept = {name: entries[name] for name in old or () if old[name] == new.get(name)}
            _update(document, key, dict.fromkeys(old or ()) | kept, entries)
        elif new == getattr(Config(), key):
            del document[key]
        elif key == "gate":
            document[key] = _gate_tables(document.get(key, ()), old, new, shares)
        else:
            document[key] = _source_value(new) if key in RESERVED_NAMES else _plain(new)


def _update(document: Any, key: str, old: dict[str, Any], new: dict[str, Any]) -> None:
    shared = [name for name in old if name in new]
    if key not in document or (key == "stages" and list(new)[: len(shared)] != shared):
        document[key], old = tomlkit.table(), {}
    for name in old.keys() - new.keys():
        del document[key][name]
    for name, value in new.items():
        if old.get(name) != value:
            document[key][name] = _inline(value)


def _gate_tables(
    tables: Any, old: tuple[Gate, ...], new: tuple[Gate, ...], shares: Collection[str]
) -> Any:
    written = dict(zip(old, tables, strict=True))
    result = tomlkit.aot()
    for gate in new:
        result.append(written.pop(gate) if gate in written else _gate_table(gate, shares))
    return result


def _gate_table(gate: Gate, shares: Collection[str]) -> Any:
    table = _plain(gate)
    for key in table.keys() & CHANGE_KEYS if gate.metric in shares else ():
        table[key] = points_text(table[key])
    if gate.max_declined is not None:
        table["max_declined"] = points_text(gate.max_declined, "%")
    return tomlkit.item(table)


def _source_value(source: str | SourceSpec) -> Any:
    table = _plain(as_spec(source))
    return table["path"] if len(table) == 1 else _inline(table)


def _plain(value: object) -> Any:
    return msgspec.json.decode(msgspec.json.encode(value))


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({name: _inline(entry) for name, entry in value.items()})
    return table
