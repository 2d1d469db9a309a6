"""The candidates for one row, and the checks that prevent applying them to a row that has changed."""

from collections.abc import Callable, Sequence

from bard_desktop.generation.requests import Candidate, GenerationOptions, LineRequest
from bard_desktop.ui.document.poem_document import PoemDocument
from bard_desktop.ui.document.row_reference import RowReference
from bard_desktop.ui.document.suggestion_edits import apply_changes
from bard_desktop.ui.panels.row_constraints import RowConstraints, get_row_constraints


class SuggestionSet:
    """The candidates for `request`, with the state of `document` at the time of the request."""

    def __init__(
        self,
        document: PoemDocument,
        request: LineRequest,
        get_options: Callable[[], GenerationOptions] = GenerationOptions,
    ) -> None:
        self.document, self.request = document, request
        self.candidates: list[Candidate] = []
        self._rows = document.rows
        self._applied_changes: list[tuple[int, str]] = []
        self._get_options = get_options
        self._valid_constraints = [self._get_constraints(request.row)]

    @property
    def original_reference(self) -> RowReference:
        return self._get_original_reference(self.request.row)

    @property
    def current_row_index(self) -> int | None:
        """The row's current index, even if the row was edited, or None if it was deleted."""
        row_id = self.original_reference.row_id
        return next((index for index, row in enumerate(self.document.rows) if row.row_id == row_id), None)

    @property
    def current_reference(self) -> RowReference | None:
        """A reference to the row, or None if it is edited, is not verse, or has other constraints than the request."""
        reference, row_index = self._find_current_reference(self.request.row), self.current_row_index
        if row_index is None or not self.document.rows[row_index].line.is_verse:
            return None
        return reference if reference and self._get_constraints(row_index) in self._valid_constraints else None

    def get_original_text(self, row_index: int) -> str:
        """Return the text of `row_index` at the time of the request, or "" if that row did not exist."""
        return self._rows[row_index].line.text if row_index < len(self._rows) else ""

    def apply_candidate(self, candidate: Candidate) -> bool:
        """Apply `candidate` and its partner line in one undo step. Return False if either row is stale."""
        changes = [(self.request.row, candidate.text), *filter(None, [candidate.partner])]
        valid_changes = [
            (reference, text) for row_index, text in changes if (reference := self._find_current_reference(row_index))
        ]
        if self.current_reference is None or len(valid_changes) < len(changes):
            return False
        # Record the changes first: `apply_changes` emits synchronously, and slots must not see a user edit.
        self._applied_changes += changes
        if not apply_changes(self.document, valid_changes):
            return False
        # Smart punctuation may have converted the inserted texts.
        texts_by_row_id = {row.row_id: row.line.text for row in self.document.rows}
        self._applied_changes += [(index, texts_by_row_id[self._rows[index].row_id]) for index, _ in changes]
        # A candidate can change its own row's constraints, as a pair does. The other candidates remain valid.
        self._valid_constraints.append(self._get_constraints(self.current_row_index or 0))
        return True

    def get_starred_texts(self) -> Sequence[str]:
        row_index = self.current_row_index
        return [] if row_index is None else [version.text for version in self.document.rows[row_index].line.starred]

    def _get_constraints(self, row_index: int) -> RowConstraints:
        return get_row_constraints(self.document.get_poem(), row_index, self.document.pronouncer, self._get_options())

    def _get_original_reference(self, row_index: int) -> RowReference:
        return RowReference(self._rows[row_index].row_id, self._rows[row_index].line.text)

    def _find_current_reference(self, row_index: int) -> RowReference | None:
        """Return a reference to the row at the request's `row_index`, or None if the user has edited it.

        A row that contains an applied candidate is treated as unedited, so that another candidate can replace it.
        """
        if row_index >= len(self._rows):
            return None
        original = self._get_original_reference(row_index)
        references = [
            original,
            *(
                RowReference(original.row_id, text)
                for applied_index, text in self._applied_changes
                if applied_index == row_index
            ),
        ]
        return next(
            (reference for reference in references if self.document.resolve_row_reference(reference) is not None), None
        )
