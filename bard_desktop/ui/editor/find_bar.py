"""Find and Replace in the open poem."""

import re
import unicodedata
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QKeyEvent, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QCheckBox, QFrame, QGridLayout, QLabel, QLineEdit, QTextEdit

from bard_desktop.common.formatting import format_quantity
from bard_desktop.poem.authorship import replace_range
from bard_desktop.poem.model import LineVersion
from bard_desktop.poem.rows import TextPosition, replace_lines
from bard_desktop.poem.versions import set_current_version
from bard_desktop.ui.editor.text_edit import PoemTextEdit
from bard_desktop.ui.widgets.controls import create_button, create_row_layout

_MAX_HIGHLIGHT_COUNT = 100  # on each side of the caret
_HIGHLIGHT_ALPHA = 70
_EQUIVALENT_CHARACTERS = {character: f"[{group}]" for group in ("'‘’", '"“”', " \xa0") for character in group}


class TextMatch(NamedTuple):
    start: TextPosition
    end: TextPosition


def compile_pattern(text: str, match_case: bool, whole_words: bool) -> re.Pattern[str]:
    """Return a pattern for the literal `text`, that ignores quote style and Unicode normalization form."""
    variants = dict.fromkeys((unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)))
    pattern = "|".join(
        "".join(_EQUIVALENT_CHARACTERS.get(character) or re.escape(character) for character in variant)
        for variant in variants
    )
    pattern = rf"(?:{pattern})(?![\u0300-\u036f])"
    if whole_words:
        pattern = rf"(?<!\w)(?<!\w['’]){pattern}(?!\w|['’](?!s\b)\w)"
    return re.compile(pattern, re.NOFLAG if match_case else re.IGNORECASE)


