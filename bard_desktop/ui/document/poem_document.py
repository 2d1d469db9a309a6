"""The open poem with its selection and undo stack, shared by the editor and the panels."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

from PySide6.QtCore import QObject, QTimer, Signal

from bard_desktop.poem import versions
from bard_desktop.poem.analysis.analyzer import detect_form
from bard_desktop.poem.forms import Form, get_form, load_builtin_forms
from bard_desktop.poem.model import Brief, Line, Poem, Snapshot
from bard_desktop.poem.refrains import has_refrains, propagate_edits
from bard_desktop.poem.rows import (
    PoemRow,
    TextPosition,
    create_rows,
    find_changed_range,
    pad_rows,
    replace_lines,
    resize_rows,
    trim_rows,
)
from bard_desktop.poem.stanzas import apply_form
from bard_desktop.poem.undo_stack import DocumentState, EditHistory, UndoStack
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.ui.document.analysis_cache import AnalysisCache
from bard_desktop.ui.document.messages import MessageBus
from bard_desktop.ui.document.preview import SuggestionPreview
from bard_desktop.ui.document.row_reference import RowReference

# Scanning a row takes time in proportion to its length, so a longer row is scanned only when typing pauses.
MAX_LIVE_ROW_LENGTH = 300
_ANALYSIS_DEBOUNCE_MS = 600


class PoemDocument(QObject):
    """Stores the current `DocumentState`, and emits a signal for each change.

    `analysis` caches the scansion, `preview` stores the previewed suggestion, and `messages` forwards text to the
    status bar.
    """

    analysis: AnalysisCache

    changed = Signal()
    cursor_moved = Signal()
    poem_loaded = Signal()
    analysis_completed = Signal()
    """Emitted when `analysis.deferred_row` has been scanned."""
    sync_requested = Signal()
    """Emitted before `changed`, so that the text edit is up to date when the panels are notified."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.pronouncer = Pronouncer()
        self.preview = SuggestionPreview(self)
        self.messages = MessageBus(self)
        self.generation_enabled = True
        self.smart_punctuation_enabled = True
        self.texts: tuple[str, ...] = ()
        self._state = DocumentState(Poem(), ())
        self._analysis_timer = QTimer(self, singleShot=True, interval=_ANALYSIS_DEBOUNCE_MS)
        self._analysis_timer.timeout.connect(self.complete_analysis)
        self.load_poem(Poem())

    def load_poem(self, poem: Poem) -> None:
        """Replace the document with `poem`, and clear the undo stack. Raise BardError if its form is unknown."""
        pronouncer = self._get_pronouncer(poem.british)
        has_text = bool(poem.verse)
        detected_form = (
            detect_form(poem.verse_texts, pronouncer) if has_text and not poem.form else load_builtin_forms()[0]
        )
        form = get_form(poem.form) if poem.form else detected_form
        rows = pad_rows(create_rows(poem.lines if poem.form else apply_form(poem, form).lines), form.length)
        state = DocumentState(replace(poem, form=form.name, lines=tuple(row.line for row in rows)), tuple(rows))
        self.load_history(EditHistory(state, UndoStack()))

    def get_history(self) -> EditHistory:
        return EditHistory(self._state, self.undo_stack, self.form_chosen_by_user)

    def load_history(self, history: EditHistory) -> None:
        """Replace the document with the poem, selection and undo stack of an earlier `get_history`."""
        self.undo_stack, self.form_chosen_by_user = history.undo_stack, history.form_chosen_by_user
        self.preview.content = None
        self._form_change_origin: tuple[DocumentState, tuple[PoemRow, ...]] | None = None
        self._set_state(history.state)
        self.poem_loaded.emit()

    def get_poem(self) -> Poem:
        return self._state.poem

    def get_trimmed_poem(self) -> Poem:
        """Return the poem as it is saved, without blank rows past the end of its form."""
        return replace(
            self.get_poem(), lines=self.get_poem().lines[: len(trim_rows(self.rows, self.form_row_count or 1))]
        )

    @property
    def form_row_count(self) -> int | None:
        """The form's fixed length plus the number of rows that are not verse, or None for an open form."""
        return self.form.length and self.form.length + self.get_poem().verse_texts.count(None)

    @property
    def rows(self) -> tuple[PoemRow, ...]:
        return self._state.rows

    @property
    def form(self) -> Form:
        return get_form(self.get_poem().form or load_builtin_forms()[0].name)

    @property
    def resolved_form(self) -> Form:
        """The variant of `form` whose rhyme scheme best matches the lines."""
        return self.analysis.resolved_form

    def complete_analysis(self) -> None:
        """Include `analysis.deferred_row`, if there is one, in `analysis`."""
        if self.analysis.deferred_row is not None:
            self.analysis = AnalysisCache(self.get_poem(), self.form, self.pronouncer)
            self.analysis_completed.emit()

    def get_selection(self) -> tuple[TextPosition, TextPosition]:
        """Return the anchor and the caret of the selection."""
        return self._state.anchor, self._state.caret

    def get_caret_span(self) -> tuple[int, int, int]:
        """Return the caret's row, and the start and end columns of the selection within that row."""
        row = self._state.caret.row
        start, end = sorted(self.get_selection())
        return row, start.column if start.row == row else 0, end.column if end.row == row else len(self.texts[row])

    def move_to_row(self, row: int) -> None:
        row = max(0, min(row, len(self.rows) - 1))
        self.set_selection(TextPosition(row, len(self.texts[row])))

    def set_selection(self, anchor: TextPosition, caret: TextPosition | None = None) -> None:
        self.record_selection(_clamp_position(self.rows, anchor), _clamp_position(self.rows, caret or anchor))
        self.sync_requested.emit()

    def record_selection(self, anchor: TextPosition, caret: TextPosition) -> None:
        """Store the selection without moving the text cursor, and trim blank rows past it and `form_row_count`."""
        if (anchor, caret) == self.get_selection():
            return
        self._state = replace(self._state, anchor=anchor, caret=caret)
        rows = trim_rows(self.rows, max(self.form_row_count or len(self.rows), anchor.row + 1, caret.row + 1))
        if len(rows) < len(self.rows):
            self._set_state(self._build_state(rows))
        else:
            self.cursor_moved.emit()

    def create_row_reference(self, row: int) -> RowReference:
        return RowReference(self.rows[row].row_id, self.texts[row])

    def resolve_row_reference(self, reference: RowReference) -> int | None:
        """Return the current index of the row of `reference`, or None if that row was edited or deleted."""
        row = self._find_row_index(reference)
        return row if row is not None and self.texts[row] == reference.text else None

    def toggle_star(self, reference: RowReference, text: str) -> None:
        """Star or unstar the suggestion `text` for the row of `reference`, even if that row was edited."""
        if (row := self._find_row_index(reference)) is not None:
            self._set_state(
                self._build_state(self.copy_rows_with_line(row, versions.toggle_star(self.rows[row].line, text)))
            )

    def copy_rows_with_line(self, row: int, line: Line) -> list[PoemRow]:
        return replace_lines(self.rows, {row: line})

    def set_line(self, row: int, line: Line) -> None:
        self.commit_rows(self.copy_rows_with_line(row, line))

    def set_brief(self, brief: Brief) -> None:
        self.set_metadata(brief=brief)

    def set_metadata(
        self,
        *,
        brief: Brief | None = None,
        british: bool | None = None,
        snapshots: tuple[Snapshot, ...] | None = None,
        note: str | None = None,
        status: str | None = None,
    ) -> None:
        """Set each field of the poem whose argument is not None. Undo does not affect these fields."""
        current = self.get_poem()
        poem = replace(
            current,
            brief=current.brief if brief is None else brief,
            british=current.british if british is None else british,
            snapshots=current.snapshots if snapshots is None else snapshots,
            note=current.note if note is None else note,
            status=current.status if status is None else status,
        )
        if poem != self.get_poem():
            self._set_state(replace(self._state, poem=poem))

    def set_form(self, form: Form) -> None:
        """Assign the lines, unchanged, to the rows of `form`. Consecutive calls use the same source rows."""
        origin = self._state
        if self._form_change_origin and self._form_change_origin[1] is self.rows:
            origin = self._form_change_origin[0]
        rows_by_line_id = {id(row.line): row for row in origin.rows}
        lines = apply_form(origin.poem, form).lines
        rows = [
            rows_by_line_id.pop(id(line)) if id(line) in rows_by_line_id else create_rows([line])[0] for line in lines
        ]
        self.form_chosen_by_user = True
        self.commit_rows(resize_rows(rows, form.length), form=form.name)
        self._form_change_origin = origin, self.rows

    def set_user_dictionary(self, entries: Mapping[str, str]) -> None:
        self.pronouncer = Pronouncer(self.get_poem().british, entries)
        self._set_state(self._state)

    def commit_rows(
        self,
        rows: Sequence[PoemRow],
        caret: TextPosition | None = None,
        anchor: TextPosition | None = None,
        merge_key: Hashable = None,
        merge: bool | None = None,
        *,
        title: str | None = None,
        byline: str | None = None,
        form: str | None = None,
        link_refrains: bool = True,
        from_model: bool = False,
    ) -> None:
        """Replace the rows, and each of `title`, `byline` and `form` that is not None, in one undo step.

        If `link_refrains` is true and no row was added, removed or moved, edits propagate to linked refrains. Locked
        refrains are skipped if `from_model` is true.
        """
        if (
            link_refrains
            and has_refrains(self.form)
            and [row.row_id for row in rows] == [row.row_id for row in self.rows]
        ):
            lines = propagate_edits(
                self.get_poem().lines, [row.line for row in rows], self.form, skip_locked=from_model
            )
            rows = replace_lines(rows, lines)
        state = self._build_state(rows, title, byline, form)
        endpoints = (anchor or caret, caret) if caret else self.get_selection()
        anchor, caret = (_clamp_position(state.rows, position) for position in endpoints)
        if (state.rows, state.poem) != (self.rows, self.get_poem()):
            self.undo_stack.push_state(self._state, merge_key, merge)
        self._set_state(replace(state, anchor=anchor, caret=caret), self._find_deferred_row(state.poem, caret.row))

    def undo_edit(self) -> None:
        self._restore_state(self.undo_stack.undo_change(self._state))

    def redo_edit(self) -> None:
        self._restore_state(self.undo_stack.redo_change(self._state))

    def _restore_state(self, state: DocumentState | None) -> None:
        """Restore the text and selection of `state`, keeping the current stars, brief and snapshots."""
        if state is None:
            return
        stars = {row.row_id: row.line.starred for row in self.rows}
        rows = [
            row if stars.get(row.row_id, row.line.starred) == row.line.starred
            else row.replace_line(replace(row.line, starred=stars[row.row_id]))
            for row in state.rows
        ]  # fmt: skip
        restored_poem = state.poem
        restored_state = self._build_state(
            rows, title=restored_poem.title, byline=restored_poem.byline, form=restored_poem.form
        )
        self._set_state(replace(restored_state, anchor=state.anchor, caret=state.caret))

    def _build_state(
        self, rows: Sequence[PoemRow], title: str | None = None, byline: str | None = None, form: str | None = None
    ) -> DocumentState:
        poem, rows = self.get_poem(), tuple(rows)
        if (title, byline, form) != (None, None, None):
            poem = replace(
                poem,
                title=poem.title if title is None else title,
                byline=poem.byline if byline is None else byline,
                form=poem.form if form is None else form,
            )
        start, old_stop, new_stop = find_changed_range(self.rows, rows)
        # `set_form` requires that the poem and its rows have identical `Line` objects, not only equal ones.
        poem = poem.splice_lines(start, old_stop, tuple([row.line for row in rows[start:new_stop]]))
        return replace(self._state, poem=poem, rows=self.rows[:start] + rows[start:new_stop] + self.rows[old_stop:])

    def _find_deferred_row(self, poem: Poem, caret_row: int) -> int | None:
        """Return `caret_row` or the current deferred row, if its length in `poem` requires deferred scansion."""
        texts = poem.texts
        if (
            len(texts[caret_row]) > MAX_LIVE_ROW_LENGTH
            and texts[caret_row] not in self.texts[caret_row : caret_row + 1]
        ):
            return caret_row
        row = self.analysis.deferred_row
        return row if row is not None and row < len(texts) and len(texts[row]) > MAX_LIVE_ROW_LENGTH else None

    def _find_row_index(self, reference: RowReference) -> int | None:
        return next((index for index, row in enumerate(self.rows) if row.row_id == reference.row_id), None)

    def _get_pronouncer(self, british: bool) -> Pronouncer:
        return (
            self.pronouncer
            if self.pronouncer.british == british
            else Pronouncer(british, self.pronouncer.user_dictionary)
        )

    def _set_state(self, state: DocumentState, deferred_row: int | None = None) -> None:
        moved = (state.anchor, state.caret) != self.get_selection()
        self._state = state
        self.texts = state.poem.texts
        self.pronouncer = self._get_pronouncer(state.poem.british)
        self.analysis = AnalysisCache(state.poem, self.form, self.pronouncer, deferred_row)
        if deferred_row is not None:
            self._analysis_timer.start()
        if self.preview.content and self.resolve_row_reference(self.preview.content[0]) is None:
            self.preview.content = None
        self.sync_requested.emit()
        self.changed.emit()
        if moved:
            self.cursor_moved.emit()


def _clamp_position(rows: Sequence[PoemRow], position: TextPosition) -> TextPosition:
    row = min(position.row, len(rows) - 1)
    return TextPosition(row, min(position.column, len(rows[row].line.text)))
