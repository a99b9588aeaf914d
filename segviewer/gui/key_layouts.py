"""Reads a key press as the key that actions declare, whatever the keyboard's layout."""

import sys
from collections.abc import Iterator

from PySide6.QtCore import QKeyCombination, Qt
from PySide6.QtGui import QKeyEvent

Key = Qt.Key
Modifier = Qt.KeyboardModifier

_SHIFTED_DIGITS = {Key.Key_Exclam: Key.Key_1, Key.Key_At: Key.Key_2, Key.Key_NumberSign: Key.Key_3}
_PC_ROWS = {2: "1234567890-=", 16: "QWERTYUIOP[]", 30: "ASDFGHJKL;", 44: "ZXCVBNM,./"}
"""A US keyboard's rows, by the scan code of their first key on Windows. Linux adds 8."""
_MAC_KEYS = "ASDFHGZXCV BQWERYT123465=97-80]OU[IP LJ'K;\\,/NM."
"""A US keyboard's keys, in the order of macOS's virtual key codes."""
_FIRST_FUNCTION_KEY = 0x01000000
_ALT_GR = Modifier.ControlModifier | Modifier.AltModifier


def _us_key(event: QKeyEvent) -> Key | None:
    """The key that a US keyboard has in the same place."""
    if sys.platform == "darwin":
        code = event.nativeVirtualKey()
        return Key(ord(_MAC_KEYS[code])) if event.spontaneous() and code < len(_MAC_KEYS) else None
    code = event.nativeScanCode() - (8 if sys.platform == "linux" else 0)
    for first, keys in _PC_ROWS.items():
        if 0 <= code - first < len(keys):
            return Key(ord(keys[code - first]))
    return None


def readings(event: QKeyEvent) -> Iterator[int]:
    """The key combinations that a press may stand for, the most likely first."""
    modifiers = event.modifiers() & ~(Modifier.KeypadModifier | Modifier.GroupSwitchModifier)
    key = Key.Key_Return if event.key() == Key.Key_Enter else Key(event.key())
    in_place = _us_key(event) if key < _FIRST_FUNCTION_KEY else None
    is_symbol = Key.Key_Space < key <= Key.Key_AsciiTilde and not chr(key).isalpha()
    found = [(modifiers, key)]
    if modifiers == Modifier.ShiftModifier and not in_place:
        found.append((modifiers, _SHIFTED_DIGITS.get(key, key)))
    # Digits go by their place: French and Czech keyboards have other signs there. The Swiss
    # type + as Shift+1, so + keeps its meaning, and the fills have second keys.
    is_shifted_plus = key == Key.Key_Plus and modifiers == Modifier.ShiftModifier
    if in_place and chr(in_place) in "0123" and not is_shifted_plus:
        found.insert(0, (modifiers, in_place))
    if is_symbol:
        # Layouts differ in which symbols need Shift or AltGr, which Windows reports as Ctrl+Alt.
        found.append((modifiers & ~Modifier.ShiftModifier, key))
        if modifiers in (_ALT_GR, Modifier.AltModifier):
            found.append((Modifier.NoModifier, key))
    if in_place and key > Key.Key_AsciiTilde:
        found.append((modifiers, in_place))
    return (QKeyCombination(*each).toCombined() for each in found)
