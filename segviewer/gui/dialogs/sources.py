"""The import dialog: what was detected, with a live preview, saved as `segviewer.toml`."""

from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QHeaderView,
    QLineEdit,
    QPlainTextEdit,
    QTableWidget,
    QTableWidgetItem,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from segviewer.engine.loading import CaseLoader
from segviewer.engine.survey import SourceSurvey, survey
from segviewer.gui.copying import offer_copying
from segviewer.gui.dialogs.base import Dialog, ask_for_path, number_in
from segviewer.gui.dialogs.candidate_list import THUMBNAIL_SIZE, CandidateList
from segviewer.gui.dialogs.previews import Preview
from segviewer.gui.dialogs.source_form import ROLE_NAMES, SourceForm
from segviewer.gui.state.session import Session
from segviewer.gui.theme import icon
from segviewer.gui.widgets import (
    STRETCH,
    Choice,
    ElidedLabel,
    column,
    label,
    push_button,
    row,
    tip,
    with_properties,
)
from segviewer.model.candidates import Candidate, UndecidedSources
from segviewer.model.config import CONFIG_NAME, REFERENCE, RESERVED_NAMES, Config, SourceSpec
from segviewer.pixels import Array
from segviewer.render.kinds import first_look
from segviewer.render.scene import Scene
from segviewer.replay.record import has_record
from segviewer.sources.base import Corpus
from segviewer.sources.config_edit import config_text, edit_config
from segviewer.sources.config_file import parse_config
from segviewer.sources.detection.names import distinct_names
from segviewer.sources.discovery import detect_config, open_corpus, source_specs
from segviewer.sources.formats.registry import file_extensions
from segviewer.sources.named import NamedSources
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress
from segviewer.tasks import DEFAULT_TASK, TASKS
from segviewer.workspace.proposal import Proposal, propose, source_of
from segviewer.workspace.source_edits import spelled_from, with_absolute_paths, with_sources
from segviewer.workspace.thumbnails import thumbnail

_TASKS = {name: task.label for name, task in TASKS.items()}
_HEADER = ("Source", "Path", "Format", "Paired", "Read as")
_MOST_UNPAIRED = 50


@dataclass(frozen=True)
class _Findings:
    corpus: Corpus
    surveys: dict[str, SourceSurvey]


