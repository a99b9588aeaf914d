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
    QWidget,
)

from segviewer.engine.loading import CaseLoader
from segviewer.engine.survey import SourceSurvey, survey
from segviewer.gui.dialogs.base import Dialog, ask_for_path, number_in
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
from segviewer.model.config import CONFIG_NAME, REFERENCE, RESERVED_NAMES, Config, SourceSpec
from segviewer.pixels import Array
from segviewer.render.kinds import first_look
from segviewer.render.scene import Scene
from segviewer.sources.base import Corpus
from segviewer.sources.config_edit import config_text, edit_config
from segviewer.sources.config_file import parse_config, read_config
from segviewer.sources.discovery import complete_config, detect_config, open_corpus, source_specs
from segviewer.sources.survey import candidates
from segviewer.support.errors import InputError
from segviewer.tasks import DEFAULT_TASK, TASKS
from segviewer.workspace.source_edits import spelled_from, with_absolute_paths, with_sources

_TASKS = {name: task.label for name, task in TASKS.items()}
_HEADER = ("Source", "Path", "Format", "Paired", "Read as")
_MOST_UNPAIRED = 50


@dataclass(frozen=True)
class _Findings:
    corpus: Corpus
    surveys: dict[str, SourceSurvey]


class SourcesDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session, config_path: Path) -> None:
        super().__init__(parent, session, f"Sources of {config_path.parent.name}")
        self._path, self._root = config_path, config_path.parent
        self.config = Config()
        self.findings: _Findings | None = None
        self._candidates: list[str] = []
        self._notes: tuple[str, ...] = ()
        self._case = 0
        self.task = Choice(lambda _: self._edited(), "What the masks are").offer(_TASKS)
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
        self.form, self.preview = SourceForm(self._edited), Preview(360, 270)
        self.caption = ElidedLabel(mode=Qt.TextElideMode.ElideLeft)
        self.details = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.details.setFixedWidth(360)
        steps = [
            with_properties(QToolButton(), icon=icon(name), toolTip=text)
            for name, text in (("left", "Previous case"), ("right", "Next case"))
        ]
        for button, step in zip(steps, (-1, 1), strict=True):
            button.clicked.connect(lambda _=False, step=step: self._draw(step))
        tools = row(
            push_button("Add a &folder…", lambda: self._browse("")),
            push_button(
                "Add a f&ile…", lambda: self._browse("Annotations (*.json *.xml *.jsonl *.parquet)")
            ),
            push_button("&Remove", self._remove),
            STRETCH,
        )
        left = column(
            row(label("The masks are"), self.task, label("Ignore value"), self.ignore, STRETCH),
            self.table,
            tools,
            self.form,
            spacing=8,
        )
        body = row(
            left,
            column(self.preview, row(steps[0], self.caption, steps[1]), self.details),
            spacing=14,
        )
        body.setStretch(0, 1)
        self.save = push_button("&Save and open", self._save, "primary")
        self.save.setDefault(False)
        elsewhere = self.elsewhere = push_button("Save elsewhere…", self._save_elsewhere)
        elsewhere.setToolTip("For a corpus that you cannot write to")
        self.lay_out(body, buttons=(elsewhere, self.save))
        self.resize(min(1100, parent.width() - 30), 560)
        self.work("survey", lambda _: self._detect(), self._begin, title="Looking at the files")

    def _set_up_table(self) -> None:
        table = self.table
        table.setHorizontalHeaderLabels(_HEADER)
        table.verticalHeader().hide()
        table.setSelectionBehavior(table.SelectionBehavior.SelectRows)
        table.setSelectionMode(table.SelectionMode.SingleSelection)
        table.setEditTriggers(table.EditTrigger.NoEditTriggers)
        header = table.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setMaximumSectionSize(190)
        header.setSectionResizeMode(len(_HEADER) - 1, QHeaderView.ResizeMode.Stretch)
        table.itemSelectionChanged.connect(self._select)

    def _detect(self) -> tuple[Config, list[str], tuple[str, ...]]:
        root = self._root
        own_name = self._path.name == CONFIG_NAME
        config = detect_config(root) if own_name else complete_config(root, read_config(self._path))
        try:
            notes = open_corpus(root if own_name else self._path).notes
        except InputError as error:
            notes = (f"{error.cause} {error.remedy}",)
        return config, candidates(root), notes

    def _begin(self, detected: tuple[Config, list[str], tuple[str, ...]]) -> None:
        config, self._candidates, self._notes = detected
        self.task.choose(config.task or DEFAULT_TASK)
        self.ignore.setText("" if config.protocol.ignore is None else str(config.protocol.ignore))
        self._adopt(config, None)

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
                    (found.format, f"{found.paired:,} of {found.files:,}", found.encoding)
                    if found
                    else ("", "", "")
                )
                for place, text in enumerate(
                    (ROLE_NAMES.get(name, f"Stage {name}"), spec.path, *facts)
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
            self.form.load(name, self._sources[name], self._candidates)
        self._describe(())
        self._draw(0)

    def _describe(self, problems: tuple[str, ...]) -> None:
        found, lines = (
            self.findings and self.findings.surveys.get(self._selected or ""),
            list(problems),
        )
        if found:
            lines += [f"Read as: {found.encoding}", *filter(None, [found.rule])]
            lines += [f"It has nothing for {found.missing:,} of the cases."] * bool(found.missing)
            if found.unpaired:
                lines.append(
                    "\n  ".join(
                        [f"Not paired ({len(found.unpaired):,}):", *found.unpaired[:_MOST_UNPAIRED]]
                    )
                )
        self.details.setPlainText("\n\n".join([*lines, *self._notes]))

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
        sources, old, name = self._sources, self._selected, self._selected
        if old:
            name, spec = self.form.entry()
            if name != old and name in sources and name not in RESERVED_NAMES:
                raise InputError(f"There is already a stage named {name}.", "Choose another name.")
            # Two sources swap roles, so that correcting a mix-up loses neither.
            sources = {
                (name if key == old else old if key == name else key): (
                    spec if key == old else each
                )
                for key, each in sources.items()
            }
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
        sources, name = self._sources, path.stem
        while name in sources or name in RESERVED_NAMES:
            name += "-2"
        name = name if sources else REFERENCE
        added = with_sources(
            self.config, sources | {name: SourceSpec(spelled_from(self._root, path))}
        )
        self.attempt(lambda: self._adopt(added, name))

    def _remove(self) -> None:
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
        def saved(_: object) -> None:
            self.accept()
            self.session.loader.open(path.parent if path.name == CONFIG_NAME else path)

        self.work("save", lambda _: edit_config(path, lambda _: config), saved)
