"""The fields of one source in the import dialog."""

from collections.abc import Callable
from pathlib import Path

import msgspec
import tomlkit
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from segviewer.gui.dialogs.base import form, number_in
from segviewer.gui.widgets import Choice, label, or_none, row, with_properties
from segviewer.model.config import PHOTOS, REFERENCE, RESERVED_NAMES, TRIMAPS, SourceSpec, as_spec
from segviewer.sources.config_file import parse_config
from segviewer.sources.formats.registry import format_names

ROLE_NAMES = {REFERENCE: "Reference", PHOTOS: "Photos", TRIMAPS: "Trimaps", "": "Stage"}
_CHANNELS = ("alpha", "color", "index", "red", "green", "blue")
_OWN_FIELDS = ("path", "format", "channel", "threshold", "invert", "resize")


class SourceForm(QWidget):
    def __init__(self, edited: Callable[[], None]) -> None:
        super().__init__()
        self.role = Choice(lambda _: edited(), "What this source is").offer(ROLE_NAMES)
        self.name, self.path = (
            QLineEdit(placeholderText="the stage's name"),
            Choice(lambda _: edited(), "A folder or an annotation file"),
        )
        self.path.setEditable(True)
        self.path.setInsertPolicy(Choice.InsertPolicy.NoInsert)
        self.format = Choice(lambda _: edited()).offer(
            or_none("detect", {name: name for name in format_names()})
        )
        self.channel = Choice(lambda _: edited()).offer(
            or_none("detect", {name: name for name in _CHANNELS})
        )
        self.threshold = with_properties(
            QLineEdit(),
            placeholderText="none",
            toolTip="For probabilities: foreground at or above this, from 0 to 1",
        )
        self.invert, self.resize_box = QCheckBox("Invert"), QCheckBox("Resize to the reference")
        self.more = with_properties(
            QLineEdit(),
            placeholderText='such as  shift = 1, ignore = 0, suffix = "_mask"',
            toolTip="Any other option, as in segviewer.toml",
        )
        for field in (self.name, self.threshold, self.more, self.path.lineEdit()):
            assert field is not None
            field.editingFinished.connect(edited)
        for box in (self.invert, self.resize_box):
            box.clicked.connect(lambda _: edited())
        layout = form(
            ("Role", row(self.role, self.name)),
            ("Path", self.path),
            ("Format", row(self.format, label("Channel"), self.channel)),
            ("Threshold", row(self.threshold, self.invert, self.resize_box)),
            ("More", self.more),
        )
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)

    def load(self, name: str, spec: SourceSpec, paths: list[str]) -> None:
        is_stage = name not in RESERVED_NAMES
        self.role.choose("" if is_stage else name)
        self.name.setText(name if is_stage else "")
        self.name.setEnabled(is_stage)
        self.resize_box.setEnabled(is_stage)
        self.path.offer(paths)
        self.path.setEditText(spec.path)
        self.format.choose(spec.format)
        self.channel.choose(spec.channel)
        self.threshold.setText("" if spec.threshold is None else f"{spec.threshold:g}")
        self.invert.setChecked(spec.invert)
        self.resize_box.setChecked(spec.resize)
        others = tomlkit.inline_table()
        options = msgspec.json.decode(msgspec.json.encode(spec))
        others.update({key: value for key, value in options.items() if key not in _OWN_FIELDS})
        self.more.setText(others.as_string()[1:-1].strip())
        self.more.setCursorPosition(0)

    def entry(self) -> tuple[str, SourceSpec]:
        """Its name and options. Raises InputError as the same text in the file would."""
        more, path = self.more.text().strip().rstrip(","), self.path.currentText()
        config = parse_config(f'[stages]\nsource = {{ path = ""{", " * bool(more)}{more} }}')
        spec = msgspec.structs.replace(
            as_spec((config.stages or {})["source"]),
            path=path,
            format=self.format.value,
            channel=self.channel.value,
            threshold=number_in(self.threshold, "The threshold"),
            invert=self.invert.isChecked(),
            resize=self.resize_box.isChecked() and not self.role.value,
        )
        return self.role.value or self.name.text().strip() or Path(path).stem or "stage", spec
