"""The template picker: selects, extracts, edits and saves part-of-speech templates."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPalette
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from bard_desktop.common.errors import BardError
from bard_desktop.common.formatting import format_sentence
from bard_desktop.generation.requests import NEW_TEMPLATE
from bard_desktop.ui.dialogs.base import BaseDialog, StandardButton
from bard_desktop.ui.editor.row_renderer import create_editor_font
from bard_desktop.ui.services.worker import Job, Worker
from bard_desktop.ui.widgets.controls import (
    create_button,
    create_form_layout,
    create_muted_label,
    create_row_layout,
    set_accessible_text,
)
from bard_desktop.ui.widgets.entry_list import EntryList
lazy from bard_desktop.generation.constraints.templates import (
    TAG_DESCRIPTIONS,
    Template,
    extract_template,
    load_bundled_templates,
)
lazy from bard_desktop.generation.template_store import delete_user_template, load_user_templates, save_user_template

ANY_GRAMMAR_LABEL = "Any grammar"
_NEW_TEMPLATE_LABEL = "A new template each time"
_MAX_FIELD_LENGTH = 300


class TemplateChoice(NamedTuple):
    """One list entry. `positions` contains the space-separated stanza positions, for the search filter."""

    pattern: str
    name: str
    example: str
    positions: str = ""
    is_saved: bool = False


_BUILT_IN_CHOICES = [
    TemplateChoice("", ANY_GRAMMAR_LABEL, "The model builds the sentence as it likes."),
    TemplateChoice(NEW_TEMPLATE, _NEW_TEMPLATE_LABEL, "Bard draws templates that suit the line’s place in its stanza."),
]


class TemplateDialog(BaseDialog):
    """Selects a template. `pattern` is the initial value, and `line` is the initial input for template extraction."""

    template_selected = Signal(str, str)
    """Emitted on accept with the pattern and its description."""

    def __init__(self, pattern: str, line: str, parent: QWidget) -> None:
        super().__init__("Templates", StandardButton.Ok | StandardButton.Cancel, parent)
        self.choices: list[TemplateChoice] = []
        self._visible_choices: list[TemplateChoice] = []
        self._example = ""
        self.search_field = QLineEdit(placeholderText="Search: a word, a part of speech, “opening” or “closing”")
        set_accessible_text(self.search_field, "Search the templates")
        self.template_list = EntryList("Templates", subtitle_font=create_editor_font(14, italic=True))
        self.line_field = QLineEdit(line.strip(), placeholderText="any line of verse", maxLength=_MAX_FIELD_LENGTH)
        set_accessible_text(self.line_field, "A line to take a template from")
        self.extract_button = create_button("Take its template", self._extract_template)
        self.pattern_field = QLineEdit(pattern, placeholderText="such as THE JJ NN OF NN", maxLength=_MAX_FIELD_LENGTH)
        set_accessible_text(
            self.pattern_field, "Template", "Tags stand for any word of their kind. Other words and marks stay."
        )
        self.tag_box = QComboBox(placeholderText="Insert…", maxVisibleItems=16, minimumContentsLength=14)
        set_accessible_text(self.tag_box, "Insert a part of speech")
        self.description_label = create_muted_label("Reading the templates…")
        self.save_button = self.add_button("Keep", self._toggle_template_saved)
        self.ok_button = self.button_box.button(StandardButton.Ok)
        self.ok_button.setText("Suggest Lines")
        self._build_layout()

        self.search_field.textChanged.connect(self._populate_list)
        self.template_list.currentRowChanged.connect(self._select_choice)
        self.template_list.entry_activated.connect(self.ok_button.click)
        self.pattern_field.textChanged.connect(self._validate_pattern)
        self.tag_box.activated.connect(self._insert_tag)
        # Loading the vocabulary and the tagger would block the UI thread.
        self.worker = Worker("templates", self)
        self.finished.connect(self.worker.shut_down_thread)
        self._set_controls_enabled(False)
        self.search_field.setFocus()
        self._reload_choices(lambda: None)

    def accept(self) -> None:
        if self.line_field.hasFocus():
            self._extract_template()
        elif name := self._validate_pattern():
            self.template_selected.emit(self.pattern_field.text().strip(), name)
            super().accept()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Move focus from the search field to the results on Down or Enter."""
        if self.search_field.hasFocus() and event.key() in (Qt.Key.Key_Down, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.template_list.setCurrentRow(max(self.template_list.currentRow(), 0))
            self.template_list.setFocus()
        else:
            super().keyPressEvent(event)

    def _build_layout(self) -> None:
        form = create_form_layout()
        form.addRow("From a line", create_row_layout(self.line_field, self.extract_button, stretch=self.line_field))
        form.addRow("Template", create_row_layout(self.pattern_field, self.tag_box, stretch=self.pattern_field))
        form.addRow("", self.description_label)
        self.description_label.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.body_layout.addWidget(self.search_field)
        self.body_layout.addWidget(self.template_list, 1)
        self.body_layout.addLayout(form)
        self.save_button.setAutoDefault(False)
        self.ok_button.setDefault(True)
        self.resize(700, 600)

    def _set_controls_enabled(self, is_ready: bool) -> None:
        for widget in (self.extract_button, self.pattern_field, self.tag_box, self.save_button, self.ok_button):
            widget.setEnabled(is_ready)

    def _reload_choices(self, update_store: Callable[[], object]) -> None:
        """On the worker thread, call `update_store` and then load all the choices."""

        def update_and_load_choices() -> tuple[list[TemplateChoice], str]:
            update_store()
            return _load_choices()

        self.worker.submit_job(Job(update_and_load_choices, self._handle_loaded_choices, on_error=self._show_error))

    def _handle_loaded_choices(self, result: tuple[list[TemplateChoice], str]) -> None:
        self.choices, error_message = result
        if not self.tag_box.count():
            for tag, description in TAG_DESCRIPTIONS.items():
                self.tag_box.addItem(f"{description} ({tag})", tag)
        self._set_controls_enabled(True)
        self._populate_list()
        self._validate_pattern()
        if error_message:
            self._show_error(error_message)

    def _populate_list(self) -> None:
        search_terms = self.search_field.text().casefold().split()
        self._visible_choices = [
            choice
            for choice in self.choices
            if all(word in f"{choice.name} {choice.example} {choice.positions}".casefold() for word in search_terms)
        ]
        with QSignalBlocker(self.template_list):
            self.template_list.set_entries([(choice.name, choice.example) for choice in self._visible_choices])
            for index, choice in enumerate(self._visible_choices):
                self.template_list.set_badge(index, "★" * choice.is_saved, "yours")
            patterns = [choice.pattern for choice in self._visible_choices]
            pattern = self.pattern_field.text().strip()
            self.template_list.setCurrentRow(patterns.index(pattern) if pattern in patterns else -1)

    def _select_choice(self, index: int) -> None:
        if index >= 0:
            self._example = ""
            self.pattern_field.setText(self._visible_choices[index].pattern)

    def _insert_tag(self) -> None:
        text_before_caret = self.pattern_field.text()[: self.pattern_field.cursorPosition()]
        self.pattern_field.insert(f"{' ' * bool(text_before_caret[-1:].strip())}{self.tag_box.currentData()} ")
        self.tag_box.setCurrentIndex(-1)
        self.pattern_field.setFocus()

    def _extract_template(self) -> None:
        def show_template(template: Template) -> None:
            self._example = template.example
            self.pattern_field.setText(template.pattern)
            self.pattern_field.setFocus()
            self._populate_list()

        line = self.line_field.text()
        self.worker.submit_job(Job(lambda: extract_template(line), show_template, on_error=self._show_error))

    def _find_matching_choice(self) -> TemplateChoice | None:
        return next(
            (choice for choice in self.choices if choice.pattern.split() == self.pattern_field.text().split()), None
        )

    def _validate_pattern(self) -> str:
        """Show and return the description of the pattern. If it is invalid, show the error and return ""."""
        matching_choice = self._find_matching_choice()
        self.save_button.setText("Forget" if matching_choice and matching_choice.is_saved else "Keep")
        try:
            name = matching_choice.name if matching_choice else Template(self.pattern_field.text()).description
        except BardError as error:
            name = ""
            self._show_error(str(error).partition(": use ")[0])
        else:
            self.description_label.setForegroundRole(QPalette.ColorRole.PlaceholderText)
            self.description_label.setText(name)
        self.ok_button.setEnabled(bool(name))
        self.save_button.setEnabled(matching_choice not in _BUILT_IN_CHOICES and bool(name or matching_choice))
        return name

    def _toggle_template_saved(self) -> None:
        matching_choice = self._find_matching_choice()
        template = Template(
            self.pattern_field.text().strip(), example=matching_choice.example if matching_choice else self._example
        )
        self._reload_choices(
            lambda: (delete_user_template if matching_choice and matching_choice.is_saved else save_user_template)(
                template
            )
        )

    def _show_error(self, error_message: str) -> None:
        self.description_label.setForegroundRole(QPalette.ColorRole.BrightText)
        self.description_label.setText(format_sentence(error_message))


def _load_choices() -> tuple[list[TemplateChoice], str]:
    """Return all the choices and the error from reading the user's templates, or "" if there was none.

    The built-in and bundled choices are returned even after an error.
    """

    def create_choice(template: Template, is_saved: bool) -> TemplateChoice:
        try:
            name = template.description
        except BardError:
            name = template.pattern
        return TemplateChoice(template.pattern, name, template.example, " ".join(template.stanza_positions), is_saved)

    try:
        saved_choices, error_message = [create_choice(template, True) for template in load_user_templates()], ""
    except BardError as error:
        saved_choices, error_message = [], str(error)
    return [
        *_BUILT_IN_CHOICES,
        *saved_choices,
        *(create_choice(template, False) for template in load_bundled_templates()),
    ], error_message
