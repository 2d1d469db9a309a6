"""The bar below the editor that edits the private notes of the caret's row and of the poem."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QPlainTextEdit, QPushButton

from bard_desktop.ui.document.poem_document import PoemDocument
from bard_desktop.ui.document.row_commands import set_line_note

_VISIBLE_LINE_COUNT = 3


class NotesBar(QFrame):
    dismissed = Signal()

    def __init__(self, document: PoemDocument) -> None:
        super().__init__()
        self.setObjectName("notes")
        self._document = document
        self._is_syncing = False
        self.line_field, self.poem_field = QPlainTextEdit(), QPlainTextEdit()
        layout = QGridLayout(self)
        layout.setContentsMargins(16, 6, 16, 10)
        layout.setVerticalSpacing(4)
        layout.setHorizontalSpacing(12)
        for column, field, label, placeholder in (
            (0, self.line_field, "Note on this line", "Private. It also guides the model’s suggestions for the line."),
            (1, self.poem_field, "Notes on the poem", "Private. No export includes notes."),
        ):
            field.setAccessibleName(label)
            field.setPlaceholderText(placeholder)
            field.setTabChangesFocus(True)
            field.setFixedHeight(_VISIBLE_LINE_COUNT * field.fontMetrics().lineSpacing() + 14)
            layout.addWidget(QLabel(label), 0, column)
            layout.addWidget(field, 1, column, 1, column + 1)
        close_button = QPushButton("Hide")
        close_button.setAccessibleName("Hide notes")
        close_button.clicked.connect(self._dismiss_bar)
        layout.addWidget(close_button, 0, 2)
        layout.setColumnStretch(0, 5)
        layout.setColumnStretch(1, 4)
        self.line_field.textChanged.connect(self._store_line_note)
        self.poem_field.textChanged.connect(self._store_poem_note)
        document.changed.connect(self._sync_fields)
        document.cursor_moved.connect(self._sync_fields)
        self.hide()

    def show_bar(self) -> None:
        self.show()
        self._sync_fields()

    def edit_line_note(self) -> None:
        self._toggle_field(self.line_field)

    def edit_poem_note(self) -> None:
        self._toggle_field(self.poem_field)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._dismiss_bar()
        else:
            super().keyPressEvent(event)

    def _toggle_field(self, field: QPlainTextEdit) -> None:
        """Show the bar and focus `field`, or hide the bar if `field` already has the focus."""
        if field.hasFocus():
            self._dismiss_bar()
        else:
            self.show_bar()
            field.setFocus()

    def _dismiss_bar(self) -> None:
        self.dismissed.emit()
        self.hide()

    def _store_line_note(self) -> None:
        if not self._is_syncing:
            set_line_note(self._document, self._document.get_caret_span()[0], self.line_field.toPlainText())

    def _store_poem_note(self) -> None:
        if not self._is_syncing:
            self._document.set_metadata(note=self.poem_field.toPlainText())

    def _sync_fields(self) -> None:
        if self.isHidden():
            return
        poem, row = self._document.get_poem(), self._document.get_caret_span()[0]
        self._is_syncing = True
        for field, note in ((self.line_field, poem.lines[row].note), (self.poem_field, poem.note)):
            if field.toPlainText() != note:
                field.setPlainText(note)
                field.moveCursor(field.textCursor().MoveOperation.End)
        self._is_syncing = False