class FindBar(QFrame):
    def __init__(self, text_edit: PoemTextEdit) -> None:
        super().__init__()
        self.setObjectName("notes")
        self._text_edit, self._document = text_edit, text_edit.poem_document
        self.matches: list[TextMatch] = []
        self.find_field = QLineEdit(placeholderText="Find")
        self.replace_field = QLineEdit(placeholderText="Replace with")
        for field in (self.find_field, self.replace_field):
            field.setAccessibleName(field.placeholderText())
        self.case_checkbox, self.words_checkbox = QCheckBox("Match case"), QCheckBox("Whole words")
        self.count_label = QLabel()
        self.replace_button = create_button("Replace", self.replace_match)
        self.replace_all_button = create_button("Replace All", self.replace_all_matches)
        layout = QGridLayout(self)
        layout.setContentsMargins(16, 8, 16, 6)
        layout.setSpacing(6)
        layout.addWidget(self.find_field, 0, 0)
        layout.addWidget(self.replace_field, 1, 0)
        layout.addWidget(create_button("Previous", self.select_previous_match), 0, 1)
        layout.addWidget(create_button("Next", self.select_next_match), 0, 2)
        layout.addWidget(self.replace_button, 1, 1)
        layout.addWidget(self.replace_all_button, 1, 2)
        options_layout = create_row_layout(
            self.case_checkbox, self.words_checkbox, self.count_label, stretch=self.count_label
        )
        self.count_label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        layout.addLayout(options_layout, 2, 0, 1, 2)
        layout.addWidget(create_button("Done", self.dismiss_bar), 2, 2)
        layout.setColumnStretch(0, 1)
        for signal in (self.find_field.textChanged, self.case_checkbox.toggled, self.words_checkbox.toggled):
            signal.connect(self._restart_search)
        self._document.changed.connect(self._update_matches)
        self._document.cursor_moved.connect(self._show_matches)
        self.hide()

    def show_bar(self, focus_replacement: bool = False) -> None:
        """Show the bar, and use the selection as the search text if it is within one row."""
        row, start, end = self._document.get_caret_span()
        anchor, caret = self._document.get_selection()
        self.show()
        self._update_matches()
        if anchor.row == caret.row and start < end and self._get_selected_match() is None:
            self.find_field.setText(self._document.texts[row][start:end])
        field = self.replace_field if focus_replacement and self.find_field.text() else self.find_field
        field.setFocus()
        field.selectAll()

    def dismiss_bar(self) -> None:
        self._text_edit.setFocus()
        self.hide()
        self._text_edit.setExtraSelections([])

    def select_next_match(self) -> None:
        self._select_match_from(max(self._document.get_selection()))

    def select_previous_match(self) -> None:
        self._ensure_bar_visible()
        position = min(self._document.get_selection())
        if self.matches:
            preceding_matches = (match for match in reversed(self.matches) if match.end <= position)
            self._select_match(next(preceding_matches, self.matches[-1]))

    def replace_match(self) -> None:
        """Replace the selected match, if there is one, and select the next."""
        if match := self._get_selected_match():
            self._replace_matches([match])
        self.select_next_match()

    def replace_all_matches(self) -> None:
        if matches := self.matches:
            self._replace_matches(matches)
            self._document.messages.post_message(f"Made {format_quantity(len(matches), 'replacement')}.")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.dismiss_bar()
        elif event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif self.replace_field.hasFocus():
            self.replace_match()
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.select_previous_match()
        else:
            self.select_next_match()

    def _replace_matches(self, matches: list[TextMatch]) -> None:
        """Replace the sorted `matches` in one undo step. Each changed row keeps its previous text as a version."""
        document, replacement = self._document, " ".join(self.replace_field.text().splitlines())
        if document.smart_punctuation_enabled:
            replacement = re.sub(r"(?<=\w)'(?=\w)", "’", replacement)
        lines = document.get_poem().lines
        versions: dict[int, LineVersion] = {}
        for (row, start), (_, end) in reversed(matches):
            text = self._copy_capitalization(replacement, lines[row].text[start:end])
            versions[row] = replace_range(versions.get(row, lines[row].current_version), start, end, text, False)
        new_lines = {row: set_current_version(lines[row], version) for row, version in versions.items()}
        row, start = matches[0].start
        document.commit_rows(replace_lines(document.rows, new_lines), TextPosition(row, start + len(replacement)))

    def _copy_capitalization(self, replacement: str, matched_text: str) -> str:
        """Capitalize `replacement` if a lower-case search matched a capitalized word, as at the start of a line."""
        if self.find_field.text().islower() and matched_text[0].isupper():
            return replacement[:1].upper() + replacement[1:]
        return replacement

    def _ensure_bar_visible(self) -> None:
        if self.isHidden():
            self.show()
            self._update_matches()

    def _restart_search(self) -> None:
        self._update_matches()
        self._select_match_from(min(self._document.get_selection()))

    def _select_match_from(self, position: TextPosition) -> None:
        self._ensure_bar_visible()
        if self.matches:
            self._select_match(next((match for match in self.matches if match.start >= position), self.matches[0]))

    def _select_match(self, match: TextMatch) -> None:
        self._document.set_selection(*match)
        self._text_edit.ensureCursorVisible()

    def _get_selected_match(self) -> TextMatch | None:
        selection = TextMatch(*sorted(self._document.get_selection()))
        return selection if selection in self.matches else None

    def _update_matches(self) -> None:
        if self.isHidden():
            return
        text = self.find_field.text()
        pattern = compile_pattern(text, self.case_checkbox.isChecked(), self.words_checkbox.isChecked())
        self.matches = [
            TextMatch(TextPosition(row, match.start()), TextPosition(row, match.end()))
            for row, row_text in enumerate(self._document.texts if text else ())
            for match in pattern.finditer(row_text)
        ]
        for button in (self.replace_button, self.replace_all_button):
            button.setEnabled(bool(self.matches))
        self._show_matches()

    def _show_matches(self) -> None:
        if self.isHidden():
            return
        position = min(self._document.get_selection())
        index = sum(match.start < position for match in self.matches)
        if self._get_selected_match():
            self.count_label.setText(f"{index + 1:,} of {len(self.matches):,}")
        else:
            self.count_label.setText(f"{len(self.matches):,} found" if self.find_field.text() else "")
        color, highlight_format = QColor(self.palette().link().color()), QTextCharFormat()
        color.setAlpha(_HIGHLIGHT_ALPHA)
        highlight_format.setBackground(color)
        highlight_format.setFontUnderline(True)  # A background color alone resembles a rhyme highlight.
        highlight_format.setUnderlineColor(self.palette().link().color())
        highlights = []
        for match in self.matches[max(0, index - _MAX_HIGHLIGHT_COUNT) : index + _MAX_HIGHLIGHT_COUNT]:
            cursor = QTextCursor(self._text_edit.document())
            cursor.setPosition(self._text_edit.convert_to_qt_position(match.start))
            cursor.setPosition(self._text_edit.convert_to_qt_position(match.end), QTextCursor.MoveMode.KeepAnchor)
            highlight = QTextEdit.ExtraSelection()
            highlight.cursor, highlight.format = cursor, highlight_format
            highlights.append(highlight)
        self._text_edit.setExtraSelections(highlights)
