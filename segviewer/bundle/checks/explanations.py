"""Measures a bundle's attributes and kinds of error again, from masks that were re-scored."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from segviewer.bundle.checks.alike import rows_in
from segviewer.bundle.schema import PER_CASE, Mismatch
from segviewer.bundle.stored import StoredBundle
from segviewer.engine.explaining import Explainer, baseline_of
from segviewer.model.case_table import CaseTable
from segviewer.model.results import Results


def explanation_faults(
    bundle: StoredBundle, rescored: Results, explainer: Explainer, origin: str
) -> Iterator[Mismatch]:
    """Call it only where `rescored` has every case of the bundle, with the recorded counts."""
    recorded, spec = bundle.results, bundle.spec
    rows = rows_in(rescored, recorded)
    if spec.attributes:
        blank = replace(rescored, tags=CaseTable(), lead=spec.lead)
        fresh = explainer.with_attributes(blank, baseline_of(spec.comparisons, spec.stages)).tags
        for name in spec.attributes:
            found = list(fresh[name].take(rows)) if name in fresh else [None] * len(rows)
            for case_id, stated, value in zip(
                recorded.case_ids, recorded.tags[name], found, strict=True
            ):
                if stated != value:
                    yield Mismatch(PER_CASE, f"case {case_id}: by {origin}, its {name} is {value}")
    for pair, counts in recorded.error_kinds.items():
        measured = explainer.kinds(rescored, pair).columns
        differs = [column != measured[name][rows] for name, column in counts.columns.items()]
        for index in np.flatnonzero(np.any(differs, axis=0)).tolist():
            fault = (
                f"by {origin}, its kinds of error from {' to '.join(pair)} are other than recorded"
            )
            yield Mismatch(PER_CASE, f"case {recorded.case_ids[index]}: {fault}")
