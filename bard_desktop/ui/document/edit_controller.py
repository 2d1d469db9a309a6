"""Translates typing, Enter, paste and move commands into changes of a `PoemDocument`."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from bard_desktop.poem import rows as grid
from bard_desktop.poem import versions
from bard_desktop.poem.analysis.analyzer import detect_form
from bard_desktop.poem.authorship import slice_version
from bard_desktop.poem.forms import Form, get_form
from bard_desktop.poem.io.loader import parse_poem_text
from bard_desktop.poem.model import Line, LineVersion, Poem, RowKind, Snapshot
from bard_desktop.poem.refrains import fill_blank_repeats
from bard_desktop.poem.rows import PoemRow, TextPosition
from bard_desktop.poem.spans import normalize_spans
from bard_desktop.poem.stanzas import apply_form
from bard_desktop.poem.typography import find_keystroke_substitutions
from bard_desktop.ui.document import row_commands
from bard_desktop.ui.document.italic_state import ItalicState
from bard_desktop.ui.document.poem_document import PoemDocument
from bard_desktop.ui.document.row_reference import RowReference

_VERSION_IDLE_SECONDS = 10.0  # idle time after which a row's text is stored as a version
_MIN_LINES_FOR_FORM_DETECTION = 4


@dataclass
class _RowEditSession:
    """Consecutive edits of one row."""

    row_id: int
    initial_version: LineVersion
    """The row's text when the session began, or at the last pause of `_VERSION_IDLE_SECONDS`."""
    fills_blank_row: bool
    last_edit_time: float = 0.0


