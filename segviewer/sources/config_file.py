"""Reads and checks `segviewer.toml`."""

import difflib
import math
import re
import tomllib
from pathlib import Path
from typing import Any, get_args, get_type_hints

import msgspec

from segviewer.model.config import (
    CONFIG_FORMAT,
    CONFIG_NAME,
    RESERVED_NAMES,
    ClassSpec,
    Config,
    SourceSpec,
    as_spec,
)
from segviewer.model.gate import Gate
from segviewer.model.protocol import ScoringProtocol
from segviewer.sources.gate_limits import with_plain_limits
from segviewer.sources.text_files import read_text
from segviewer.support.errors import InputError

_SEE_MANUAL = "Correct it; docs/corpus.md lists every key."


def config_path_of(path: Path) -> Path:
    """The configuration file of a corpus that is given by that file or by its folder."""
    remedy = "Give a corpus folder or a segviewer.toml."
    if not path.exists():
        raise InputError(f"{path} does not exist.", remedy)
    if path.is_dir():
        return path / CONFIG_NAME
    if path.suffix.lower() != ".toml":
        raise InputError(f"{path} is not a corpus.", remedy)
    return path


def read_config(path: Path) -> Config:
    text = read_text(path)
    try:
        return parse_config(text)
    except InputError as error:
        raise InputError(f"{path}: {error.cause}", error.remedy) from error


def written_gates(path: Path) -> list[dict[str, Any]]:
    """The `[[gate]]` tables of a valid file, with their limits as the user wrote them."""
    gates: list[dict[str, Any]] = _parse_toml(read_text(path)).get("gate", [])
    return gates


def _parse_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a"))
    except ValueError as error:
        remedy = "Correct it. Write Windows paths with / or in 'single quotes'."
        if any(character in text for character in "\xa0“”‘’"):
            remedy = "Replace its curly quotes and no-break spaces with plain ones."
        raise InputError(f"It is not valid TOML: {error}.", remedy) from error
    except RecursionError as error:
        raise InputError("It is nested too deeply.", _SEE_MANUAL) from error


def parse_config(text: str) -> Config:
    table = _parse_toml(text)
    if isinstance(table.get("format"), int) and table["format"] > CONFIG_FORMAT:
        raise InputError(f"It has format {table['format']}, from a later release.", "Upgrade.")
    _check_all_keys(table)
    if isinstance(table.get("gate"), list):
        table["gate"] = [with_plain_limits(gate) for gate in table["gate"]]
    try:
        config = msgspec.convert(table, Config)
    except msgspec.ValidationError as error:
        cause = f"{str(error).replace('`$.', '`')}."
        raise InputError(cause, _choices(cause) or _SEE_MANUAL) from error
    check_sources(config)
    for number, gate in enumerate(config.gate, 1):
        check_gate_shape(gate, f"Gate {number}")
    return config


def _choices(cause: str) -> str | None:
    """The remedy for a key that takes one of a few words."""
    key = re.search(r"Invalid enum value .*?(\w+)`\.$", cause)
    for schema in (Config, SourceSpec, ScoringProtocol) if key else ():
        hint = get_type_hints(schema).get(key[1] if key else "")
        words = [
            w for each in (hint, *get_args(hint)) for w in get_args(each) if isinstance(w, str)
        ]
        if words:
            return f"Use one of: {', '.join(words)}."
    return None


def _check_all_keys(table: dict[str, Any]) -> None:
    _check_keys(table, Config, "")
    _check_keys(table.get("protocol"), ScoringProtocol, " in [protocol]")
    for name in RESERVED_NAMES:
        _check_keys(table.get(name), SourceSpec, f" in {name}")
    for key, schema in (("stages", SourceSpec), ("classes", ClassSpec)):
        for name, entry in table[key].items() if isinstance(table.get(key), dict) else ():
            _check_keys(entry, schema, f" in {key}.{name}")
    for gate in table["gate"] if isinstance(table.get("gate"), list) else ():
        _check_keys(gate, Gate, " in [[gate]]")


def _check_keys(table: object, schema: type[msgspec.Struct], where: str) -> None:
    known = schema.__struct_fields__
    for key in table if isinstance(table, dict) else ():
        if key in known:
            continue
        if schema is Config and key in ScoringProtocol.__struct_fields__:
            remedy = "Move it under [protocol]."
        elif key in Config.__struct_fields__:
            remedy = "Move it above the first [table]."
        else:
            nearest = difflib.get_close_matches(key.lower(), known, n=1, cutoff=0)[0]
            remedy = f"The nearest known key is `{nearest}`."
        raise InputError(f"Unknown key `{key}`{where}.", remedy)


def check_sources(config: Config) -> None:
    for name in config.stages or ():
        if name in RESERVED_NAMES or not name.strip():
            raise InputError(f"A stage cannot be named {name!r}.", "Give it another name.")
    for name, source in (config.stages or {}).items():
        if as_spec(source).per:
            raise InputError(f"The stage {name!r} has `per`.", "Set it on `reference` instead.")
        for key in as_spec(source).ids:
            _check_id(key, name)
    for key in as_spec(config.reference or "").ids:
        _check_id(key, "reference")
    if config.reference and as_spec(config.reference).resize:
        raise InputError(
            "References are never resized.", "Set `resize = true` on the stages instead."
        )


def _check_id(key: str, source: str) -> None:
    if not re.fullmatch(r"0|-?[1-9][0-9]*", key):
        remedy = "Write them as `ids = { 7 = 0, 8 = 1 }`."
        raise InputError(f"{key!r} in the `ids` of {source} is not an id.", remedy)


def check_gate_shape(gate: Gate, name: str) -> None:
    subjects = [gate.stage, gate.compare, gate.parity]
    given = gate.min, gate.max, gate.min_gain, gate.max_case_drop, gate.max_declined
    limits = [limit for limit in given if limit is not None]
    bounded = gate.min is not None or gate.max is not None
    if sum(subject is not None for subject in subjects) != 1:
        raise InputError(f"{name} must have one subject.", "Give `stage`, `compare` or `parity`.")
    if gate.compares_with_itself:
        raise InputError(
            f"{name} compares the stage {gate.tested_stage!r} with itself, so it checks nothing.",
            "Name two different stages.",
        )
    if gate.compare and (not limits or bounded):
        raise InputError(f"{name} compares two stages.", "Give it `min_gain`, not `min` or `max`.")
    if not gate.compare and (not bounded or gate.min_gain is not None or gate.limits_cases):
        raise InputError(f"{name} has no limit that applies.", "Give it `min` or `max` only.")
    if not all(map(math.isfinite, limits)):
        raise InputError(f"{name} has a limit that is not a number.", "Give it a finite limit.")
    _check_stricter_limits(gate, name)


def _check_stricter_limits(gate: Gate, name: str) -> None:
    if gate.confident and gate.min_gain is None:
        raise InputError(
            f"{name} has `confident`, which applies to `min_gain`.",
            "Give it `compare` and `min_gain`, or remove `confident`.",
        )
    if (gate.max_case_drop or 0) < 0:
        raise InputError(
            f"{name} has a negative `max_case_drop`.", 'Give the size of the loss, such as "5pp".'
        )
    if not 0 <= (gate.max_declined or 0) <= 1:
        raise InputError(
            f"{name} has a `max_declined` that is no share.", 'Write it as "25%" or as 0.25.'
        )
