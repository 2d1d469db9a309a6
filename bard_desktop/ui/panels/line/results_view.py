"""Displays a `SuggestionSet`: the original line, and below it the candidates in order of arrival."""

from html import escape

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QLabel, QVBoxLayout, QWidget

from bard_desktop.generation.requests import Candidate
from bard_desktop.ui.document.poem_document import PoemDocument
from bard_desktop.ui.editor.row_renderer import create_editor_font
from bard_desktop.ui.panels.line.candidate_list import TEXT_INDENT, CandidateEntry, CandidateList, find_changed_spans
from bard_desktop.ui.panels.line.suggestions import SuggestionSet
from bard_desktop.ui.widgets.controls import create_muted_label

_VERSE_FONT_SIZE = 16
_MAX_ORIGINAL_LENGTH = 160
_PLACEHOLDER_TEXT = "Suggestions appear here.\n\nTo change only some words, select them first."


class ResultsView(QFrame):
    """An append-only candidate list. Weak candidates are hidden until `show_weak_candidates` is called."""

    selection_changed = Signal()
    candidate_activated = Signal()

    def __init__(self, document: PoemDocument) -> None:
        super().__init__()
        self.setObjectName("results")
        self._document = document
        self.suggestions: SuggestionSet | None = None
        self.listed_candidates: list[Candidate] = []
        self._includes_weak = False
        font = create_editor_font(_VERSE_FONT_SIZE)
        self.heading_label = create_muted_label()
        self.heading_label.setWordWrap(False)
        self.original_label = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self.original_label.setMinimumWidth(1)
        self.original_label.setFont(font)
        self.candidate_list = CandidateList(font)
        self.candidate_list.setMinimumHeight(8 * _VERSE_FONT_SIZE)
        self._header = QWidget(visible=False)
        self._header.setObjectName("original")
        header_layout = QVBoxLayout(self._header)
        header_layout.setContentsMargins(TEXT_INDENT, 8, TEXT_INDENT, 8)
        header_layout.setSpacing(2)
        header_layout.addWidget(self.heading_label)
        header_layout.addWidget(self.original_label)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 4)
        layout.setSpacing(0)
        layout.addWidget(self._header)
        layout.addWidget(self.candidate_list, 1)
        self.candidate_list.currentRowChanged.connect(self.selection_changed)
        self.candidate_list.entry_activated.connect(self._activate_current_item)
        self.candidate_list.footer_activated.connect(self.show_weak_candidates)

    @property
    def candidate(self) -> Candidate | None:
        """The selected candidate. None if the footer or nothing is selected."""
        index = self.candidate_list.currentRow()
        return self.listed_candidates[index] if 0 <= index < len(self.listed_candidates) else None

    def set_suggestions(self, suggestions: SuggestionSet | None) -> None:
        """Replace the contents with `suggestions`, and select the first item."""
        self.suggestions, self.listed_candidates, self._includes_weak = suggestions, [], False
        self.candidate_list.clear_entries()
        self._header.setVisible(suggestions is not None)
        if suggestions:
            self.original_label.setText(_format_original(suggestions))
            self.append_new_candidates()
            self.candidate_list.setCurrentRow(0)

    def append_new_candidates(self) -> None:
        """List the candidates that were added to `suggestions` since the last call."""
        if not self.suggestions:
            return
        for candidate in self.suggestions.candidates:
            if candidate not in self.listed_candidates and (self._includes_weak or not candidate.is_weak):
                self.candidate_list.append_entry(_create_entry(self.suggestions, candidate))
                self.listed_candidates.append(candidate)
        hidden_count = len(self.suggestions.candidates) - len(self.listed_candidates)
        self.candidate_list.set_footer(
            f"Show {hidden_count} weaker" if hidden_count else "",
            "" if self.listed_candidates else "Bard found nothing that it trusts here.",
        )

    def show_weak_candidates(self) -> None:
        first_index, self._includes_weak = len(self.listed_candidates), True
        self.append_new_candidates()
        self.candidate_list.setCurrentRow(first_index)
        self.selection_changed.emit()

    def update_state(self, is_stale: bool, is_waiting: bool) -> None:
        """Refresh the heading, stars and dimming. `is_waiting` is true until a newer request has its first results."""
        suggestions, document = self.suggestions, self._document
        row_index = suggestions.current_row_index if suggestions else None
        is_other_row = row_index != document.get_caret_span()[0]
        self.candidate_list.set_display_state(
            is_stale or is_other_row or is_waiting, "Looking…" if is_waiting else _PLACEHOLDER_TEXT
        )
        if not suggestions:
            return
        self.original_label.setEnabled(not self.candidate_list.is_dimmed)
        starred_texts = suggestions.get_starred_texts()
        for index, candidate in enumerate(self.listed_candidates):
            self.candidate_list.set_badge(index, "★" * (candidate.text in starred_texts), "starred")
        if row_index is None:
            heading = "This line was deleted"
        else:
            name = f"line {get_line_number(document, row_index)}"
            if is_stale:
                heading = f"Out of date: {name} or its setting has changed"
            elif document.texts[row_index] != suggestions.original_reference.text:
                heading = f"Your {name} was"
            else:
                heading = f"Your {name}"
        self.heading_label.setText(heading)

    def _activate_current_item(self) -> None:
        if self.candidate:
            self.candidate_activated.emit()
        elif self.candidate_list.footer is not None:
            self.show_weak_candidates()


def get_line_number(document: PoemDocument, row_index: int) -> int:
    """Return the 1-based verse line number of `row_index`. An open form does not count its stanza breaks."""
    counts_blank_rows = bool(document.form.length)
    texts = document.get_poem().verse_texts[:row_index]
    return 1 + sum(text is not None and (counts_blank_rows or bool(text.strip())) for text in texts)


def _format_original(suggestions: SuggestionSet) -> str:
    """Return the start of the row's original text as escaped HTML, with the span to replace underlined."""
    text = suggestions.original_reference.text
    if not text.strip():
        return "<i>empty</i>"
    if len(text) > _MAX_ORIGINAL_LENGTH:
        text = f"{text[:_MAX_ORIGINAL_LENGTH]}…"
    start, end = suggestions.request.replace_span or (0, 0)
    return f"{escape(text[:start])}<u>{escape(text[start:end])}</u>{escape(text[end:])}"


def _create_entry(suggestions: SuggestionSet, candidate: Candidate) -> CandidateEntry:
    """Return the entry for `candidate`. A changed rhyme partner is included, in the poem's order."""
    request, caption = suggestions.request, candidate.summary
    changes = sorted([(request.row, candidate.text), *filter(None, [candidate.partner])])
    if candidate.partner:
        caption = f"Also changes line {get_line_number(suggestions.document, candidate.partner[0])}. {caption}".strip()
    lines = tuple(
        (text.strip(), find_changed_spans(suggestions.get_original_text(row_index), text.strip()))
        for row_index, text in changes
    )
    return CandidateEntry(lines, caption, candidate.is_weak)
