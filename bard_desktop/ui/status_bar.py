"""The status bar: the explanation of the current row, line and word counts, and temporary messages."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QStatusBar

from bard_desktop.common.formatting import format_quantity
from bard_desktop.poem.authorship import find_model_words
from bard_desktop.ui.document.explanations import explain_row
from bard_desktop.ui.document.poem_document import PoemDocument
from bard_desktop.ui.widgets.escaping import format_tooltip

_MESSAGE_TIMEOUT_MS = 8000
_DEBOUNCE_MS = 120  # avoids flicker on every keystroke


class StatusBar(QStatusBar):
    def __init__(self, document: PoemDocument) -> None:
        super().__init__(sizeGripEnabled=False)
        self.document = document
        self.explanation_label = QLabel(textFormat=Qt.TextFormat.PlainText)
        self.explanation_label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.count_label = QLabel()
        self.shows_model_word_count = False
        self.addWidget(self.explanation_label, 1)
        self.addPermanentWidget(self.count_label)
        self.setAccessibleName("Status")
        self._timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._timer.timeout.connect(self._update_labels)
        document.changed.connect(self._timer.start)
        document.cursor_moved.connect(self._timer.start)
        document.analysis_completed.connect(self._timer.start)
        document.messages.posted.connect(lambda text: self.showMessage(text, _MESSAGE_TIMEOUT_MS))

    def set_model_word_count_visible(self, visible: bool) -> None:
        self.shows_model_word_count = visible
        self._update_labels()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._timer.start()

    def _update_labels(self) -> None:
        if self.document.analysis.deferred_row is not None:
            return
        explanations, poem, length = (
            explain_row(self.document, self.document.get_caret_span()[0]),
            self.document.get_poem(),
            self.document.form.length,
        )
        text, available_width = " ".join(explanations), self.explanation_label.contentsRect().width()
        self.explanation_label.setText(
            self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, available_width)
        )
        self.explanation_label.setAccessibleName(text)
        self.explanation_label.setToolTip(format_tooltip(*explanations))
        line_count = len(poem.written_rows)
        count_text = f"{line_count} of {length} lines" if length else format_quantity(line_count, "line")
        if self.shows_model_word_count:
            count = sum(len(find_model_words(line)) for line in poem.lines)
            count_text = f"{format_quantity(count, 'word')} from the model, doubly underlined   ·   {count_text}"
        self.count_label.setText(count_text)
