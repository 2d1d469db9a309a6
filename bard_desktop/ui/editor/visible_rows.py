"""Builds the `RowRenderState` of each row in the viewport of a `PoemTextEdit`."""

from bisect import bisect_left
from collections.abc import Iterator

from PySide6.QtCore import QPointF

from bard_desktop.prosody.scansion.scanner import scan_line
from bard_desktop.prosody.sound_patterns import find_sound_patterns
from bard_desktop.ui.editor.row_renderer import BASELINE_OFFSET, LINE_HEIGHT, RowRenderState, ViewOptions
from bard_desktop.ui.editor.text_edit import PoemTextEdit


def iterate_visible_rows(text_edit: PoemTextEdit, view_options: ViewOptions) -> Iterator[RowRenderState]:
    document, form = text_edit.poem_document, text_edit.poem_document.resolved_form
    line_height = round(LINE_HEIGHT * view_options.scale)
    layout, scroll = text_edit.document().documentLayout(), text_edit.verticalScrollBar().value()
    caret_row, bottom = document.get_selection()[1].row, text_edit.viewport().height()
    preview_row = document.resolve_row_reference(document.preview.content[0]) if document.preview.content else None
    start, end = sorted(document.get_selection())
    for row in range(_find_first_visible_row(text_edit, scroll, line_height), len(document.rows)):
        block = text_edit.get_block(row)
        layout.blockBoundingRect(block)  # forces a deferred layout
        block_layout = block.layout()
        if not block_layout.lineCount():  # the widget has no size yet
            return
        line = block_layout.lineAt(0)
        baseline = block_layout.position().y() + line.y() + line.ascent() - scroll
        # Rows meet at whole pixels, so that repainting one does not repaint its neighbors.
        top = round(baseline - BASELINE_OFFSET * view_options.scale)
        if top > bottom:
            return
        analysis = document.analysis.get_analysis_for_row(row)
        verse_index = _find_sorted_index(analysis.verse_rows, row)
        if verse_index is None and row == len(document.rows) - 1 and document.rows[row].line.is_verse:
            verse_index = len(analysis.verse_rows)
        expected, refrain = (
            (None, None)
            if verse_index is None
            else (form.get_rhyme_label(verse_index), form.get_refrain_source(verse_index))
        )
        preview_scansion = None
        if document.preview.content and row == preview_row:
            preview_scansion = scan_line(
                document.preview.content[1],
                form.get_meter(verse_index or 0),
                document.pronouncer,
                document.rows[row].line.corrections,
            )
        selection = None
        if start != end and start.row <= row <= end.row:
            end_column = end.column if row == end.row else len(document.texts[row])
            selection = start.column if row == start.row else 0, end_column, row < end.row
        yield RowRenderState(
            row,
            top,
            line_height * block_layout.lineCount(),
            block_layout.position() - QPointF(0, scroll),
            None if verse_index is None else verse_index + 1,
            document.rows[row].line,
            analysis.rows[row],
            expected,
            refrain,
            row == caret_row,
            preview_scansion,
            tuple(
                find_sound_patterns(
                    document.get_poem().verse_texts, row, document.pronouncer, view_options.pattern_kinds
                )
            )
            if view_options.pattern_kinds
            else (),
            row in document.analysis.linked_repeat_rows,
            "" if verse_index is None else form.describe_requirement(verse_index),
            selection,
            row == document.analysis.deferred_row,
        )


def _find_first_visible_row(text_edit: PoemTextEdit, scroll: int, line_height: int) -> int:
    """Return the last row that starts above `scroll`, or 0. Qt's built-in hit test can iterate over every row."""
    layout = text_edit.document().documentLayout()
    # Later rows cannot start above `scroll`, and querying one would force its deferred layout.
    rows = range(min(scroll // line_height + 1, len(text_edit.poem_document.rows)))
    row = bisect_left(rows, float(scroll), key=lambda row: layout.blockBoundingRect(text_edit.get_block(row)).top())
    return max(row - 1, 0)


def _find_sorted_index(sorted_values: tuple[int, ...], value: int) -> int | None:
    index = bisect_left(sorted_values, value)
    return index if sorted_values[index : index + 1] == (value,) else None
