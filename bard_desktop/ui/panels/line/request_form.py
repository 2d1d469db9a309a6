"""The inputs of the Line panel: the instruction field and the constraint chips, which belong to the caret's row."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLabel, QLineEdit, QVBoxLayout, QWidget

from bard_desktop.generation.requests import MAX_INSTRUCTION_LENGTH
from bard_desktop.ui.document.poem_document import PoemDocument
from bard_desktop.ui.panels.line.constraint_bar import ConstraintBar
from bard_desktop.ui.panels.line.request_draft import RequestDraft
from bard_desktop.ui.widgets.controls import set_accessible_text

_QUESTION = "What should this line do?"


class RequestForm(QWidget):
    """The request input form. It resets when the caret row changes. The row's note is the default instruction."""

    changed = Signal()
    submitted = Signal()

    def __init__(self, document: PoemDocument) -> None:
        super().__init__()
        self._document = document
        self._row_id: int | None = None
        self._note = ""
        self.instruction_field = QLineEdit(
            placeholderText="Optional: “make it a question”", maxLength=MAX_INSTRUCTION_LENGTH
        )
        self.instruction_field.setObjectName("instruction")
        self.instruction_field.setClearButtonEnabled(True)
        set_accessible_text(
            self.instruction_field,
            _QUESTION,
            "In your own words: “mention the kitchen drawer”, “less sentimental”. It never enters the poem.",
        )
        self.constraint_bar = ConstraintBar(document)
        question_label = QLabel(_QUESTION)
        question_label.setObjectName("question")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(6)
        layout.addWidget(question_label)
        layout.addWidget(self.instruction_field)
        layout.addWidget(self.constraint_bar)
        self.instruction_field.textChanged.connect(self.changed)
        self.instruction_field.returnPressed.connect(self.submitted)
        self.constraint_bar.changed.connect(self.changed)
        self.constraint_bar.submitted.connect(self.submitted)
        document.changed.connect(self._sync_to_caret)
        document.cursor_moved.connect(self._sync_to_caret)
        self._sync_to_caret()

    @property
    def draft(self) -> RequestDraft:
        return RequestDraft(self.instruction_field.text(), self.constraint_bar.values)

    def reset_fields(self) -> None:
        self._set_instruction(self._note)
        self.constraint_bar.clear_constraints()

    def _set_instruction(self, text: str) -> None:
        self.instruction_field.setText(text)
        self.instruction_field.setCursorPosition(0)

    def _sync_to_caret(self) -> None:
        row = self._document.rows[self._document.get_caret_span()[0]]
        previous_note, self._note = self._note, " ".join(row.line.note.split())[:MAX_INSTRUCTION_LENGTH]
        if row.row_id != self._row_id:
            self._row_id = row.row_id
            self.reset_fields()
        elif self._note != previous_note and self.instruction_field.text() == previous_note:
            self._set_instruction(self._note)
