"""The practice dialog, which checks a student's stress marks against the scansion of each line."""

from bisect import bisect_left
from collections.abc import Collection
from dataclasses import replace

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QWidget

from bard_desktop.common.errors import BardError
from bard_desktop.common.formatting import format_quantity
from bard_desktop.poem.model import Line, Spans
from bard_desktop.prosody.scansion.grading import find_stress_errors
from bard_desktop.prosody.scansion.scanner import Scansion
from bard_desktop.prosody.tokenizer import split_words
from bard_desktop.ui.dialogs.base import BaseDialog, StandardButton
from bard_desktop.ui.document.poem_document import PoemDocument
from bard_desktop.ui.editor.mark_painter import MARK_TOP, MarkPainter, RowGeometry
from bard_desktop.ui.editor.row_renderer import FONT_SIZE, LINE_HEIGHT, create_editor_font
from bard_desktop.ui.theme import Theme
from bard_desktop.ui.widgets.controls import create_muted_label, create_plain_label, create_row_layout

_SCALE = 1.6
_PADDING = 28  # in pixels
_MAX_LINE_LENGTH = 250  # in characters; a longer line does not fit the dialog
_INSTRUCTIONS = "Say the line aloud, and click each syllable that you stress. The arrow keys and Space work too."


class _SyllableButton(QAbstractButton):
    """A transparent toggle over one syllable. It paints only its hover or focus outline."""

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.hasFocus() or self.underMouse():
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(self.palette().link() if self.hasFocus() else self.palette().mid(), 1))
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)


class PracticeLine(QWidget):
    """Shows one line, with a button for each syllable and with the student's stress marks."""

    stress_changed = Signal()

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.buttons: list[_SyllableButton] = []
        self._theme, self._scansion = theme, Scansion("", None)
        self._italic_spans: Spans = ()
        self._error_indices: Collection[int] | None = None
        self._update_geometry()

    @property
    def entered_stress(self) -> str:
        return "".join("01"[button.isChecked()] for button in self.buttons)

    def show_line(self, scansion: Scansion, italic_spans: Spans, stress: str) -> None:
        for button in self.buttons:
            button.hide()
            button.deleteLater()
        self._scansion, self._italic_spans, self._error_indices, self.buttons = scansion, italic_spans, None, []
        for syllable, digit in zip(scansion.syllables, stress, strict=True):
            button = _SyllableButton(self)
            button.setAccessibleName(scansion.text[syllable.start : syllable.end])
            button.setCheckable(True)
            button.setChecked(digit == "1")
            button.setAttribute(Qt.WidgetAttribute.WA_Hover)
            button.setCursor(Qt.CursorShape.PointingHandCursor)
            button.toggled.connect(self.stress_changed)
            button.show()
            self.buttons.append(button)
        self._update_geometry()
        if self.buttons:
            self.buttons[0].setFocus()

    def set_errors(self, error_indices: Collection[int] | None) -> None:
        """Highlight the syllables at `error_indices`. If it is None (not graded yet), unstressed marks are hidden."""
        self._error_indices = error_indices
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_geometry()

    def paintEvent(self, event: QPaintEvent) -> None:
        syllables = tuple(
            replace(
                syllable, stressed=digit == "1", beat=False, promoted=False, fault=index in (self._error_indices or ())
            )
            for index, (syllable, digit) in enumerate(zip(self._scansion.syllables, self.entered_stress, strict=True))
            if digit == "1" or self._error_indices is not None
        )
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.rect(), self._theme.paper)
            painter.translate(self._origin)
            painter.setPen(self._theme.ink)
            self._geometry.layout.draw(painter, QPointF())
            mark_painter = MarkPainter(painter, self._geometry, self._theme, _SCALE)
            mark_painter.draw_stress_marks(Scansion(self._scansion.text, None, syllables))

    def _update_geometry(self) -> None:
        font, width = create_editor_font(FONT_SIZE * _SCALE), self.width() - 2 * _PADDING
        self._geometry = RowGeometry.from_text(
            self._scansion.text, font, width, LINE_HEIGHT * _SCALE, self._italic_spans
        )
        text_height = self._geometry.layout.boundingRect().height()
        self.setMinimumHeight(round(text_height + 2 * _PADDING))
        self._origin = QPointF(_PADDING, (self.height() - text_height) / 2)
        for button, syllable in zip(self.buttons, self._scansion.syllables, strict=True):
            left, right, baseline = next(self._geometry.iterate_span_extents(syllable.start, syllable.end))
            box = QRectF(left, baseline, right - left, 0).adjusted(-1, -(MARK_TOP + 3) * _SCALE, 1, 7.5 * _SCALE)
            button.setGeometry(box.translated(self._origin).toRect())
        self.update()


