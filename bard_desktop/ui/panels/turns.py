"""Turn-taking mode: detects the end of the user's turn, and positions the caret after the model's turn."""

from itertools import takewhile

from PySide6.QtWidgets import QComboBox

from bard_desktop.generation.poem_view import PoemView
from bard_desktop.generation.requests import Extent
from bard_desktop.poem.model import Line
from bard_desktop.poem.stanzas import split_footer
from bard_desktop.ui.document.poem_document import PoemDocument
from bard_desktop.ui.document.suggestion_edits import append_rows
from bard_desktop.ui.widgets.controls import set_accessible_text

_TURN_LABELS: dict[Extent | None, str] = {None: "Off", "line": "A line each", "stanza": "A stanza each"}


class TurnPicker(QComboBox):
    def __init__(self) -> None:
        super().__init__()
        self.addItems(list(_TURN_LABELS.values()))
        set_accessible_text(self, "Take turns", "End your line or stanza with Enter, and Bard writes the next")

    @property
    def extent(self) -> Extent | None:
        """The length of a turn, or None if turn taking is off."""
        return list(_TURN_LABELS)[self.currentIndex()]

    def clear_extent(self) -> None:
        self.setCurrentIndex(0)


def _is_user_line(line: Line) -> bool:
    """Return whether `line` is non-empty verse, and the user wrote at least a third of its characters."""
    model_length = sum(end - start for start, end in line.model_spans)
    return line.is_verse and bool(line.text.strip()) and 3 * model_length <= 2 * len(line.text)


def is_model_turn(document: PoemDocument, previous_row: int, extent: Extent) -> bool:
    """Return whether the Enter key that moved the caret from `previous_row` ended the user's turn of `extent`."""
    poem, row = split_footer(document.get_poem())[0], document.get_caret_span()[0]
    if not previous_row < row or not document.rows[row].is_unwritten or document.rows[row].line.locked:
        return False
    if not document.form.length:
        # Enter above the last line is a revision. After it, a second Enter makes a stanza break.
        if any(map(str.strip, poem.texts[row:])):
            return False
        previous_row -= previous_row > 0 and document.rows[previous_row].is_unwritten
    if not _is_user_line(document.rows[previous_row].line):
        return False
    view = PoemView.from_poem(poem, row, document.pronouncer)
    form, line_index = view.form, view.get_line_index(row)
    if form.length and line_index >= form.length:
        return False
    starts_unit = form.repeats and form.period > 1 and line_index % form.period == 0
    return extent == "line" or starts_unit or view.is_stanza_start(line_index)


def start_user_turn(document: PoemDocument, last_row: int, extent: Extent) -> None:
    """Move the caret to an empty row after `last_row`, the last generated row, if the form's length permits one.

    Inserted rows are merged into the turn's undo step.
    """
    rows = document.rows
    if document.form.length:
        later_rows = range(last_row + 1, min(len(rows), document.form_row_count or 0))
        document.move_to_row(next((row for row in later_rows if rows[row].is_unwritten), last_row))
        return
    # A stanza break is added only in a poem that separates its stanzas with rows.
    has_break = extent == "stanza" and any(row.is_unwritten for row in rows[:last_row])
    row_count = 1 + has_break
    empty_rows = list(takewhile(lambda row: row.is_unwritten, rows[last_row + 1 :]))
    # One empty row stays above a footer.
    has_footer = last_row + 1 + len(empty_rows) < len(rows)
    reusable_count = max(0, len(empty_rows) - has_footer)
    if row_count > reusable_count:
        reference = document.create_row_reference(last_row)
        append_rows(document, reference, [""] * (row_count - reusable_count), join_undo=True)
    document.move_to_row(last_row + row_count)
