"""Works out `aggregate.json` again, in plain Python, sharing none of the engine's aggregation."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from segviewer.bundle.checks import formulas
from segviewer.bundle.checks.cases import CaseChecker, Subject, Tally
from segviewer.bundle.checks.commands import FIGURES, CommandRecount, interventions
from segviewer.bundle.checks.formulas import HIGHER_IS_BETTER, average
from segviewer.bundle.schema import Specification
from segviewer.model.gate import Gate
from segviewer.model.text import natural_key

Json = dict[str, Any]
_TIE = 1e-12


def _summed(rows: Sequence[Mapping[str, Any]]) -> Json:
    return {name: _joined(name, [row[name] for row in rows]) for name in rows[0]}


def _joined(name: str, values: Sequence[Any]) -> Any:
    if name.startswith("max_"):
        return max(values)
    return sum(values) if isinstance(values[0], int) else (average(values) or 0.0) * len(values)


def _gain(metric: str, before: float | None, after: float | None) -> float | None:
    if before is None or after is None:
        return None
    return after - before if metric.removeprefix("pooled_") in HIGHER_IS_BETTER else before - after


def _verdict(verdicts: Sequence[str]) -> str:
    if "FAIL" in verdicts:
        return "FAIL"
    return "PASS" if verdicts and "INCOMPLETE" not in verdicts else "INCOMPLETE"


class Recount:
    def __init__(
        self, spec: Specification, checked: CaseChecker, tags: Mapping[str, Sequence[str]]
    ) -> None:
        self._spec, self._tallies, self._photos, self._tags = (
            spec,
            checked.tallies,
            checked.photos,
            tags,
        )
        self._held_out = {
            "split": spec.protocol["held_out"],
            "family": spec.protocol.get("held_out_families", {}),
        }
        apart = {case for tag in self._held_out for case in self._held_out_by(tag)}
        self._headline = [case for case in range(len(self._photos)) if case not in apart]
        self._commands = None
        if spec.task == "commands":
            self._commands = CommandRecount(tags, self._headline, spec.protocol["pair_iou"])

    def _held_out_by(self, tag: str) -> list[int]:
        reasons = self._held_out.get(tag, {})
        return [case for case, value in enumerate(self._tags.get(tag, ())) if value in reasons]

    def aggregate(self) -> Json:
        spec, cases = self._spec, self._headline
        gates = [self._gate(gate) for gate in spec.gates]
        repairs = [
            {"from_stage": first, "to_stage": second}
            | interventions(self._tallies[first], self._tallies[second], cases)
            for first, second in (spec.comparisons if self._commands else ())
        ]
        return {
            "stages": [self._means(stage, cases) for stage in spec.stages],
            "comparisons": [self._comparison(*pair, cases, True) for pair in spec.comparisons],
            "slices": [each for tag in spec.slice_tags for each in self._slices(tag)],
            "classes": [
                {"stage": stage, "class_id": label, "name": self._class_name(label), **figures}
                for stage in spec.stages
                for label, figures in self._classes(self._tallies[stage], cases).items()
            ],
            "gates": gates,
            "gate_verdict": _verdict([gate["verdict"] for gate in gates]),
            "subset": spec.subset and spec.subset.filter,
            **({"interventions": repairs} if repairs else {}),
        }

    def _class_name(self, label: int) -> str:
        named = self._spec.classes.get(str(label))
        return named.name if named else f"class {label}"

    def _figure(self, tally: Tally, metric: str, cases: Sequence[int]) -> float | None:
        if not metric.startswith("pooled_"):
            return average(map(tally.scores.get(metric, {}).get, cases))
        return self._pooled(tally, [metric.removeprefix("pooled_")], cases)[metric]

    def _pooled(self, tally: Tally, metrics: Sequence[str], cases: Sequence[int]) -> Json:
        rows = [tally.counts[case] for case in cases if case in tally.counts]
        if not rows:
            return {f"pooled_{metric}": None for metric in metrics}
        counts = {
            n: _joined(n, [row[at] for row in rows]) for at, n in enumerate(tally.count_names)
        }
        classes = {label: _summed(each) for label, each in self._class_rows(tally, cases).items()}
        protocol = self._spec.protocol
        return {f"pooled_{m}": formulas.score(m, counts, classes, protocol) for m in metrics}

    def _means(self, stage: str, cases: Sequence[int]) -> Json:
        tally, metrics = self._tallies[stage], self._spec.metrics
        figures = self._commands.figures(tally, cases) if self._commands else {}
        return {
            "stage": stage,
            "cases": sum(case in tally.counts for case in cases),
            "cases_total": len(cases),
            "coverage": {m.id: len(tally.scores.get(m.id, {}).keys() & cases) for m in metrics}
            | {name: covered for name, (_, covered) in figures.items()},
            **{name: value for name, (value, _) in figures.items()},
            **{metric.id: self._figure(tally, metric.id, cases) for metric in metrics},
            **self._pooled(tally, [metric.id for metric in metrics if metric.pools], cases),
        }

    @staticmethod
    def _class_rows(tally: Tally, cases: Sequence[int]) -> dict[int, list[Json]]:
        rows: dict[int, list[Json]] = {}
        for case in cases if tally.classes else ():
            for label, counts in tally.classes.get(case, {}).items():
                rows.setdefault(label, []).append(counts)
        return dict(sorted(rows.items()))

    def _classes(self, tally: Tally, cases: Sequence[int]) -> dict[int, Json]:
        found = {}
        for label, rows in self._class_rows(tally, cases).items():
            found[label] = {"cases": len(rows), "iou": formulas.score("iou", _summed(rows), {}, {})}
            if "outline_ref" in rows[0]:
                scores = (formulas.score("boundary_f1", row, {}, {}) for row in rows)
                found[label]["boundary_f1"] = average(scores)
        return found

    def _comparison(self, first: str, second: str, cases: Sequence[int], intervals: bool) -> Json:
        before, after = self._tallies[first], self._tallies[second]
        paired = [case for case in cases if case in before.counts and case in after.counts]
        changes, deltas = [], []
        for metric in (each.id for each in self._spec.metrics):
            old, new = before.scores.get(metric, {}), after.scores.get(metric, {})
            deltas.append({c: new[c] - old[c] for c in paired if c in old and c in new})
            sign, delta = 1 if metric in HIGHER_IS_BETTER else -1, average(deltas[-1].values())
            gains = [each * sign for each in deltas[-1].values()]
            changes.append(
                {
                    "metric": metric,
                    "cases": len(gains),
                    "before": average(map(old.get, deltas[-1])),
                    "after": average(map(new.get, deltas[-1])),
                    "delta": delta,
                    "improved": sum(gain > _TIE for gain in gains),
                    "declined": sum(gain < -_TIE for gain in gains),
                    "tied": sum(abs(gain) <= _TIE for gain in gains),
                    "worse": (delta or 0) * sign < -_TIE,
                    "ci_low": None,
                    "ci_high": None,
                }
            )
        for change, bounds in zip(
            changes, self._intervals(paired, deltas) if intervals else (), strict=False
        ):
            change["ci_low"], change["ci_high"] = bounds
        return {
            "from_stage": first,
            "to_stage": second,
            "cases": len(paired),
            "cases_total": len(cases),
            "changed": sum(before.masks[case] != after.masks[case] for case in paired),
            "changes": changes,
        }

    def _intervals(
        self, paired: Sequence[int], deltas: Sequence[Mapping[int, float]]
    ) -> Iterator[tuple[float | None, float | None]]:
        used = {self._photos[case] for case in paired}
        rows = {
            photo: at
            for at, photo in enumerate(p for p in dict.fromkeys(self._photos) if p in used)
        }
        table = np.zeros((2, len(deltas), len(rows)))
        for column, values in enumerate(deltas):
            at = [rows[self._photos[case]] for case in values]
            np.add.at(table[0, column], at, list(values.values()))
            np.add.at(table[1, column], at, 1)
        generator, totals = np.random.PCG64(self._spec.bootstrap["seed"]), []
        for _ in range(self._spec.bootstrap["resamples"] if len(rows) > 1 else 0):
            raw: Any = generator.random_raw(len(rows))
            drawn = ((raw >> 32) * len(rows) >> 32).astype(np.int64)
            totals.append((table @ np.bincount(drawn, minlength=len(rows)).astype(float)).tolist())
        for column in range(len(deltas)):
            means = sorted(sums[column] / n[column] for sums, n in totals if n[column])
            tail = int(len(means) * 0.025 + 1e-9)
            enough = np.count_nonzero(table[1, column]) > 1
            yield (means[tail], means[len(means) - 1 - tail]) if enough else (None, None)

    def _groups(self, tag: str, cases: Sequence[int]) -> list[tuple[str, list[int]]]:
        values = self._tags[tag if tag in self._tags else tag.lower()]
        groups: dict[str, list[int]] = {}
        for case in cases:
            groups.setdefault(values[case], []).append(case)
        return sorted(groups.items(), key=lambda group: natural_key(group[0]))

    def _slices(self, tag: str) -> Iterator[Json]:
        within = sorted({*self._headline, *self._held_out_by(tag)})
        for value, cases in self._groups(tag, within):
            yield {
                "tag": tag,
                "value": value,
                "held_out": self._held_out.get(tag, {}).get(value),
                "stages": [self._means(stage, cases) for stage in self._spec.stages],
                "comparisons": [self._comparison(*p, cases, False) for p in self._spec.comparisons],
            }

    def _gate(self, gate: Gate) -> Json:
        subjects: Sequence[Subject] = [gate.parity] if gate.parity else gate.stages
        checks = []
        if set(gate.stages) <= set(self._spec.stages):
            tallies = [self._tallies.get(subject, Tally()) for subject in subjects]
            for name, value, covered, cases in self._gate_values(gate, tallies):
                lowest = gate.min_gain if gate.compare else gate.min
                if value is None or covered < cases or self._spec.subset:
                    verdict = "INCOMPLETE"
                else:
                    high_enough = lowest is None or value >= lowest - _TIE
                    low_enough = gate.max is None or value <= gate.max + _TIE
                    verdict = "PASS" if high_enough and low_enough else "FAIL"
                checks.append((name, value, covered, cases, verdict))
        else:
            checks.append((None, None, 0, len(self._headline), "INCOMPLETE"))
        keys = ("slice", "value", "cases", "cases_total", "verdict")
        return {
            "gate": {key: getattr(gate, key) for key in gate.__struct_fields__},
            "verdict": _verdict([check[-1] for check in checks]),
            "checks": [dict(zip(keys, check, strict=True)) for check in checks],
        }

    def _gate_values(
        self, gate: Gate, tallies: Sequence[Tally]
    ) -> Iterator[tuple[str | None, float | None, int, int]]:
        by_class = gate.by == "class" and self._spec.class_metrics
        groups: Sequence[tuple[str | None, list[int]]] = [(None, self._headline)]
        if gate.by and not by_class:
            groups = self._groups(gate.by, self._headline)
        for name, cases in groups:
            covered = [case for case in cases if all(case in each.counts for each in tallies)]
            if by_class:
                metric = "boundary_f1" if gate.metric == "boundary_f1" else "iou"
                sides = [self._classes(tally, covered) for tally in tallies]
                for label in (label for label in sides[-1] if label in sides[0]):
                    values = [side[label][metric] for side in sides]
                    value = _gain(metric, *values) if gate.compare else values[0]
                    yield self._class_name(label), value, len(covered), len(cases)
                continue
            if self._commands and gate.metric in FIGURES:
                old, new = (
                    self._commands.figures(tally, covered, rival)[gate.metric][0]
                    for tally, rival in ((tallies[0], tallies[-1]), (tallies[-1], tallies[0]))
                )
                value = _gain(gate.metric, old, new) if gate.compare else new
                yield name, value, len(covered), len(cases)
                continue
            plain = not gate.metric.startswith("pooled_")
            defined = [
                c for c in covered if all(c in t.scores.get(gate.metric, ()) for t in tallies)
            ]
            values = [self._figure(t, gate.metric, defined if plain else covered) for t in tallies]
            yield (
                name,
                _gain(gate.metric, *values) if gate.compare else values[0],
                len(covered),
                len(cases),
            )
