"""One row of removable chips for a line's constraints: end word, required words, kept text and template."""

from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QLineEdit, QMenu, QSizePolicy, QStackedWidget, QWidget

from bard_desktop.ui.document.poem_document import PoemDocument
from bard_desktop.ui.panels.line.request_draft import ConstraintKind, find_selected_phrase
from bard_desktop.ui.widgets.controls import LinkButton, create_row_layout, set_accessible_text


class _ConstraintLabels(NamedTuple):
    menu_text: str
    prefix: str
    placeholder: str = ""
    hint: str = ""


_LABELS = {
    ConstraintKind.END_WORD: _ConstraintLabels("&End on a Word…", "End on", "shore", "The line ends on this word."),
    ConstraintKind.REQUIRED: _ConstraintLabels(
        "&Include Words…", "Include", "salt, stone", "Up to four words, anywhere in the line."
    ),
    ConstraintKind.KEEP: _ConstraintLabels(
        "&Keep Some Words…", "Keep", "My sister ... the rain", "Three dots mark each gap for Bard to fill."
    ),
    ConstraintKind.TEMPLATE: _ConstraintLabels("Follow a &Template…", "Template"),
}


class _Chip(QFrame):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setObjectName("chip")
        self.edit_button, self.remove_button = LinkButton(), LinkButton("×")
        set_accessible_text(self.remove_button, f"Remove “{name}”", "Remove")
        self.remove_button.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(7, 0, 4, 0)
        layout.setSpacing(0)
        layout.addWidget(self.edit_button)
        layout.addWidget(self.remove_button)

    def minimumSizeHint(self) -> QSize:
        """Return `sizeHint()`. A layout that cannot satisfy the minimum sizes shrinks its widest items first."""
        return self.sizeHint()


class ConstraintBar(QStackedWidget):
    """Shows either the chips or a field that edits one. Its height is constant, so long chips are elided."""

    changed = Signal()
    submitted = Signal()
    """Emitted on Enter in the field."""
    template_requested = Signal()

    def __init__(self, document: PoemDocument) -> None:
        super().__init__()
        self._document = document
        self.values: dict[ConstraintKind, str] = {}
        self._edited_kind: ConstraintKind | None = None
        self.chips = {kind: _Chip(labels.prefix) for kind, labels in _LABELS.items()}
        self.add_button = LinkButton()
        set_accessible_text(self.add_button, "Add a rule", "An end word, words to include or keep, or a template")
        self.add_menu = QMenu(self)
        for kind, chip in self.chips.items():
            self.add_menu.addAction(_LABELS[kind].menu_text, partial(self.edit_constraint, kind))
            chip.edit_button.clicked.connect(lambda _=False, kind=kind: self.edit_constraint(kind))
            chip.remove_button.clicked.connect(lambda _=False, kind=kind: self.set_constraint(kind, ""))
        self.add_button.setMenu(self.add_menu)
        self.field, self._field_label = QLineEdit(), QLabel()
        self.field.setAccessibleName("Rule")
        chip_layout = create_row_layout(*self.chips.values(), self.add_button)
        chip_layout.addStretch()
        for layout in (chip_layout, create_row_layout(self._field_label, self.field, stretch=self.field)):
            layout.setContentsMargins(0, 0, 0, 0)
            page = QWidget()
            page.setLayout(layout)
            self.addWidget(page)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.field.textChanged.connect(self._store_field_text)
        self.field.returnPressed.connect(self.submitted)
        self.clear_constraints()

    @property
    def hint(self) -> str:
        """The help text for the constraint that is being edited, or "" if there is none."""
        return _LABELS[self._edited_kind].hint if self._edited_kind else ""

    def set_constraint(self, kind: ConstraintKind, value: str, description: str = "") -> None:
        """Set `kind` to `value`, or remove it if `value` is blank. The chip shows `description`, or else `value`."""
        chip, value = self.chips[kind], value.strip()
        self.values = {key: text for key, text in (self.values | {kind: value}).items() if text}
        label = f"{_LABELS[kind].prefix}: {description or value}"
        chip.edit_button.set_plain_text(label)
        set_accessible_text(chip.edit_button, label, label)
        chip.setVisible(bool(value))
        self.add_button.set_plain_text("+" if self.values else "+ Add a rule")
        self.changed.emit()

    def clear_constraints(self) -> None:
        self.close_field()
        for kind in ConstraintKind:
            self.set_constraint(kind, "")

    def edit_constraint(self, kind: ConstraintKind) -> None:
        if kind is ConstraintKind.TEMPLATE:
            self.template_requested.emit()
            return
        labels, self._edited_kind = _LABELS[kind], kind
        self._field_label.setText(labels.prefix)
        self.field.setPlaceholderText(labels.placeholder)
        set_accessible_text(self.field, labels.prefix, labels.hint)
        self.field.setText(self.values.get(kind) or (self._build_keep_pattern() if kind is ConstraintKind.KEEP else ""))
        self.setCurrentIndex(1)
        self.field.setFocus()
        self._store_field_text()

    def close_field(self) -> None:
        """Hide the edit field and show the chips. The field's text is already stored."""
        if self._edited_kind:
            self._edited_kind = None
            self.setCurrentIndex(0)
            self.changed.emit()

    def _build_keep_pattern(self) -> str:
        """Return the selected words with gap markers for the other words, or the whole row if none is selected."""
        text, span = self._document.texts[self._document.get_caret_span()[0]], find_selected_phrase(self._document)
        if not span:
            return text
        has_prefix, has_suffix = (any(map(str.isalnum, part)) for part in (text[: span[0]], text[span[1] :]))
        return "... " * has_prefix + text[slice(*span)] + " ..." * has_suffix

    def _store_field_text(self) -> None:
        if self._edited_kind:
            self.set_constraint(self._edited_kind, self.field.text())
