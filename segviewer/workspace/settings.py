"""Settings given for one run, on top of the corpus's own."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from msgspec.structs import replace as changed

from segviewer.analysis.attributes import attribute_names
from segviewer.analysis.gates import check_gate, gate_figures
from segviewer.model.config import CONFIG_NAME
from segviewer.model.gate import BY_CLASS, Gate
from segviewer.model.protocol import ScoringProtocol
from segviewer.model.referring import FAMILY_TAG
from segviewer.model.results import SPLIT_TAG, unknown_name
from segviewer.model.review import Pair
from segviewer.model.text import counted
from segviewer.model.tolerance import Tolerance, parse_tolerance
from segviewer.sources.base import Corpus
from segviewer.sources.config_file import written_gates
from segviewer.sources.formats.options import check_run_threshold
from segviewer.sources.gate_limits import unit_problems
from segviewer.sources.named import NamedSources
from segviewer.support.errors import InputError
from segviewer.tasks import make_task


@dataclass(frozen=True)
class Settings:
    """The options of one run. They override or add to the corpus's configuration."""

    compare: tuple[Pair, ...] = ()
    tolerance: Tolerance | None = None
    metrics: tuple[str, ...] = ()
    thresholds: Mapping[str, float] = field(default_factory=dict)
    min_scores: Mapping[str, float] = field(default_factory=dict)
    """By stage, the lowest confidence of the objects that count."""
    lead: str | None = None
    left_out: tuple[str, ...] = ()
    """The stages to set aside. The limitations then say how many there were."""
    sources: NamedSources = field(default_factory=NamedSources)
    """Applied when the corpus is opened, unlike the rest."""

    def for_stages(self, stages: Collection[str]) -> "Settings":
        """The same settings, without those that name any other stage."""
        compare = tuple(pair for pair in self.compare if set(pair) <= set(stages))
        thresholds = {name: value for name, value in self.thresholds.items() if name in stages}
        min_scores = {name: value for name, value in self.min_scores.items() if name in stages}
        return replace(self, compare=compare, thresholds=thresholds, min_scores=min_scores)


def with_protocol(corpus: Corpus, protocol: ScoringProtocol) -> Corpus:
    config = changed(corpus.config, protocol=protocol)
    return replace(corpus, config=config, task=make_task(corpus.task.name, protocol))


def with_settings(corpus: Corpus, settings: Settings) -> Corpus:
    """Also checks everything in the configuration that names a stage, tag or metric."""
    corpus = _without_stages(corpus, settings.left_out)
    protocol = corpus.task.protocol
    tolerance = protocol.tolerance if settings.tolerance is None else settings.tolerance
    protocol = changed(
        protocol,
        # Older versions of msgspec do not check a replaced field.
        tolerance=parse_tolerance(tolerance),
        metrics=tuple(dict.fromkeys(protocol.metrics + settings.metrics)),
    )
    config = changed(
        corpus.config,
        compare=settings.compare or corpus.config.compare,
        lead=settings.lead or corpus.config.lead,
    )
    corpus.require_stages(*settings.thresholds)
    for pair in config.compare:
        corpus.require_stages(*pair)
    sources = dict(corpus.sources)
    for stage, threshold in settings.thresholds.items():
        if not 0 <= threshold <= 1:
            raise InputError(f"The threshold of {stage} is {threshold}.", "Give one from 0 to 1.")
        check_run_threshold(sources[stage], threshold)
        sources[stage] = replace(
            sources[stage], spec=changed(sources[stage].spec, threshold=threshold)
        )
    for stage, min_score in settings.min_scores.items():
        spec = changed(sources[stage].spec, min_score=min_score)
        sources[stage] = replace(sources[stage], spec=spec)
    corpus = with_protocol(replace(corpus, config=config, sources=sources), protocol)
    try:
        _check_held_out(corpus)
        _check_lead(corpus)
        for gate in config.gate:
            check_gate(gate, corpus.task, corpus.aggregates, tag_names(corpus))
            _check_distinct_stages(corpus, gate)
    except InputError as error:
        raise InputError(
            f"{corpus.config_path or CONFIG_NAME}: {error.cause}", error.remedy
        ) from error
    return _with_unit_warnings(corpus)


def _without_stages(corpus: Corpus, stages: Collection[str]) -> Corpus:
    """The best of many looks better than it is, so a reader is told that there were others."""
    if not stages:
        return corpus
    note = f"Left out of this report: {counted(len(stages), 'other stage')} of the corpus."
    config = changed(
        corpus.config,
        compare=tuple(pair for pair in corpus.comparisons if set(pair).isdisjoint(stages)),
        limitations=(*corpus.config.limitations, note),
    )
    sources = {name: source for name, source in corpus.sources.items() if name not in stages}
    problems = tuple(problem for problem in corpus.problems if problem.source not in stages)
    return replace(corpus, config=config, sources=sources, problems=problems)


def tag_names(corpus: Corpus) -> list[str]:
    """The tags, and the attributes that can be computed."""
    attributes = attribute_names(corpus.task) if corpus.has_reference else ()
    return list(dict.fromkeys([*corpus.tags, *attributes]))


def _check_lead(corpus: Corpus) -> None:
    lead = corpus.config.lead
    known = gate_figures(corpus.task, corpus.aggregates, parity=False, by=None)
    if lead and lead not in known:
        if lead in corpus.task.scorer.optional_ids:
            cause = f"The lead is {lead}, which is computed only on request."
            raise InputError(
                cause, f"Add it to `metrics` under [protocol], or give --metric {lead}."
            )
        raise unknown_name("metric to lead", lead, list(known))


def _with_unit_warnings(corpus: Corpus) -> Corpus:
    if not (corpus.config.gate and corpus.config_path and corpus.config_path.is_file()):
        return corpus
    units: dict[str, str] = {}
    for parity, by in ((True, None), (False, BY_CLASS), (False, None)):
        figures = gate_figures(corpus.task, corpus.aggregates, parity=parity, by=by)
        units |= {name: figure.unit for name, figure in figures.items()}
    warnings = unit_problems(written_gates(corpus.config_path), units)
    return replace(corpus, problems=(*corpus.problems, *warnings))


def _check_distinct_stages(corpus: Corpus, gate: Gate) -> None:
    """Two names for the same files, read in the same way, are one stage."""
    specs = [changed(corpus.sources[n].spec, about="") for n in gate.stages if n in corpus.stages]
    if len(specs) < 2 or not corpus.config_path:
        return
    paths = [(corpus.root / spec.path).resolve() for spec in specs]
    if paths[0] == paths[1] and specs[0] == changed(specs[1], path=specs[0].path):
        raise InputError(
            f"A gate compares {' with '.join(gate.stages)}, but both are {specs[0].path}.",
            "Correct the path of one of them.",
        )


def _check_held_out(corpus: Corpus) -> None:
    """A misspelt split or family would quietly put held-out cases into the headline."""
    protocol = corpus.task.protocol
    for tag, names in ((SPLIT_TAG, protocol.held_out), (FAMILY_TAG, protocol.held_out_families)):
        known = sorted(set(corpus.tags.get(tag, ())))
        for name in names if corpus.config_path else ():
            if name not in known:
                raise unknown_name(tag, name, known)
    strangers = protocol.exclude.keys() - corpus.case_ids if corpus.config_path else ()
    if strangers:
        raise InputError(
            f"`exclude` names {min(strangers)!r}, which is not a case.", "Correct or remove it."
        )
