"""The editor pane: the notice bar, the header fields, the form picker and the text edit with its overlay."""

from functools import cached_property

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QLineEdit,
    QVBoxLayout,
)

from bard_desktop.poem.model import LineVersion
from bard_desktop.poem.typography import apply_substitutions, find_keystroke_substitutions
from bard_desktop.ui.document.poem_document import PoemDocument
from bard_desktop.ui.editor.form_picker import FormPicker
from bard_desktop.ui.editor.overlay import ScansionOverlay
from bard_desktop.ui.editor.row_renderer import create_editor_font
from bard_desktop.ui.editor.text_edit import PoemTextEdit
from bard_desktop.ui.editor.utf16 import convert_from_utf16_offset, convert_to_utf16_offset
from bard_desktop.ui.widgets.notice_bar import NoticeBar
lazy from bard_desktop.ui.editor.find_bar import FindBar
lazy from bard_desktop.ui.editor.notes_bar import NotesBar
lazy from bard_desktop.ui.editor.versions_bar import VersionsBar


class EditorPane(QFrame):
    def __init__(self, document: PoemDocument) -> None:
        super().__init__()
        self.setObjectName("leaf")
        self.document = document
        self.notice_bar = NoticeBar()
        self.title_field = self._create_field("title", "Title")
        self.byline_field = self._create_field("byline", "Your name")
        self.title_field.textEdited.connect(self._store_title)
        self.byline_field.textEdited.connect(
            lambda text: document.commit_rows(document.rows, merge_key="byline", byline=text)
        )
        self.form_picker = FormPicker(document)
        self.text_edit = PoemTextEdit(document)
        self.overlay = ScansionOverlay(self.text_edit)

        fields_layout = QVBoxLayout()
        fields_layout.setSpacing(0)
        fields_layout.addWidget(self.title_field)
        fields_layout.addWidget(self.byline_field)
        self._header_layout = QHBoxLayout()
        self._header_layout.setSpacing(16)
        self._header_layout.addLayout(fields_layout, 1)
        self._header_layout.addWidget(self.form_picker)
        main_layout = QVBoxLayout(self)
        main_layout.setContentsMargins(0, 0, 0, 0)
        main_layout.setSpacing(0)
        main_layout.addWidget(self.notice_bar)
        main_layout.addLayout(self._header_layout)
        main_layout.addWidget(self.text_edit, 1)
        # The bars are created on first use. A layout for each fixes their order.
        self._versions_layout, self._notes_layout, self._find_layout = QVBoxLayout(), QVBoxLayout(), QVBoxLayout()
        for bar_layout in (self._versions_layout, self._notes_layout, self._find_layout):
            main_layout.addLayout(bar_layout)
        # The header's margins depend on the text edit's width, so they must not constrain it.
        main_layout.setSizeConstraint(QVBoxLayout.SizeConstraint.SetNoConstraint)
        self.setMinimumSize(420, 240)

        self._scale = 0.0
        self.overlay.column_changed.connect(self._align_header)
        self.text_edit.top_edge_reached.connect(self.title_field.setFocus)
        self.form_picker.activated.connect(lambda: self.text_edit.setFocus())
        document.changed.connect(self._sync_header_fields)
        document.poem_loaded.connect(self._show_loaded_note)

    @cached_property
    def versions_bar(self) -> VersionsBar:
        self._versions_layout.addWidget(bar := VersionsBar(self.text_edit))
        return bar

    @cached_property
    def notes_bar(self) -> NotesBar:
        self._notes_layout.addWidget(bar := NotesBar(self.document))
        bar.dismissed.connect(self.text_edit.setFocus)
        return bar

    @cached_property
    def find_bar(self) -> FindBar:
        self._find_layout.addWidget(bar := FindBar(self.text_edit))
        return bar

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Move the focus from a header field to the text edit on Enter or Down."""
        advance_keys = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Down)
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and event.key() in advance_keys:
            self.text_edit.setFocus()
            return True
        return False

    def _create_field(self, name: str, placeholder: str) -> QLineEdit:
        field = QLineEdit(placeholderText=placeholder)
        field.setObjectName(name)
        field.setAccessibleName(placeholder)
        field.installEventFilter(self)
        return field

    def _show_loaded_note(self) -> None:
        if self.document.get_poem().note:
            self.notes_bar.show_bar()

    def _store_title(self, title: str) -> None:
        """Commit the edited `title`. If one character was typed, apply smart punctuation through the field."""
        field, previous_title = self.title_field, self.document.get_poem().title
        self.document.commit_rows(self.document.rows, merge_key="title", title=title)
        column = convert_from_utf16_offset(title, field.cursorPosition())
        if (
            self.document.smart_punctuation_enabled
            and column
            and title[: column - 1] + title[column:] == previous_title
        ):
            substitutions = find_keystroke_substitutions(title, column - 1)
            if substitutions:
                start = substitutions[0].start
                replacement = apply_substitutions(LineVersion(title[:column]), substitutions).text[start:]
                offset = convert_to_utf16_offset(title, start)
                field.setSelection(offset, field.cursorPosition() - offset)
                field.insert(replacement)

    def _sync_header_fields(self) -> None:
        poem = self.document.get_poem()
        for field, text in ((self.title_field, poem.title), (self.byline_field, poem.byline)):
            if field.text() != text:
                field.setText(text)
                field.setCursorPosition(0)

    def _align_header(self, left: int, right: int) -> None:
        scale = self.overlay.view_options.scale
        extra_height = max(self.height() - 700 * scale, 0)
        self._header_layout.setContentsMargins(
            left - 2, round(6 * scale + min(extra_height / 4, 48)), self.text_edit.width() - right, 2
        )
        if scale != self._scale:
            self._scale = scale
            self.title_field.setFont(create_editor_font(24 * scale))
            self.byline_field.setFont(create_editor_font(13 * scale, italic=True))
