"""Puts a block between two HTML comments in a Markdown page, and touches no other word."""

import re
from dataclasses import dataclass
from pathlib import Path

from segviewer.support.errors import InputError

START = "<!-- segviewer:scoreboard:start -->"
END = "<!-- segviewer:scoreboard:end -->"
_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})(.*)")


@dataclass(frozen=True)
class Page:
    """A Markdown page, cut at the scoreboard's two markers."""

    before: str
    block: str
    after: str

    def with_block(self, block: str) -> bytes:
        return f"{self.before}{START}\n{block}{END}\n{self.after}".encode()


def parse_page(data: bytes, path: Path) -> Page:
    """Line ends become LF. A page with no markers gets its block at the end."""
    try:
        text = data.decode().replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from error
    byte_order_mark = "\ufeff" if text.startswith("\ufeff") else ""
    text = text.removeprefix(byte_order_mark)
    lines = text.split("\n")
    markers, has_open_fence = _markers(lines)
    if not markers:
        if has_open_fence:
            raise InputError(f"{path} ends inside a code fence.", "Close the fence.")
        return Page(before=byte_order_mark + _ending_in_blank_line(text), block="", after="")
    if [lines[index].strip() for index in markers] != [START, END]:
        numbers = ", ".join(str(index + 1) for index in markers)
        raise InputError(
            f"The scoreboard's markers in {path} are not one pair (see line {numbers}).",
            f"Keep one line {START} and, after it, one line {END}.",
        )
    start, end = markers
    return Page(
        before=byte_order_mark + "".join(f"{line}\n" for line in lines[:start]),
        block="".join(f"{line}\n" for line in lines[start + 1 : end]),
        after="\n".join(lines[end + 1 :]),
    )


def _ending_in_blank_line(text: str) -> str:
    if not text or text.endswith("\n\n"):
        return text
    return text.removesuffix("\n") + "\n\n"


def _markers(lines: list[str]) -> tuple[list[int], bool]:
    """A marker that is quoted as code, as in a page about them, is prose."""
    found, fence = [], ""
    for index, line in enumerate(lines):
        fenced = _FENCE.fullmatch(line)
        if fence:
            is_closed = fenced and fenced[1].startswith(fence) and not fenced[2].strip()
            fence = "" if is_closed else fence
        elif fenced:
            fence = fenced[1]
        elif line.strip() in (START, END) and not line.startswith(("    ", "\t")):
            found.append(index)
    return found, bool(fence)
