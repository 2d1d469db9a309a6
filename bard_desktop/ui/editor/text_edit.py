"""The text widget. Its QTextDocument mirrors the rows of a `PoemDocument`, to which it forwards every edit."""

import re
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtGui import (
    QInputMethodEvent,
    QKeyEvent,
    QKeySequence,
    QTextBlock,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
)
from PySide6.QtWidgets import QFrame, QTextEdit, QWidget

from bard_desktop.common.errors import BardError
from bard_desktop.poem.rows import TextPosition, find_changed_range, find_stanza_starts
from bard_desktop.ui.document.edit_controller import EditController
from bard_desktop.ui.document.poem_document import PoemDocument
from bard_desktop.ui.editor.character_formats import CharacterFormats
from bard_desktop.ui.editor.clipboard import apply_pasted_italics, decode_fragment, encode_fragment
from bard_desktop.ui.editor.utf16 import convert_from_utf16_offset, convert_to_utf16_offset

# Qt starts a new block at each of these characters, which would misalign blocks and rows.
_BLOCK_BREAK = re.compile("[\n\r\u2029\ufdd0\ufdd1]")
_MAX_EAGER_LAYOUT_ROWS = 200
_Key = Qt.Key


class PoemTextEdit(QTextEdit):
    top_edge_reached = Signal()
    enter_pressed = Signal(int)
    """Emitted after Enter, without Shift, is handled. Carries the caret's previous row."""

    def __init__(self, poem_document: PoemDocument, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.poem_document = poem_document
        self.edit_controller = EditController(poem_document)
        self._displayed_texts: tuple[str, ...] = ("",)
        self._character_formats = CharacterFormats(self.document())
        self._stanza_starts: frozenset[int] = frozenset()
        self._formatted_row_count = 0
        self._row_format, self._stanza_format = QTextBlockFormat(), QTextBlockFormat()
        self._pending_change: tuple[int, int, int] | None = None
        self._syncing = self._composing = self._deleting_forward = False
        self.setAccessibleName("Poem")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTabChangesFocus(True)
        # PoemDocument has the undo stack, because Qt's does not track authorship.
        self.setUndoRedoEnabled(False)
        # Qt reports a drag as one change instead of a deletion and an insertion, which loses authorship.
        self.setAcceptDrops(False)
        self.document().contentsChange.connect(self._record_change)
        self.textChanged.connect(self._forward_change)
        self.cursorPositionChanged.connect(self._forward_selection)
        self.selectionChanged.connect(self._forward_selection)
        poem_document.sync_requested.connect(self._sync_from_document)
        self._sync_from_document()

    def get_block(self, row: int) -> QTextBlock:
        return self.document().findBlockByNumber(row)

    def convert_to_text_position(self, position: int) -> TextPosition:
        block = self.document().findBlock(position)
        return TextPosition(block.blockNumber(), convert_from_utf16_offset(block.text(), position - block.position()))

    def convert_to_qt_position(self, position: TextPosition) -> int:
        block = self.get_block(position.row)
        return block.position() + convert_to_utf16_offset(block.text(), position.column)

    def set_block_formats(self, row_format: QTextBlockFormat, stanza_format: QTextBlockFormat) -> None:
        self._row_format, self._stanza_format = row_format, stanza_format
        self._syncing = True
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.setBlockFormat(row_format)
        for row in self._stanza_starts:
            QTextCursor(self.get_block(row)).setBlockFormat(stanza_format)
        cursor.endEditBlock()
        self._syncing = False

    def set_margins(self, left: float, right: float, top: float, bottom: float) -> None:
        frame = self.document().rootFrame().frameFormat()
        frame.setLeftMargin(left)
        frame.setRightMargin(right)
        frame.setTopMargin(top)
        frame.setBottomMargin(bottom)
        self._syncing = True
        self.document().rootFrame().setFrameFormat(frame)
        self._syncing = False

    def undo(self) -> None:
        self.poem_document.undo_edit()

    def redo(self) -> None:
        self.poem_document.redo_edit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, modifiers = event.key(), event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        if key in (_Key.Key_Return, _Key.Key_Enter):
            if not modifiers & ~Qt.KeyboardModifier.ShiftModifier:
                previous_row = self.poem_document.get_caret_span()[0]
                with self.edit_controller.italic_state.preserve_override():
                    self.edit_controller.insert_line_break(force=bool(modifiers))
                if not modifiers:
                    self.enter_pressed.emit(previous_row)
        elif event.matches(QKeySequence.StandardKey.Undo):
            self.undo()
        elif event.matches(QKeySequence.StandardKey.Redo):
            self.redo()
        elif key == _Key.Key_Up and not modifiers and not self.textCursor().movePosition(QTextCursor.MoveOperation.Up):
            self.top_edge_reached.emit()
        else:
            self._deleting_forward = key == _Key.Key_Delete and not self.textCursor().hasSelection()
            super().keyPressEvent(event)
            self._deleting_forward = False

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        self._composing = True
        super().inputMethodEvent(event)
        self._composing = False

    def createMimeDataFromSelection(self) -> QMimeData:
        self._forward_selection()  # Qt requests the X11 selection before it emits selectionChanged
        return encode_fragment(self.edit_controller.copy_selection())

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return source.hasText()

    def insertFromMimeData(self, source: QMimeData) -> None:
        self._forward_selection()
        try:
            if fragment := decode_fragment(source):
                self.edit_controller.paste_fragment(fragment)
            elif source.text():
                self.edit_controller.paste_text(source.text(), partial(apply_pasted_italics, html=source.html()))
        except BardError as error:
            self.poem_document.messages.post_message(str(error))

    def _record_change(self, position: int, removed_count: int, added_count: int) -> None:
        if not self._syncing:
            self._pending_change = position, removed_count, added_count

    def _forward_change(self) -> None:
        """Apply the pending change of the QTextDocument to `poem_document`, regardless of its cause."""
        if self._pending_change is None:
            return
        (position, _, added_count), self._pending_change = self._pending_change, None
        document = self.document()
        stop = min(position + added_count, document.characterCount() - 1)
        start, end = self.convert_to_text_position(min(position, stop)), self.convert_to_text_position(stop)
        old_last = end.row - (document.blockCount() - len(self._displayed_texts))
        rows = [self.get_block(row).text() for row in range(start.row, end.row + 1)]
        old_rows = list(self._displayed_texts[start.row : old_last + 1])
        if rows == old_rows and (self._composing or added_count != 1):
            return
        self._displayed_texts = self._displayed_texts[: start.row] + tuple(rows) + self._displayed_texts[old_last + 1 :]
        self._character_formats.invalidate_rows(start.row, old_last + 1, end.row + 1)
        old_end = TextPosition(old_last, len(old_rows[-1]) - (len(rows[-1]) - end.column))
        if self._composing:
            # An input method reports whole rows as changed, which would attribute all their words to the user.
            old, new = "\n".join(old_rows), "\n".join(rows)
            first, old_stop, new_stop = find_changed_range(old, new)
            start, old_end = (_compute_end_position(old[:stop], start.row) for stop in (first, old_stop))
            rows = new[first:new_stop].split("\n")
        else:
            rows[-1] = rows[-1][: end.column]
            rows[0] = rows[0][start.column :]
        self.edit_controller.type_text(start, old_end, rows, collapse_rows=self._deleting_forward)

    def _forward_selection(self) -> None:
        if not self._syncing and self._pending_change is None:
            cursor = self.textCursor()
            self.poem_document.record_selection(
                self.convert_to_text_position(cursor.anchor()), self.convert_to_text_position(cursor.position())
            )

    def _sync_from_document(self) -> None:
        """Update the text and the cursor from `poem_document`, rewriting only the rows that differ."""
        texts, lines = self.poem_document.texts, self.poem_document.get_poem().lines
        first, old_stop, new_stop = find_changed_range(self._displayed_texts, texts)
        gap_rows = find_stanza_starts(lines, self.poem_document.resolved_form)
        self._syncing = True
        # Qt lays out edited rows synchronously. A re-enabled layout is incremental, and starts at row 0.
        defers_layout = new_stop - first > _MAX_EAGER_LAYOUT_ROWS and self.poem_document.get_selection()[1].row == 0
        self.document().setLayoutEnabled(not defers_layout)
        if (
            first < max(old_stop, new_stop)
            or gap_rows != self._stanza_starts
            or len(texts) != self._formatted_row_count
        ):
            self._rewrite_blocks(texts, first, old_stop, new_stop, gap_rows)
        self._character_formats.apply_styles(lines)
        self._displayed_texts, self._stanza_starts = texts, gap_rows
        anchor, position = map(self.convert_to_qt_position, self.poem_document.get_selection())
        cursor = self.textCursor()
        if (cursor.anchor(), cursor.position()) != (anchor, position):
            cursor.setPosition(anchor)
            cursor.setPosition(position, QTextCursor.MoveMode.KeepAnchor)
            self.setTextCursor(cursor)
        if defers_layout:
            self.document().setLayoutEnabled(True)
            self.verticalScrollBar().setValue(0)
        self._syncing = False

    def _rewrite_blocks(
        self, texts: Sequence[str], first: int, old_stop: int, new_stop: int, gap_rows: frozenset[int]
    ) -> None:
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        if first < max(old_stop, new_stop):
            if first in (old_stop, new_stop):
                # A pure insertion or deletion: include an adjacent row, so that there is a block to write into.
                first, old_stop, new_stop = (
                    (first - 1, old_stop, new_stop) if first else (0, old_stop + 1, new_stop + 1)
                )
            last = self.get_block(old_stop - 1)
            cursor.setPosition(self.get_block(first).position())
            cursor.setPosition(last.position() + last.length() - 1, QTextCursor.MoveMode.KeepAnchor)
            cursor.insertText(
                "\n".join(_BLOCK_BREAK.sub(" ", text) for text in texts[first:new_stop]), QTextCharFormat()
            )
            self._character_formats.invalidate_rows(first, old_stop, new_stop)
        if gap_rows or self._stanza_starts:
            # Only blocks whose gap changes are formatted, because Qt lays out and repaints each formatted block.
            for row in range(len(texts)):
                block = self.get_block(row)
                if bool(block.blockFormat().topMargin()) != (row in gap_rows):
                    QTextCursor(block).setBlockFormat(self._stanza_format if row in gap_rows else self._row_format)
        cursor.endEditBlock()
        self._formatted_row_count = len(texts)


def _compute_end_position(text: str, row: int) -> TextPosition:
    """Return the position of the end of `text`, if it starts at column 0 of `row`."""
    return TextPosition(row + text.count("\n"), len(text.rpartition("\n")[2]))