class SourcesDialog(Dialog):
    """Shows and edits the sources. Given a `question`, it also offers the folder's candidates."""

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        config_path: Path,
        question: UndecidedSources | None = None,
    ) -> None:
        super().__init__(parent, session, f"Sources of {config_path.parent.name}")
        self._path, self._root = config_path, config_path.parent
        self.config = Config()
        self.findings: _Findings | None = None
        self._proposal = Proposal(Config(), Config(), (), ())
        self._is_task_chosen = False
        self._case = 0
        self.candidates = CandidateList(_lead_text(question), self._use_candidate)
        body = row(self._source_column(), self._preview_column(), spacing=14)
        body.setStretch(0, 1)
        self.save = push_button("&Save and open", self._save, "primary")
        self.save.setDefault(False)
        self.elsewhere = push_button("Save elsewhere…", self._save_elsewhere)
        self.elsewhere.setToolTip("For a corpus that you cannot write to")
        self.lay_out(self.candidates, body, buttons=(self.elsewhere, self.save))
        self.candidates.setVisible(question is not None)
        self.resize(min(1100, parent.width() - 30), 660 if question else 560)
        loader = session.loader
        is_current = question is not None or session.is_open or loader.refused_path is not None
        named = loader.named if is_current else NamedSources()
        self.work(
            "survey",
            lambda _: propose(config_path, named, question),
            self._begin,
            title="Looking at the files",
        )

    def _source_column(self) -> QVBoxLayout:
        self.task = Choice(self._choose_task, "What the masks are").offer(_TASKS)
        self.task.setMinimumContentsLength(12)
        self.ignore = with_properties(
            QLineEdit(),
            placeholderText="none",
            toolTip="Reference pixels with this value count nowhere",
        )
        self.ignore.setFixedWidth(60)
        self.ignore.editingFinished.connect(self._edited)
        self.table = with_properties(
            QTableWidget(0, len(_HEADER)), showGrid=False, wordWrap=False, tabKeyNavigation=False
        )
        self._set_up_table()
        self.form = SourceForm(self._edited)
        kinds = " ".join(f"*{extension}" for extension in sorted(file_extensions()))
        tools = row(
            push_button("Add a &folder…", lambda: self._browse("")),
            push_button("Add a f&ile…", lambda: self._browse(f"Annotations ({kinds})")),
            push_button("&Remove", self._remove),
            STRETCH,
        )
        task = row(label("The masks are"), self.task, label("Ignore value"), self.ignore, STRETCH)
        return column(task, self.table, tools, self.form, spacing=8)

    def _preview_column(self) -> QVBoxLayout:
        self.preview = Preview(360, 270)
        self.caption = ElidedLabel(mode=Qt.TextElideMode.ElideLeft)
        self.details = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.details.setFixedWidth(360)
        previous = with_properties(QToolButton(), icon=icon("left"), toolTip="Previous case")
        following = with_properties(QToolButton(), icon=icon("right"), toolTip="Next case")
        previous.clicked.connect(lambda: self._draw(-1))
        following.clicked.connect(lambda: self._draw(1))
        return column(self.preview, row(previous, self.caption, following), self.details)

    def _set_up_table(self) -> None:
        table = self.table
        table.setHorizontalHeaderLabels(_HEADER)
        table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        table.verticalHeader().hide()
        table.verticalHeader().setDefaultSectionSize(self.fontMetrics().lineSpacing() + 10)
        table.setSelectionBehavior(table.SelectionBehavior.SelectRows)
        table.setSelectionMode(table.SelectionMode.SingleSelection)
        table.setEditTriggers(table.EditTrigger.NoEditTriggers)
        header = table.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setMaximumSectionSize(190)
        header.setSectionResizeMode(len(_HEADER) - 1, QHeaderView.ResizeMode.Stretch)
        table.itemSelectionChanged.connect(self._select)
        offer_copying(table, text_columns=len(_HEADER))

    def _begin(self, proposal: Proposal) -> None:
        self._proposal = proposal
        self._show_detected(proposal.config, None)
        if self.candidates.isHidden():
            return
        self.candidates.offer(proposal.candidates)
        root = self._root

        def draw(progress: Progress) -> list[Array | None]:
            pictures = []
            for done, candidate in enumerate(proposal.candidates):
                progress("Drawing", done, len(proposal.candidates))
                pictures.append(thumbnail(root, candidate, *THUMBNAIL_SIZE))
            return pictures

        self.work("thumbnails", draw, self.candidates.show_thumbnails)

    def _show_detected(self, config: Config, selected: str | None) -> None:
        self.task.choose(config.task or DEFAULT_TASK)
        self.ignore.setText("" if config.protocol.ignore is None else str(config.protocol.ignore))
        self.attempt(lambda: self._adopt(config, selected))

    def _choose_task(self, _: object) -> None:
        self._is_task_chosen = True
        self._edited()

    def _use_candidate(self, candidate: Candidate, role: str) -> None:
        """Takes it out of any role that it had. What depends on the sources is detected again."""
        spec = source_of(candidate)
        sources = {
            name: other
            for name, other in self._sources.items()
            if (other.path, other.pattern) != (spec.path, spec.pattern)
        }
        name = role or self._new_stage_name(candidate.label.replace("*", "").strip("-_. "), sources)
        config = with_sources(self.config, sources | {name: spec})
        given, root = self._proposal.given, self._root
        if not self._is_task_chosen:
            config = replace(
                config, task=given.task, classes=given.classes, protocol=given.protocol
            )
        self.findings = None
        self.save.setEnabled(False)
        self.work(
            "survey",
            lambda _: detect_config(root, config),
            lambda detected: self._show_detected(detected, name),
            title="Reading samples",
        )

    @staticmethod
    def _new_stage_name(path: str, sources: dict[str, SourceSpec]) -> str:
        (name,) = distinct_names([path])
        while name in sources:
            name += "-2"
        return name

    @property
    def _sources(self) -> dict[str, SourceSpec]:
        return source_specs(self.config)

    @property
    def _selected(self) -> str | None:
        names, at = list(self._sources), self.table.currentRow()
        return names[at] if 0 <= at < len(names) else None

    def _adopt(self, config: Config, selected: str | None) -> None:
        parse_config(config_text(config))
        self.config, self.findings, root = config, None, self._root
        self._list(selected)

        def look(_: object) -> _Findings:
            corpus = open_corpus(root, config)
            return _Findings(corpus, {each.name: each for each in survey(corpus)})

        self.work("survey", look, self._found, title="Reading samples")

    def _found(self, findings: _Findings) -> None:
        self.findings = findings
        self._list(self._selected, reload_form=False)

    def _list(self, selected: str | None, reload_form: bool = True) -> None:
        sources, surveys = self._sources, self.findings.surveys if self.findings else {}
        with QSignalBlocker(self.table):
            self.table.setRowCount(len(sources))
            for line, (name, spec) in enumerate(sources.items()):
                found = surveys.get(name)
                facts = (
                    (found.format, _paired_text(found), found.encoding) if found else ("", "", "")
                )
                for place, text in enumerate(
                    (ROLE_NAMES.get(name, f"Stage {name}"), _path_text(spec), *facts)
                ):
                    item = QTableWidgetItem(text)
                    item.setToolTip(tip(text))
                    self.table.setItem(line, place, item)
            self.table.selectRow(list(sources).index(selected) if selected in sources else 0)
        self.save.setEnabled(self.findings is not None)
        self._select(reload_form)

    def _select(self, reload_form: bool = True) -> None:
        name = self._selected
        self.form.setEnabled(name is not None)
        if name and reload_form:
            paths = dict.fromkeys(candidate.path for candidate in self._proposal.candidates)
            self.form.load(name, self._sources[name], list(paths))
        if self.findings and name in self.findings.surveys:
            self.form.offer_options_of(self.findings.surveys[name].format)
        self._describe(())
        self._draw(0)

    def _describe(self, problems: tuple[str, ...]) -> None:
        lines = list(problems)
        found = self.findings.surveys.get(self._selected or "") if self.findings else None
        if found:
            lines.append(f"Read as: {found.encoding}")
            if found.rule:
                lines.append(found.rule)
            if found.missing:
                lines.append(f"It has nothing for {found.missing:,} of the cases.")
            if found.unpaired:
                heading = f"Not paired ({len(found.unpaired):,}):"
                lines.append("\n  ".join([heading, *found.unpaired[:_MOST_UNPAIRED]]))
        # The notes tell how the first configuration came about.
        if self.config == self._proposal.config:
            lines += self._proposal.notes
        self.details.setPlainText("\n\n".join(lines))

    def _draw(self, step: int) -> None:
        if self.findings is None:
            self.preview.setText(
                "No preview yet" if self._sources else "Add a folder of masks to begin."
            )
            return
        corpus, name, draw = self.findings.corpus, self._selected, self.preview.draw
        self._case = (self._case + step) % len(corpus.case_ids)
        case_id, stage = corpus.case_ids[self._case], name if name in corpus.stages else ""
        self.caption.setText(f"{case_id}  ({self._case + 1:,} of {len(corpus.case_ids):,})")
        look = replace(
            first_look(corpus.task),
            view="layers",
            fills=frozenset({"test" if stage else "reference"}),
        )

        def picture(_: object) -> tuple[Array, tuple[str, ...]]:
            pixels = CaseLoader(corpus, None).load(case_id, [stage], None)
            scene = Scene(pixels, (stage, stage), corpus.task, corpus.classes)
            return draw(scene, look, "photo"), tuple(each.describe() for each in pixels.problems)

        def show(drawn: tuple[Array, tuple[str, ...]]) -> None:
            self.preview.show_picture(drawn[0])
            self._describe(drawn[1])

        self.work("preview", picture, show)

    def _edited(self) -> None:
        self.attempt(self._apply_fields)

    def _apply_fields(self) -> None:
        sources, name = self._sources, self._selected
        if selected := self._selected:
            name, spec = self.form.entry()
            if name != selected and name in sources and name not in RESERVED_NAMES:
                raise InputError(f"There is already a stage named {name}.", "Choose another name.")
            # Two sources swap roles, so that correcting a mix-up loses neither.
            renamed = {name: selected, selected: name}
            sources[selected] = spec
            sources = {renamed.get(key, key): source for key, source in sources.items()}
        ignore = number_in(self.ignore, "The ignore value")
        protocol = replace(self.config.protocol, ignore=None if ignore is None else int(ignore))
        config = replace(
            with_sources(self.config, sources), task=self.task.value, protocol=protocol
        )
        if config_text(config) != config_text(self.config) or self.findings is None:
            self._adopt(config, name)

    def _browse(self, kinds: str) -> None:
        ask_for_path(self, "Add a source", self._root, self.add_source, kinds=kinds)

    def add_source(self, path: Path) -> None:
        sources, name = self._sources, REFERENCE
        if sources:
            named = path if path.is_dir() else path.with_suffix("")
            name = self._new_stage_name(spelled_from(self._root, named), sources)
        added = with_sources(
            self.config, sources | {name: SourceSpec(spelled_from(self._root, path))}
        )
        self.attempt(lambda: self._adopt(added, name))

    def _remove(self) -> None:
        spec = self._sources.get(self._selected or "")
        if spec and has_record(self._root / spec.path):
            cause = f"{self._selected} is a replay, and a replay in the corpus is always a stage."
            remedy = f"To remove it, move or delete the folder {self._root / spec.path}."
            self.show_error(InputError(cause, remedy))
            return
        kept = {name: spec for name, spec in self._sources.items() if name != self._selected}
        self.attempt(lambda: self._adopt(with_sources(self.config, kept), None))

    def _save(self) -> None:
        self._write(self._path, self.config)

    def _save_elsewhere(self) -> None:
        config = with_absolute_paths(self.config, self._root)
        ask_for_path(
            self,
            "Save the configuration",
            Path.home() / CONFIG_NAME,
            lambda path: self._write(path, config),
            kinds="TOML (*.toml)",
            saving=True,
        )

    def _write(self, path: Path, config: Config) -> None:
        session = self.session
        earlier = session.corpus.stages if session.is_open else []
        added = [name for name in config.stages or () if name not in earlier]
        baseline = session.pair[0]

        def show_new_stage() -> None:
            if added and {baseline, added[-1]} <= set(session.corpus.stages):
                session.update(pair=(baseline, added[-1]), audit=None)

        def saved(_: object) -> None:
            self.accept()
            opened = path.parent if path.name == CONFIG_NAME else path
            session.loader.open(opened, then=show_new_stage)

        self.work("save", lambda _: edit_config(path, lambda _: config), saved)


def _paired_text(found: SourceSurvey) -> str:
    """Of its own files or, if it lacks cases, of those that it should have."""
    return f"{found.paired:,} of {max(found.files, found.paired + found.missing):,}"


def _path_text(spec: SourceSpec) -> str:
    return f"{spec.path}/{spec.pattern}".removeprefix("./") if spec.pattern else spec.path


def _lead_text(question: UndecidedSources | None) -> str:
    if question is None:
        return ""
    cause = question.cause.replace(str(question.root), "This folder")
    if question.suggestions:
        return f"{cause} The roles below are a guess: check the previews, correct them, and save."
    return f"{cause} Give a role to each of these that is a source."
