"""Tables as Markdown, LaTeX and CSV. Whatever a name holds, it stays text."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence

from segviewer.analysis.tables import Table
from segviewer.model.text import visible

_MARKDOWN_SYNTAX = re.compile(r"([\\`*\[\]|~$!#]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?![\d.]))")
# Some spreadsheets trim white space first, and take full-width signs for the plain ones.
_FORMULA = re.compile(r"[\t\r\n]|[\s\x00-\x1f\u200b\ufeff]*[-=+@\uff0d\uff1d\uff0b\uff20]")
_NUMBER = re.compile(r"[-+][0-9][0-9.,]*")
_MINUS = re.compile(r"(?<![\w-])-(?=[0-9])")
_LATEX = {
    **{special: "\\" + special for special in "&%$#_{}"},
    **{bracket: f"{{{bracket}}}" for bracket in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "`": r"\`{}",
    "\u2212": "$-$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "→": r"$\rightarrow$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
    "Δ": r"$\Delta$",
    "κ": r"$\kappa$",
    **{letter: letter for letter in "ßøØæÆœŒłŁ·²÷…“”"},
}
_PLAIN_ACCENTS = frozenset("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327")
_LAST_LATIN = 0x17F


def markdown_text(value: object) -> str:
    """Whatever it holds, it shows as typed and on one line."""
    plain = visible(" ".join(str(value).split()))
    plain = plain.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", _MARKDOWN_SYNTAX.sub(r"\\\1", plain))


def latex_text(text: str) -> str:
    """It compiles with pdflatex and no package. A character that it cannot set becomes its code."""
    plain = unicodedata.normalize("NFC", visible(" ".join(text.split())))
    escaped = "".join(map(_latex_character, _MINUS.sub("\u2212", plain)))
    return re.sub("-(?=-)", "-{}", escaped)


def _latex_character(character: str) -> str:
    if character in _LATEX:
        return _LATEX[character]
    parts = unicodedata.normalize("NFD", character)
    base, accents = parts[0], parts[1:]
    if base.isascii() and _PLAIN_ACCENTS.issuperset(accents) and ord(character) <= _LAST_LATIN:
        return character
    return f"{{[}}U+{ord(character):04X}{{]}}"


def defused(text: str) -> str:
    """With an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def markdown_lines(table: Table) -> Iterator[str]:
    """The header and the rows. Bad news is bold."""

    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    yield line([markdown_text(name) for name in table.header])
    yield line(["---" if at < table.text_columns else "---:" for at in range(len(table.header))])
    for row in table.rows:
        texts = [(markdown_text(cell.text), cell.tone == "bad") for cell in row]
        yield line([f"**{text}**" if is_bad and text else text for text, is_bad in texts])


def as_markdown(table: Table) -> str:
    return "\n".join(markdown_lines(table)) + "\n"


def latex_lines(
    header: Sequence[str], blocks: Sequence[Sequence[Sequence[str]]], text_columns: int
) -> Iterator[str]:
    """A booktabs `tabular` of cells that are LaTeX already, with a rule before each block."""
    yield rf"\begin{{tabular}}{{{'l' * text_columns}{'r' * (len(header) - text_columns)}}}"
    yield r"\toprule"
    yield " & ".join(header) + r" \\"
    for rows in filter(None, blocks):
        yield r"\midrule"
        yield from (" & ".join(row) + r" \\" for row in rows)
    yield r"\bottomrule"
    yield r"\end{tabular}"


def as_latex(table: Table) -> str:
    rows = [[latex_text(cell.text) for cell in row] for row in table.rows]
    header = [latex_text(name) for name in table.header]
    return "\n".join(latex_lines(header, [rows], table.text_columns)) + "\n"


def as_csv(table: Table) -> str:
    content = io.StringIO()
    rows = [table.header, *([cell.text for cell in row] for row in table.rows)]
    writer = csv.writer(content, lineterminator="\n")
    writer.writerows([[t if _NUMBER.fullmatch(t) else defused(t) for t in row] for row in rows])
    return content.getvalue()
