"""The version of the summaries' wording: `README.md`, `report.html` and the visuals' manifest.

A verifier can write the summaries again only in its own layout. Golden files hold that layout, so
that it cannot change unnoticed; `docs/bundles.md` says how to update them.
"""

import re
from collections.abc import Iterator

from segviewer.bundle.documents import Json
from segviewer.bundle.schema import README, REPORT

LAYOUT = "2"
"""Raise it at the first change of wording after a release, and add the released one to the
`older_layouts` of the formats that it was written with."""

_VERDICT = "(PASS|FAIL|INCOMPLETE)"


def verdict_faults(name: str, text: str, aggregate: Json) -> Iterator[str]:
    """Finds the gate verdicts in a summary of release 0.1.0, and says where they are wrong."""
    overall, gates = aggregate["gate_verdict"], [gate["verdict"] for gate in aggregate["gates"]]
    if name == README:
        section = text.partition("\n## Gates\n")[2].partition("\n## ")[0]
        stated = re.findall(rf"^(?:\| )?{_VERDICT}(?::| \|)", section, re.MULTILINE)
        expected = [overall, *gates]
    else:
        assert name == REPORT
        badges = re.findall(r'<span class="verdict[^>]*>([^<]*)', text)
        section = text.partition('<section id="gates">')[2].partition("</section>")[0]
        stated = badges + re.findall(rf'(?:class="lead">|<tr><td[^>]*>){_VERDICT}[:<]', section)
        expected = [overall if gates else "NO GATES", overall, *gates]
    if stated != expected:
        found = ", ".join(stated) or "none"
        yield f"its gate verdicts are {found}, but the JSON files give {', '.join(expected)}"
