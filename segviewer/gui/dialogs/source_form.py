"""The fields of one source in the import dialog."""

from collections.abc import Callable
from pathlib import Path

import msgspec
import tomlkit
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from segviewer.gui.dialogs.base import form, number_in
from segviewer.gui.widgets import STRETCH, Choice, label, or_none, row, with_properties
from segviewer.model.config import PHOTOS, REFERENCE, RESERVED_NAMES, TRIMAPS, SourceSpec, as_spec
from segviewer.sources.config_file import parse_config
from segviewer.sources.formats.registry import format_named, format_names

ROLE_NAMES = {REFERENCE: "Reference", PHOTOS: "Photos", TRIMAPS: "Trimaps", "": "Stage"}
_CHANNELS = ("alpha", "color", "index", "red", "green", "blue")
_OWN_FIELDS = (
    "path",
    "format",
    "channel",
    "threshold",
    "min_score",
    "invert",
    "resize",
    "confirmed",
)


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
        self.min_score = with_properties(
            QLineEdit(),
            placeholderText="lowest score: none",
            toolTip="Leaves out the results whose confidence is lower",
        )
        self.invert = QCheckBox("Invert")
        self.resize_box = QCheckBox("Resize to the reference")
        self.confirmed = with_properties(
            QCheckBox("Confirmed"),
            toolTip="You have checked this source, so its warnings no longer hold back gates",
        )
        self.more = with_properties(
            QLineEdit(),
            placeholderText='such as  shift = 1, ignore = 0, suffix = "_mask"',
            toolTip="Any other option, as in segviewer.toml",
        )
        for field in (self.name, self.threshold, self.min_score, self.more, self.path.lineEdit()):
            assert field is not None
            field.editingFinished.connect(edited)
        boxes = self.invert, self.resize_box, self.confirmed
        for box in boxes:
            box.clicked.connect(lambda _: edited())
        layout = form(
            ("Role", row(self.role, self.name)),
            ("Path", self.path),
            ("Format", row(self.format, label("Channel"), self.channel, STRETCH)),
            ("Threshold", row(self.threshold, self.min_score, *boxes)),
            ("More", self.more),
        )
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        self.min_score.hide()

    def offer_options_of(self, format_name: str) -> None:
        """Shows the fields that the format takes, and any that has a value to be removed."""
        options = format_named(format_name).options
        self.min_score.setVisible("min_score" in options or bool(self.min_score.text()))
        is_replaced = "min_score" in options and "threshold" not in options
        self.threshold.setVisible(not is_replaced or bool(self.threshold.text()))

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
        self.min_score.setText("" if spec.min_score is None else f"{spec.min_score:g}")
        self.confirmed.setChecked(spec.confirmed)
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
        options = f'path = "", {more}' if more else 'path = ""'
        config = parse_config(f"[stages]\nsource = {{ {options} }}")
        spec = msgspec.structs.replace(
            as_spec((config.stages or {})["source"]),
            path=path,
            format=self.format.value,
            channel=self.channel.value,
            threshold=number_in(self.threshold, "The threshold"),
            min_score=number_in(self.min_score, "The lowest score"),
            confirmed=self.confirmed.isChecked(),
            invert=self.invert.isChecked(),
            resize=self.resize_box.isChecked() and not self.role.value,
        )
        return self.role.value or self.name.text().strip() or Path(path).stem or "stage", spec
