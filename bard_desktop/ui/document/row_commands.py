"""Undoable commands that set the italics, punctuation, kind, note and refrain link of rows in a `PoemDocument`."""

import re
from collections.abc import Iterator
from dataclasses import replace

from bard_desktop.common.formatting import format_quantity
from bard_desktop.poem import refrains
from bard_desktop.poem import rows as grid
from bard_desktop.poem.analysis.analyzer import detect_form
from bard_desktop.poem.italics import set_italic
from bard_desktop.poem.model import LineVersion, RowKind
from bard_desktop.poem.rows import TextPosition
from bard_desktop.poem.spans import is_covered
from bard_desktop.poem.typography import Substitution, apply_substitutions, find_substitutions
from bard_desktop.ui.document.poem_document import PoemDocument

_NON_WHITESPACE = re.compile(r"\S+")


def toggle_italic(document: PoemDocument, start: TextPosition, end: TextPosition) -> None:
    """Italicize the text from `start` to `end`, or remove the italics if the whole range is already italic."""
    rows, spans = list(document.rows), list(_iterate_row_spans(document, start, end))
    is_italic = all(
        is_covered(rows[row].line.italic_spans, *match.span())
        for row, left, right in spans
        for match in _NON_WHITESPACE.finditer(document.texts[row], left, right)
    )
    for row, left, right in spans:
        line = rows[row].line
        rows[row] = rows[row].replace_line(
            line.replace_version(set_italic(line.current_version, left, right, not is_italic))
        )
    document.commit_rows(rows)


def substitute_text(
    document: PoemDocument, substitutions: dict[int, list[Substitution]], title: str | None = None
) -> None:
    """Apply `substitutions`, which are keyed by row, in one undo step. The selection stays on the same text."""

    def shift_position(position: TextPosition) -> TextPosition:
        preceding = (item for item in substitutions.get(position.row, ()) if item.end <= position.column)
        return position._replace(
            column=position.column + sum(len(text) - (end - start) for start, end, text in preceding)
        )

    rows = list(document.rows)
    for row, row_substitutions in substitutions.items():
        line = rows[row].line
        rows[row] = rows[row].replace_line(
            line.replace_version(apply_substitutions(line.current_version, row_substitutions))
        )
    anchor, caret = map(shift_position, document.get_selection())
    document.commit_rows(rows, caret, anchor, title=title)


def convert_punctuation(document: PoemDocument) -> None:
    """Convert the straight quotes and hyphens of the selection or, if it is empty, of the poem and its title."""
    start, end = sorted(document.get_selection())
    title, title_substitutions = document.get_poem().title, []
    if start == end:
        start, end = TextPosition(0, 0), TextPosition(len(document.rows) - 1, len(document.texts[-1]))
        title_substitutions = find_substitutions(title)
    substitutions = {
        row: selected
        for row, left, right in _iterate_row_spans(document, start, end)
        if (selected := [item for item in find_substitutions(document.texts[row]) if left <= item.start < right])
    }
    substitute_text(document, substitutions, apply_substitutions(LineVersion(title), title_substitutions).text)
    count = len(title_substitutions) + sum(map(len, substitutions.values()))
    document.messages.post_message(f"Converted {format_quantity(count, 'punctuation mark')}.")


def set_row_kind(document: PoemDocument, row_indices: range, kind: RowKind, shift_lines: bool = True) -> None:
    """Set the kind of the rows at `row_indices`, and add or remove unwritten lines to keep a fixed form's length.

    If `shift_lines` is false, the lines below keep their numbers. A detected form is detected again.
    """
    poem, form = document.get_poem(), document.form
    rows = list(document.rows)
    for row in row_indices:
        # A blank row between selected rows stays a stanza break or an unwritten line.
        if len(row_indices) == 1 or not rows[row].is_blank:
            rows[row] = rows[row].replace_line(replace(rows[row].line, kind=kind))
    edited_poem = replace(poem, lines=tuple(row.line for row in rows))
    if form.length and not document.form_chosen_by_user:
        detected_form = detect_form(edited_poem.verse_texts, document.pronouncer)
        is_complete = detected_form.length == len(edited_poem.verse)
        if is_complete and detect_form(poem.verse_texts, document.pronouncer).name == form.name:
            form = detected_form
    if form.length:
        rows = grid.restore_line_count(rows, form.length, row_indices.stop, shift_lines)
    indices = {row.row_id: index for index, row in enumerate(rows)}
    anchor, caret = (
        TextPosition(indices.get(document.rows[row].row_id, row), column) for row, column in document.get_selection()
    )
    document.commit_rows(rows, caret, anchor, form=form.name, link_refrains=False)


def set_line_note(document: PoemDocument, row: int, note: str) -> None:
    """Set the note of `row`. Consecutive changes of one note form one undo step."""
    poem_row = document.rows[row]
    rows = document.copy_rows_with_line(row, replace(poem_row.line, note=note))
    document.commit_rows(rows, merge_key=("note", poem_row.row_id))


def toggle_refrain_link(document: PoemDocument) -> None:
    """Unlink the caret's row from its refrain if it is linked. Otherwise link it, and copy the refrain's text to it."""
    row, lines = document.get_caret_span()[0], document.get_poem().lines
    group = next((rows for rows in document.analysis.refrain_groups if row in rows), None)
    if group is None:
        document.messages.post_message("This line is not a refrain in this form.")
        return
    other_lines = [lines[other_row] for other_row in group if other_row != row and lines[other_row].text.strip()]
    source = min(other_lines, key=lambda other_line: other_line.unlinked, default=lines[row])
    if not lines[row].unlinked and refrains.get_wording(source.text) == refrains.get_wording(lines[row].text):
        line, message = replace(lines[row], unlinked=True), "Unlinked: this line can now vary from its refrain."
    else:
        line, message = refrains.link_line(lines[row], source), "Linked: this line now follows its refrain."
    document.commit_rows(document.copy_rows_with_line(row, line), link_refrains=False)
    document.messages.post_message(message)


def _iterate_row_spans(
    document: PoemDocument, start: TextPosition, end: TextPosition
) -> Iterator[tuple[int, int, int]]:
    """Yield `(row, start_column, end_column)` for each row from `start` to `end`."""
    for row in range(start.row, end.row + 1):
        yield row, start.column if row == start.row else 0, end.column if row == end.row else len(document.texts[row])