class EditController:
    """Applies the user's editing commands to `document`, and groups consecutive keystrokes into undo steps."""

    def __init__(self, document: PoemDocument) -> None:
        self.document = document
        self.italic_state = ItalicState(document)
        self._session: _RowEditSession | None = None
        self._rows_after_last_edit: tuple[PoemRow, ...] = ()  # compared by identity, to detect other changes
        self._inserted_row_id: int | None = None  # the last row inserted by Enter
        self._stanza_start_row_id: int | None = None  # set when Enter moves to the next stanza
        self._typing_sequence: tuple[int, bool, TextPosition] | None = None

    def type_text(
        self, start: TextPosition, end: TextPosition, texts: Sequence[str], collapse_rows: bool = False
    ) -> None:
        """Replace the text from `start` to `end` with the typed `texts`, one per row.

        A smart punctuation substitution is a separate undo step, so one undo restores the typed character.
        """
        document, is_italic = self.document, self.italic_state.is_italic(start, end)
        lines = [Line(text, italic_spans=normalize_spans([(0, len(text) * is_italic)])) for text in texts]
        with self.italic_state.preserve_override():
            self.replace_range(start, end, lines, collapse_rows)
            is_keystroke = len(texts) == len(texts[0]) == 1
            if is_keystroke and document.smart_punctuation_enabled:
                substitutions = find_keystroke_substitutions(document.texts[start.row], start.column)
                if substitutions:
                    row_commands.substitute_text(document, {start.row: substitutions})
                    self._rows_after_last_edit = document.rows

    def replace_range(
        self, start: TextPosition, end: TextPosition, fragments: Sequence[Line], collapse_rows: bool = False
    ) -> None:
        """Replace the text from `start` to `end` with `fragments`, one per row.

        If `collapse_rows` is true, emptied rows of a fixed form are removed instead of left blank.
        """
        document = self.document
        collapse_rows |= document.rows[end.row].row_id == self._inserted_row_id
        rows, caret = grid.splice_rows(document.rows, start, end, fragments, document.form.length, collapse_rows)
        in_one_row = start.row == end.row and len(fragments) == 1
        if in_one_row:
            rows[start.row] = self._track_row_version(
                document.rows[start.row], rows[start.row], document.texts[start.row][start.column : end.column]
            )
        elif start != end and rows[start.row].row_id == document.rows[start.row].row_id:
            rows[start.row] = _add_previous_version(rows[start.row], document.rows[start.row].line.current_version)
        merge_key = self._get_typing_merge_key(start, end, fragments[0].text, caret) if in_one_row else None
        if len(fragments) > 1 and any(fragment.text for fragment in fragments):
            rows = _fill_blank_repeats(rows, document.form, range(start.row, caret.row + 1))
        document.commit_rows(rows, caret, merge_key=merge_key, link_refrains=in_one_row)
        self._rows_after_last_edit = document.rows

    def insert_line_break(self, force: bool = False) -> None:
        """Handle Enter: move to the next blank row, or insert a row. If `force` is true, always insert."""
        document = self.document
        start, end = sorted(document.get_selection())
        stanza_start_id, self._stanza_start_row_id = self._stanza_start_row_id, None
        if (
            not force
            and document.form.length
            and start == end
            and not document.texts[start.row][start.column :].strip()
        ):
            # Ignore a second Enter between stanzas: the form already draws the gap.
            if document.rows[start.row].is_blank and document.rows[start.row].row_id == stanza_start_id:
                return
            if (row := self._find_enter_target_row(start.row)) is not None:
                document.move_to_row(row)
                if not document.rows[start.row].is_blank and row in grid.find_stanza_starts(
                    document.get_poem().lines, document.resolved_form
                ):
                    self._stanza_start_row_id = document.rows[row].row_id
                return
        self.replace_range(start, end, [Line(), Line()])
        self._inserted_row_id = document.rows[start.row + 1].row_id

    def paste_text(self, text: str, format_lines: Callable[[Sequence[Line]], list[Line]] = list) -> None:
        """Paste plain `text`. If it replaces the whole poem, also set its title and detected form.

        `format_lines` adds the clipboard's italics to the lines of `text`.
        """
        # Parsing raises BardError if `text` is too long or is binary data.
        poem, texts = parse_poem_text(text), text.splitlines()
        if self._replaces_whole_poem(texts):
            self._paste_poem(replace(poem, lines=tuple(format_lines(poem.lines))))
        else:
            self.paste_lines(format_lines([Line(row) for row in texts + [""] * (text[-1] in "\r\n")]) or [Line()])

    def paste_lines(self, lines: Sequence[Line]) -> None:
        """Replace the selection with `lines`."""
        document = self.document
        start, end = sorted(document.get_selection())
        if document.form.length and len(lines) > 1:
            # A fixed form draws its own stanza gaps. Keep a trailing line break only if text follows it.
            ends_row = not document.texts[end.row][end.column :]
            inner = [line for line in lines[1:-1] if line.text.strip()]
            first = lines[:1] if lines[0].text or start.column else []
            lines = [*first, *inner, *(lines[-1:] if lines[-1].text or not ends_row else [])] or [Line()]
        self._typing_sequence = None
        self.replace_range(start, end, lines)
        self._typing_sequence = None

    def paste_fragment(self, fragment: Poem) -> None:
        """Paste `fragment`, copied from Bard, preserving its authorship, versions and blank rows."""
        if self._replaces_whole_poem(fragment.texts):
            self._paste_poem(fragment)
        elif all(line.text for line in fragment.lines[1:-1]) or not get_form(fragment.form or "free").length:
            self.paste_lines(fragment.lines)
        else:
            start, end = sorted(self.document.get_selection())
            self.replace_range(start, end, fragment.lines)

    def copy_selection(self) -> Poem:
        """Return the selection as a poem. Fully selected lines include their versions."""
        start, end = sorted(self.document.get_selection())
        lines = list(self.document.get_poem().lines[start.row : end.row + 1])
        for index, span in ((-1, (0, end.column)), (0, (start.column, None))):
            part = slice_version(lines[index].current_version, *span)
            if part.text != lines[index].text or not part.text:
                lines[index] = Line().replace_version(part)
        return Poem(lines=tuple(lines), form=self.document.get_poem().form)

    def move_lines(self, step: int) -> None:
        """Move the selected rows up (`step` -1) or down (`step` 1) by one row."""
        source_rows = self.get_selected_rows()
        adjacent_row = source_rows.stop if step > 0 else source_rows.start - 1
        if 0 <= adjacent_row < len(self.document.rows):
            self._swap_rows(source_rows, range(adjacent_row, adjacent_row + 1))

    def move_stanza(self, step: int) -> None:
        """Swap the caret's stanza with the previous (`step` -1) or next (`step` 1) stanza."""
        rows, form = self.document.rows, self.document.resolved_form
        source_rows = grid.find_stanza_range(rows, self.document.get_caret_span()[0], form)
        search_range = range(source_rows.stop, len(rows)) if step > 0 else range(source_rows.start - 1, -1, -1)
        adjacent_row = next((row for row in search_range if form.length or not rows[row].is_blank), None)
        if adjacent_row is not None:
            self._swap_rows(source_rows, grid.find_stanza_range(rows, adjacent_row, form))

    def toggle_lock(self) -> None:
        rows, selected_rows = list(self.document.rows), self.get_selected_rows()
        locked = not all(rows[row].line.locked for row in selected_rows)
        for row in selected_rows:
            rows[row] = rows[row].replace_line(replace(rows[row].line, locked=locked))
        self.document.commit_rows(rows)
        self.document.messages.post_message(
            "Locked: the model will not rewrite it, though you can." if locked else "Unlocked."
        )

    def set_row_kind(self, kind: RowKind) -> None:
        """Set the kind of the selected rows. If an unwritten line changes kind, later lines keep their numbers."""
        selected_rows = self.get_selected_rows()
        first_row = self.document.rows[selected_rows.start]
        shift_lines = not first_row.is_unwritten or first_row.row_id == self._inserted_row_id
        row_commands.set_row_kind(self.document, selected_rows, kind, shift_lines)

    def get_selected_rows(self) -> range:
        start, end = sorted(self.document.get_selection())
        return range(start.row, end.row + (end.column > 0 or end.row == start.row))

    def restore_version(self, reference: RowReference, version: LineVersion) -> None:
        if (row := self.document.resolve_row_reference(reference)) is not None:
            self.document.set_line(row, versions.set_current_version(self.document.rows[row].line, version))

    def restore_snapshot(self, snapshot: Snapshot) -> None:
        poem = versions.restore_snapshot(self.document.get_trimmed_poem(), snapshot)
        form = get_form(poem.form) if poem.form else self.document.form
        self.document.set_metadata(snapshots=poem.snapshots)
        self.document.commit_rows(
            grid.pad_rows(grid.create_rows(poem.lines), form.length), title=poem.title, form=form.name
        )

    def _find_enter_target_row(self, row: int) -> int | None:
        """Return the existing row that Enter at the end of `row` moves to, or None if a row must be inserted."""
        rows, session = self.document.rows, self._session
        if row + 1 == len(rows):
            return None
        if rows[row + 1].is_blank or rows[row].is_blank:
            return row + 1
        # A blank row was just filled, so the rows below it must keep their indices.
        if (
            session
            and session.fills_blank_row
            and session.row_id == rows[row].row_id
            and self._rows_after_last_edit is rows
        ):
            return next((index for index in range(row + 1, len(rows)) if rows[index].is_unwritten), row + 1)
        return None

    def _track_row_version(self, old_row: PoemRow, new_row: PoemRow, removed_text: str) -> PoemRow:
        """Return `new_row`, with the session's initial text among its versions once part of that text is deleted."""
        now, session = time.monotonic(), self._session
        if session is None or session.row_id != old_row.row_id or self._rows_after_last_edit is not self.document.rows:
            session = self._session = _RowEditSession(
                old_row.row_id,
                old_row.line.current_version,
                old_row.is_blank and old_row.row_id != self._inserted_row_id,
            )
        elif now - session.last_edit_time > _VERSION_IDLE_SECONDS or len(removed_text.split()) > 1:
            session.initial_version = old_row.line.current_version
        session.last_edit_time = now
        return _add_previous_version(new_row, session.initial_version)

    def _get_typing_merge_key(
        self, start: TextPosition, end: TextPosition, typed_text: str, caret: TextPosition
    ) -> int | None:
        """Return a key that merges one word's single-character edits into an undo step, or None for other edits."""
        if len(typed_text) > 1 or (not typed_text and end.column - start.column > 1):
            self._typing_sequence = None
            return None
        merge_key, was_typing, last_caret = self._typing_sequence or (0, False, None)
        starts_word = (
            bool(typed_text.strip()) and self.document.texts[start.row][start.column - 1 : start.column].isspace()
        )
        if (
            last_caret not in (start, end)
            or was_typing != bool(typed_text)
            or starts_word
            or (typed_text and start != end)
        ):
            merge_key = time.monotonic_ns()
        self._typing_sequence = merge_key, bool(typed_text), caret
        return merge_key

    def _replaces_whole_poem(self, texts: Sequence[str]) -> bool:
        """Return whether pasting `texts` at the selection replaces the whole poem."""
        document = self.document
        start, end = sorted(document.get_selection())
        unselected_texts = [*document.texts[: start.row], document.texts[start.row][: start.column]]
        unselected_texts += [document.texts[end.row][end.column :], *document.texts[end.row + 1 :]]
        line_count = sum(bool(text.strip()) for text in texts)
        fits_at_caret = start.row > 0 and start.row + line_count <= (document.form_row_count or 0)
        return line_count > 1 and not fits_at_caret and not any(map(str.strip, unselected_texts))

    def _paste_poem(self, poem: Poem) -> None:
        document = self.document
        form = self._select_form(poem)
        lines = [
            row.line for row in grid.trim_rows(grid.pad_rows(grid.create_rows(apply_form(poem, form).lines), 1), 1)
        ]
        end_position = TextPosition(len(document.rows) - 1, len(document.texts[-1]))
        # Splicing keeps each row's previous text among its versions.
        spliced_rows, caret = grid.splice_rows(document.rows, TextPosition(0, 0), end_position, lines, None)
        spliced_rows[0] = _add_previous_version(spliced_rows[0], document.rows[0].line.current_version)
        title, byline = poem.title or document.get_poem().title, poem.byline or document.get_poem().byline
        previous_form, rows = document.form, grid.pad_rows(spliced_rows, form.length)
        rows = _fill_blank_repeats(rows, form, range(len(rows)))
        document.commit_rows(rows, caret, form=form.name, title=title, byline=byline, link_refrains=False)
        document.set_metadata(note=grid.merge_notes(document.get_poem().note, poem.note))
        if form.name != previous_form.name:
            document.messages.post_message(f"Form matched: {form.label}. Choose another at the top of the page.")

    def _select_form(self, poem: Poem) -> Form:
        document = self.document
        if document.form_chosen_by_user or len(poem.verse) < _MIN_LINES_FOR_FORM_DETECTION:
            return document.form
        if poem.form:
            return get_form(poem.form)
        unfinished = len(poem.verse) < (document.form.length or 0)
        if (
            unfinished
            and detect_form(poem.verse_texts, document.pronouncer, is_fragment=True).name == document.form.name
        ):
            return document.form
        return detect_form(poem.verse_texts, document.pronouncer)

    def _swap_rows(self, source_rows: range, other: range) -> None:
        upper, lower = sorted((source_rows, other), key=lambda row_range: row_range.start)
        shift = other.stop - source_rows.stop if source_rows is upper else other.start - source_rows.start
        rows = grid.swap_ranges(self.document.rows, upper, lower)
        anchor, caret = self.document.get_selection()
        if anchor.row not in range(source_rows.start, source_rows.stop + 1):
            anchor = caret
        end_position = TextPosition(len(rows) - 1, len(rows[-1].line.text))
        anchor, caret = (min(TextPosition(row + shift, column), end_position) for row, column in (anchor, caret))
        self.document.commit_rows(rows, caret, anchor)


def _fill_blank_repeats(rows: Sequence[PoemRow], form: Form, source_rows: range) -> list[PoemRow]:
    return grid.replace_lines(rows, fill_blank_repeats([row.line for row in rows], form, source_rows))


def _add_previous_version(row: PoemRow, version: LineVersion) -> PoemRow:
    """Return `row` with `version` added to its versions, unless the row's text still contains that text."""
    if version.text.strip() in row.line.text or row.line.versions[-1:] == (version,):
        return row
    return row.replace_line(versions.archive_version(row.line, version))
