"""Insertion of a continuation's lines into a document that the user may edit concurrently."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from bard_desktop.generation.requests import GeneratedLine, GenerationOptions
from bard_desktop.poem.refrains import get_wording
from bard_desktop.poem.rows import PoemRow
from bard_desktop.poem.stanzas import split_footer
from bard_desktop.ui.document.poem_document import PoemDocument
from bard_desktop.ui.document.row_reference import RowReference
from bard_desktop.ui.document.suggestion_edits import append_rows, apply_changes
from bard_desktop.ui.panels.row_constraints import get_row_constraints


class ContinuationSession:
    """Inserts the lines of one continuation into `document`, which the user may edit concurrently."""

    def __init__(self, document: PoemDocument, rewrite: bool, get_options: Callable[[], GenerationOptions]) -> None:
        self.document, self.rewrite = document, rewrite
        self._get_options, self._options = get_options, get_options()
        self._pronouncer, self._traversal_count = document.pronouncer, document.undo_stack.traversal_count
        self._locked_row_ids = self._get_locked_row_ids()
        self.request_poem = split_footer(document.get_poem())[0]
        self._expected_poem = self.request_poem
        """The request's poem with the lines inserted so far, which is the model's context."""
        self.row_references = [
            document.create_row_reference(row_index) for row_index in range(len(self.request_poem.lines))
        ]
        self._linked_rows: set[int] = set()
        """The request's rows that have followed an inserted line, as linked refrains."""
        self.last_reference: RowReference | None = None
        self._last_row = 0
        self.notes: list[str] = []
        self.expected_selection = document.get_selection()
        """Differs from the document's selection once the user has moved the caret."""

    def insert_line(self, generated_line: GeneratedLine) -> bool:
        """Insert `generated_line`. Return False, changing nothing, if its row or constraints have changed.

        A revision is optional, so in that case it is skipped and the result is True.
        """
        return self._apply_line(generated_line) or generated_line.is_revision

    def _apply_line(self, generated_line: GeneratedLine) -> bool:
        document, references, has_inserted = self.document, self.row_references, self.last_reference is not None
        is_selection_unchanged = document.get_selection() == self.expected_selection
        # Inserting a line after an undo would clear the redo stack.
        if document.undo_stack.traversal_count != self._traversal_count:
            return False
        # Locks select the rows that a rewrite keeps and rhymes with.
        if self.rewrite and self._get_locked_row_ids() != self._locked_row_ids:
            return False
        if generated_line.row < len(references):
            reference = references[generated_line.row]
            is_linked = generated_line.row in self._linked_rows and not generated_line.is_revision
            if is_linked and get_wording(generated_line.text) != get_wording(reference.text):
                return True
            may_replace_text = self.rewrite or is_linked or generated_line.is_revision
            if not (may_replace_text or generated_line.text.startswith(reference.text.rstrip())):
                return False
            row_index = document.resolve_row_reference(reference)
            if row_index is None or self._is_stale(generated_line.row, row_index):
                return False
            if generated_line.is_revision and document.rows[row_index].line.locked:
                return False
            previous_rows = document.rows
            if not apply_changes(document, [(reference, generated_line.text)], join_undo=has_inserted):
                return False
            self._track_linked_rows(previous_rows)
            references[generated_line.row] = document.create_row_reference(row_index)
        else:
            texts = [""] * (generated_line.row - len(references)) + [generated_line.text]
            row_index = document.resolve_row_reference(references[-1])
            if row_index is None or self._is_stale(generated_line.row, row_index + len(texts)):
                return False
            if not append_rows(document, references[-1], texts, join_undo=has_inserted):
                return False
            references += [document.create_row_reference(row_index + 1 + offset) for offset in range(len(texts))]
            row_index += len(texts)
        lines = list(generated_line.apply_to_poem(self._expected_poem).lines)
        lines[generated_line.row] = document.rows[row_index].line
        self._expected_poem = replace(self._expected_poem, lines=tuple(lines))
        self._last_row = max(self._last_row, generated_line.row)
        self.last_reference = references[self._last_row]
        self.notes += filter(None, [generated_line.note])
        if is_selection_unchanged:
            self.expected_selection = document.get_selection()
        return True

    def move_caret(self, move_to_row: Callable[[int], object]) -> None:
        """Call `move_to_row` with the last inserted row, unless the user has moved the caret since the request."""
        if (
            self.last_reference
            and self.document.get_selection() == self.expected_selection
            and (row_index := self.document.resolve_row_reference(self.last_reference)) is not None
        ):
            move_to_row(row_index)

    def _track_linked_rows(self, previous_rows: Sequence[PoemRow]) -> None:
        """Record the last insertion's changes to `previous_rows` in `_expected_poem`, so they are not user edits."""
        lines = list(self._expected_poem.lines)
        for row_index, (previous_row, row) in enumerate(zip(previous_rows, self.document.rows, strict=True)):
            previous_reference = RowReference(previous_row.row_id, previous_row.line.text)
            if row is not previous_row and previous_reference in self.row_references:
                request_row_index = self.row_references.index(previous_reference)
                self.row_references[request_row_index] = self.document.create_row_reference(row_index)
                self._linked_rows.add(request_row_index)
                lines[request_row_index] = row.line
        self._expected_poem = replace(self._expected_poem, lines=tuple(lines))

    def _is_stale(self, request_row_index: int, current_row_index: int) -> bool:
        expected = get_row_constraints(self._expected_poem, request_row_index, self._pronouncer, self._options)
        actual = get_row_constraints(
            self.document.get_poem(), current_row_index, self.document.pronouncer, self._get_options()
        )
        return actual != expected

    def _get_locked_row_ids(self) -> set[int]:
        return {row.row_id for row in self.document.rows if row.line.locked}