class PracticeDialog(BaseDialog):
    """Iterates over the verse lines of `document`, starting at the caret row. It does not modify the poem."""

    def __init__(self, document: PoemDocument, theme: Theme, parent: QWidget | None) -> None:
        """Raise BardError if the poem has no line to scan."""
        texts = document.texts
        rows = [
            row
            for row in document.get_poem().written_rows
            if len(texts[row]) <= _MAX_LINE_LENGTH and split_words(texts[row])
        ]
        if not rows:
            raise BardError(f"Practice needs a line of verse, of up to {_MAX_LINE_LENGTH} characters.")
        super().__init__("Practice Scansion", StandardButton.Close, parent)
        self._rows, self._lines, self._analysis = rows, document.get_poem().lines, document.analysis
        self._pronouncer = document.pronouncer
        self._entered_stresses: dict[int, str] = {}
        self._correct_indices: set[int] = set()
        self._revealed_indices: set[int] = set()
        self.line_view = PracticeLine(theme)
        self.line_view.stress_changed.connect(self._clear_feedback)
        self.position_label, self.score_label = create_plain_label(), create_muted_label()
        self.score_label.setWordWrap(False)
        self.feedback_label = create_plain_label()
        self.feedback_label.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self.feedback_label.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.body_layout.addLayout(
            create_row_layout(self.position_label, self.score_label, stretch=self.position_label)
        )
        self.body_layout.addWidget(self.line_view, 1)
        self.body_layout.addWidget(self.feedback_label)
        self.previous_button = self.add_button("&Previous", lambda: self._show_line(self._index - 1))
        self.next_button = self.add_button("&Next", lambda: self._show_line(self._index + 1))
        self.reveal_button = self.add_button("Show the &Answer", self._show_solution)
        self.check_button = self.add_button("Chec&k", self._grade_stress_marks)
        self.resize(860, 320)
        self._show_line(min(bisect_left(rows, document.get_caret_span()[0]), len(rows) - 1))

    def _get_line(self) -> Line:
        return self._lines[self._rows[self._index]]

    def _get_scansion(self) -> Scansion:
        row = self._rows[self._index]
        analysis = self._analysis.get_analysis_for_row(row).rows[row]
        assert analysis is not None
        return analysis.scansion

    def _show_line(self, index: int) -> None:
        self._index = index
        scansion = self._get_scansion()
        stress = self._entered_stresses.get(index, "0" * len(scansion.syllables))
        self.line_view.show_line(scansion, self._get_line().italic_spans, stress)
        self.position_label.setText(f"Line {index + 1} of {len(self._rows)}")
        self.previous_button.setEnabled(index > 0)
        self.next_button.setEnabled(index + 1 < len(self._rows))
        self._clear_feedback()

    def _clear_feedback(self) -> None:
        self._entered_stresses[self._index] = self.line_view.entered_stress
        self.line_view.set_errors(None)
        self.feedback_label.setText(_INSTRUCTIONS)
        self.check_button.setDefault(True)

    def _grade_stress_marks(self) -> None:
        scansion, stress = self._get_scansion(), self.line_view.entered_stress
        corrections = self._get_line().corrections
        error_indices = find_stress_errors(stress, scansion, self._pronouncer, corrections)
        if error_indices:
            quantity = format_quantity(len(error_indices), "underlined syllable")
            self._show_feedback(f"Not yet. Listen again to the {quantity}.", error_indices)
            return
        self._correct_indices |= {self._index} - self._revealed_indices
        self.score_label.setText(f"{format_quantity(len(self._correct_indices), 'line')} right")
        if stress in (scansion.stress, scansion.beats):
            self._show_feedback(f"Right. {scansion.explanation}")
        else:
            self._show_feedback("Right: the line can be read that way. Show the Answer gives another reading.")

    def _show_solution(self) -> None:
        scansion = self._get_scansion()
        self._revealed_indices.add(self._index)
        self.line_view.show_line(scansion, self._get_line().italic_spans, scansion.stress)
        self._entered_stresses[self._index] = scansion.stress
        self._show_feedback(f"Bard’s reading. {scansion.explanation}")

    def _show_feedback(self, text: str, error_indices: Collection[int] = ()) -> None:
        self.line_view.set_errors(error_indices)
        self.feedback_label.setText(text)
        (self.next_button if self.next_button.isEnabled() and not error_indices else self.check_button).setDefault(True)
