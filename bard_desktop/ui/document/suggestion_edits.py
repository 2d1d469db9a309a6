"""Applies suggested lines and words to a `PoemDocument`, and rejects stale or disallowed suggestions."""

from collections.abc import Sequence

from bard_desktop.poem import versions
from bard_desktop.poem.authorship import replace_range
from bard_desktop.poem.model import Line, LineVersion
from bard_desktop.poem.rows import TextPosition, create_rows
from bard_desktop.poem.typography import apply_substitutions, find_substitutions
from bard_desktop.ui.document.poem_document import PoemDocument
from bard_desktop.ui.document.row_reference import RowReference

_SUGGESTION_MERGE_KEY = "suggestion"


def apply_changes(
    document: PoemDocument,
    changes: Sequence[tuple[RowReference, str]],
    from_model: bool = True,
    join_undo: bool = False,
) -> bool:
    """Replace the text of each referenced row in `changes`, in one undo step, and return whether it was applied.

    Nothing changes if a reference is stale or, with `from_model`, if a row is locked or is not verse, or if
    generation is disabled.
    `join_undo` merges the step with the preceding suggestion's.
    """
    rows, (anchor, caret) = list(document.rows), document.get_selection()
    for reference, text in changes:
        row = document.resolve_row_reference(reference)
        if row is None:
            return False
        line = rows[row].line
        if from_model and (line.locked or not line.is_verse or not document.generation_enabled):
            return False
        rows[row] = rows[row].replace_line(_apply_suggestion(document, line, text, from_model))
        if row in (anchor.row, caret.row):
            anchor = caret = TextPosition(caret.row, len(rows[caret.row].line.text))
    document.preview.content = None
    document.commit_rows(rows, caret, anchor, merge_key=_SUGGESTION_MERGE_KEY, merge=join_undo, from_model=from_model)
    return True


def append_rows(document: PoemDocument, reference: RowReference, texts: Sequence[str], join_undo: bool = False) -> bool:
    """Insert the generated `texts` below the row of `reference`, unless it is stale or generation is disabled.

    Return whether the rows were inserted.
    """
    row = document.resolve_row_reference(reference)
    if row is None or not document.generation_enabled:
        return False
    new_rows = create_rows(_apply_suggestion(document, Line(), text, from_model=True) for text in texts)
    anchor, caret = (
        TextPosition(index + len(new_rows) * (index > row), column) for index, column in document.get_selection()
    )
    rows = [*document.rows[: row + 1], *new_rows, *document.rows[row + 1 :]]
    document.commit_rows(rows, caret, anchor, merge_key=_SUGGESTION_MERGE_KEY, merge=join_undo)
    return True


def replace_word(document: PoemDocument, row: int, start: int, end: int, text: str) -> None:
    """Replace columns `start` to `end` of `row` with `text`, attributed to the user."""
    line, text = document.rows[row].line, _join_lines(text)
    line = versions.set_current_version(line, replace_range(line.current_version, start, end, text))
    document.commit_rows(document.copy_rows_with_line(row, line), TextPosition(row, start + len(text)))


def _apply_suggestion(document: PoemDocument, line: Line, text: str, from_model: bool) -> Line:
    """Return `line` with its text replaced by `text`. Smart punctuation converts only newly inserted punctuation."""
    text = _join_lines(text)
    if from_model and document.smart_punctuation_enabled:
        substitutions = [item for item in find_substitutions(text) if text[item.start : item.end] not in line.text]
        text = apply_substitutions(LineVersion(text), substitutions).text
    return versions.apply_suggestion(line, text, from_model)


def _join_lines(text: str) -> str:
    return " ".join(text.splitlines())
