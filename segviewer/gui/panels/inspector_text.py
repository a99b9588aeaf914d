"""The markup that the inspector's panels share."""

from collections.abc import Sequence


def cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def breakable(text: str) -> str:
    """Long ids and URLs have no spaces to wrap at."""
    words = []
    for word in text.split():
        if len(word) > 24:
            word = "\u200b".join(word[start : start + 14] for start in range(0, len(word), 14))
        words.append(word)
    return " ".join(words)


def table_markup(rows: Sequence[Sequence[str]], small: bool = False) -> str:
    def cell(at: int, content: str) -> str:
        text = f"<small>{content}</small>" if small else content
        style = ' align="right" style="white-space: pre; padding-left: 5px"' if at else ""
        return f"<td{style}>{text}</td>"

    body = "".join(f"<tr>{''.join(map(cell, range(len(row)), row))}</tr>" for row in rows)
    return f'<table width="100%" cellspacing="0" cellpadding="1">{body}</table>'
