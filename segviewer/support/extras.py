"""Libraries that only an extra installs."""

import importlib.util
import sys

from segviewer.support.errors import InputError

EXTRAS = {"cluster": "distributed", "parquet": "pyarrow"}
"""The module that each brings."""


def require_extra(extra: str, cause: str, way_round: str = "") -> None:
    if importlib.util.find_spec(EXTRAS[extra]) is not None:
        return
    install = f'`pip install ".[{extra}]"` in the segviewer checkout'
    if getattr(sys, "frozen", False):
        remedy = f"This standalone build cannot take the `{extra}` extra. Use Python: {install}."
    else:
        remedy = f"Install the `{extra}` extra: {install}."
    raise InputError(cause, f"{remedy} {way_round}".rstrip())
