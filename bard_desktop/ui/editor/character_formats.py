"""Mirrors the italic spans and row kinds of a poem as the character formats of a QTextDocument."""

from PySide6.QtGui import QFont, QTextBlock, QTextCharFormat, QTextCursor, QTextDocument, QTextFormat

from bard_desktop.poem.model import Line, RowKind, Spans
from bard_desktop.poem.rows import find_changed_range
from bard_desktop.ui.editor.utf16 import convert_to_utf16_offset

_BOLD_KINDS = frozenset({RowKind.HEADING, RowKind.SPEAKER})
_FULL_SIZE_KINDS = frozenset({RowKind.VERSE, RowKind.HEADING})
_PLAIN_LINE = Line()


class CharacterFormats:
    """Tracks the line that each block of `document` was formatted from, so that only changed rows are formatted."""

    def __init__(self, document: QTextDocument) -> None:
        self._document = document
        self._lines: tuple[Line | None, ...] = (_PLAIN_LINE,)  # None for a block whose format is unknown

    def invalidate_rows(self, start: int, old_stop: int, new_stop: int) -> None:
        """Record that the blocks `start:old_stop` were replaced by the blocks `start:new_stop`."""
        # Inserted text inherits the format of a block that it replaces, so it is plain if all of those were.
        is_plain = all(_get_style(line) == _get_style(_PLAIN_LINE) for line in self._lines[start:old_stop])
        if is_plain and old_stop == new_stop:
            return
        placeholders = (_PLAIN_LINE if is_plain else None,) * (new_stop - start)
        self._lines = self._lines[:start] + placeholders + self._lines[old_stop:]

    def apply_styles(self, lines: tuple[Line, ...]) -> None:
        """Format each block whose style differs from that of its line in `lines`, which has one line per block."""
        start, _, stop = find_changed_range(self._lines, lines)
        if rows := [row for row in range(start, stop) if _get_style(self._lines[row]) != _get_style(lines[row])]:
            cursor = QTextCursor(self._document)
            cursor.beginEditBlock()
            for row in rows:
                _format_block(cursor, self._document.findBlockByNumber(row), lines[row])
            cursor.endEditBlock()
        self._lines = lines


def _get_style(line: Line | None) -> tuple[RowKind, Spans] | None:
    return None if line is None else (line.kind, line.italic_spans)


def _format_block(cursor: QTextCursor, block: QTextBlock, line: Line) -> None:
    row_format = QTextCharFormat()
    if line.kind in _BOLD_KINDS:
        row_format.setFontWeight(QFont.Weight.Bold)
    if line.kind not in _FULL_SIZE_KINDS:
        row_format.setProperty(QTextFormat.Property.FontSizeAdjustment, -1)
    italic_format = QTextCharFormat(row_format)
    italic_format.setFontItalic(True)
    cursor.setPosition(block.position())
    cursor.setBlockCharFormat(row_format)
    for spans, character_format in (([(0, len(line.text))], row_format), (line.italic_spans, italic_format)):
        for start, end in spans:
            cursor.setPosition(block.position() + convert_to_utf16_offset(line.text, start))
            cursor.setPosition(
                block.position() + convert_to_utf16_offset(line.text, end), QTextCursor.MoveMode.KeepAnchor
            )
            cursor.setCharFormat(character_format)
