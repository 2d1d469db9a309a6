"""The Words panel: rhymes and synonyms for the word at the caret."""

from PySide6.QtCore import QEvent, QItemSelectionModel, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QPalette, QShowEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QGridLayout,
    QLabel,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QVBoxLayout,
    QWidget,
)

from bard_desktop.prosody.words.search import MAX_QUERY_LENGTH, Rhyme, WordQuery
from bard_desktop.ui.document.suggestion_edits import replace_word
from bard_desktop.ui.panels.base import PanelContext
from bard_desktop.ui.panels.words.lookup import LookupRequest, WordLookup
from bard_desktop.ui.panels.words.lookup_target import LookupTarget, find_lookup_target
from bard_desktop.ui.widgets.controls import create_action
from bard_desktop.ui.widgets.escaping import format_tooltip

# Previous results stay visible for this long, so that the lists do not flicker during typing.
_BUSY_DELAY_MS = 200
_WORD_ROLE = Qt.ItemDataRole.UserRole
_HINT_TEXT = "Put the cursor on a word, or type one here."


class WordsPanel(QWidget):
    results_ready = Signal()
    """Emitted when the lists match the current field values."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__()
        self.context, self.document = context, context.document
        self.word_field = QLineEdit(maxLength=MAX_QUERY_LENGTH, placeholderText="the word at the cursor")
        self.meaning_field = QLineEdit(maxLength=MAX_QUERY_LENGTH, placeholderText="a meaning, such as sorrow")
        self.meaning_field.setClearButtonEnabled(True)
        self.rhythm_checkbox = QCheckBox("Only words that fit the line’s rhythm")
        self.rhythm_checkbox.setChecked(True)
        self.rhyme_list, self.synonym_list = QListWidget(), QListWidget()
        self.status_label = QLabel(_HINT_TEXT, wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self._build_layout()

        self._lookup = WordLookup(self)
        self._target: LookupTarget | None = None
        self._request: LookupRequest | None = None
        self._busy_timer = QTimer(self, singleShot=True, interval=_BUSY_DELAY_MS)
        self._busy_timer.timeout.connect(lambda: self._populate_lists([], [], "Looking…"))
        self._lookup.finished.connect(self._handle_lookup_result)
        self.document.changed.connect(self._sync_to_caret)
        self.document.cursor_moved.connect(self._sync_to_caret)
        self.document.analysis_completed.connect(self._sync_to_caret)
        self.word_field.textEdited.connect(self._submit_lookup)
        self.meaning_field.textChanged.connect(self._submit_lookup)
        self.rhythm_checkbox.toggled.connect(self._submit_lookup)
        for word_list in (self.rhyme_list, self.synonym_list):
            word_list.itemDoubleClicked.connect(self._insert_word)
        for widget in (self.word_field, self.meaning_field, self.rhythm_checkbox, self.rhyme_list, self.synonym_list):
            widget.installEventFilter(self)
        self.addAction(create_action(self, "&Rhymes and Synonyms", self.activate_panel, "Ctrl+Shift+R"))
        self.setFocusProxy(self.word_field)

    def activate_panel(self) -> None:
        self.context.show_panel(self)
        self.word_field.setFocus()
        self.word_field.selectAll()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._sync_to_caret()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # Only the focused list highlights its current item, which is the one that Enter inserts.
        if isinstance(event, QFocusEvent) and isinstance(watched, QListWidget) and (item := watched.currentItem()):
            item.setSelected(event.gotFocus())
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        key = event.key()
        is_enter = key in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if key == Qt.Key.Key_Escape:
            self.context.editor.setFocus()
        elif not isinstance(watched, QListWidget):
            if not is_enter and key != Qt.Key.Key_Down:
                return False
            (
                self.synonym_list if self.synonym_list.count() and not self.rhyme_list.count() else self.rhyme_list
            ).setFocus()
        elif is_enter and (item := watched.currentItem()):
            self._insert_word(item)
        elif key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            (self.rhyme_list if key == Qt.Key.Key_Left else self.synonym_list).setFocus()
        else:
            return False
        return True

    def _build_layout(self) -> None:
        fields, lists, layout = QFormLayout(), QGridLayout(), QVBoxLayout(self)
        for name, field in (("Word", self.word_field), ("About", self.meaning_field)):
            field.setAccessibleName(name)
            fields.addRow(name, field)
        for column, (name, word_list) in enumerate((("Rhymes", self.rhyme_list), ("Synonyms", self.synonym_list))):
            word_list.setAccessibleName(name)
            word_list.setUniformItemSizes(True)
            word_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            lists.addWidget(QLabel(name), 0, column)
            lists.addWidget(word_list, 1, column)
        self.status_label.setForegroundRole(QPalette.ColorRole.PlaceholderText)
        # Reserve two lines, so that a change of message does not resize the lists.
        self.status_label.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 4)
        self.status_label.setAlignment(Qt.AlignmentFlag.AlignTop)
        layout.addLayout(fields)
        layout.addWidget(self.rhythm_checkbox)
        layout.addLayout(lists, 1)
        layout.addWidget(self.status_label)

    def _sync_to_caret(self) -> None:
        if not self.isVisible() or self.document.analysis.deferred_row is not None:
            return
        target = find_lookup_target(self.document)
        if target != self._target:
            self._target = target
            self.word_field.setText(target.word)
        self._submit_lookup()

    def _submit_lookup(self) -> None:
        target, word = self._target, self.word_field.text().strip()
        stress_filter = target.stress_filter if target and self.rhythm_checkbox.isChecked() else None
        partner_line_number = target.partner_line_number if target and word == target.word else None
        self.rhythm_checkbox.setEnabled(bool(target and target.stress_filter))
        request = (
            LookupRequest(
                WordQuery(word, self.meaning_field.text(), stress_filter), self.document.pronouncer, partner_line_number
            )
            if word
            else None
        )
        if request == self._request:
            return
        self._request = request
        self._lookup.submit_request(request)
        if request is None:
            self._show_results([], [], _HINT_TEXT)
        else:
            self._busy_timer.start()

    def _handle_lookup_result(self, rhymes: list[Rhyme], synonyms: list[str], error_message: str) -> None:
        if self._request:
            summary = _format_summary(self._request, bool(rhymes or synonyms))
            self._show_results(rhymes, synonyms, error_message or summary)

    def _show_results(self, rhymes: list[Rhyme], synonyms: list[str], status: str) -> None:
        self._busy_timer.stop()
        self._populate_lists(rhymes, synonyms, status)
        self.results_ready.emit()

    def _populate_lists(self, rhymes: list[Rhyme], synonyms: list[str], status: str) -> None:
        rhyme_entries = [(rhyme.word, rhyme.label) for rhyme in rhymes]
        for word_list, entries in (
            (self.rhyme_list, rhyme_entries),
            (self.synonym_list, [(word, word) for word in synonyms]),
        ):
            word_list.clear()
            for word, label in entries:
                item = QListWidgetItem(label, word_list)
                item.setData(_WORD_ROLE, word)
                item.setToolTip(format_tooltip(label))
            flags = QItemSelectionModel.SelectionFlag
            word_list.setCurrentRow(0, flags.Select if word_list.hasFocus() else flags.NoUpdate)
        self.status_label.setText(status)

    def _insert_word(self, item: QListWidgetItem) -> None:
        target = find_lookup_target(self.document)
        word = target.format_replacement(item.data(_WORD_ROLE), self.document.get_poem().lines[target.row_index].text)
        replace_word(self.document, target.row_index, target.start, target.end, word)
        self.context.editor.setFocus()


def _format_summary(request: LookupRequest, has_results: bool) -> str:
    query = request.query
    if not has_results:
        remedies = ["clear About"] * bool(query.topic.strip()) + ["untick the rhythm"] * bool(query.stress_filter)
        return f"Nothing found for “{query.word}”." + f" For more, {' or '.join(remedies)}." * bool(remedies)
    partner_note = (
        f"To rhyme with “{query.word}” in line {request.partner_line_number}. " if request.partner_line_number else ""
    )
    return f"{partner_note}Enter or a double click puts the chosen word in your line."
