"""Paints stress marks, foot boundaries, underlines and highlights. Each has a distinct shape as well as a color."""

from collections.abc import Iterable, Iterator

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPainterPath, QPen, QTextCharFormat, QTextLayout

from bard_desktop.poem.model import Spans
from bard_desktop.prosody.scansion.scanner import Scansion
from bard_desktop.prosody.sound_patterns import ALLITERATION, INTERNAL_RHYME
from bard_desktop.prosody.tokenizer import split_words
from bard_desktop.ui.editor.utf16 import convert_to_utf16_offset
from bard_desktop.ui.theme import Theme

# Heights above the baseline, in pixels at a scale of 1.
MARK_BOTTOM, MARK_TOP = 17.5, 23.5
_TINT_TOP, _TINT_DEPTH = 15.0, 5.0
_SELECTION_TOP = 16.5


class RowGeometry:
    """Maps character offsets in a row's `text` to the coordinates of its `layout`."""

    def __init__(self, layout: QTextLayout, text: str) -> None:
        self.layout, self.text = layout, text
        self._has_surrogate_pairs = convert_to_utf16_offset(text, len(text)) != len(text)

    @classmethod
    def from_text(
        cls, text: str, font: QFont, width: float = 1e6, line_height: float = 0, italic_spans: Spans = ()
    ) -> RowGeometry:
        """Return the geometry of `text` wrapped to `width`, with `line_height` pixels between baselines."""
        layout = QTextLayout(text, font)
        layout.setFormats([_create_italic_range(text, start, end) for start, end in italic_spans])
        layout.beginLayout()
        while (line := layout.createLine()).isValid():
            line.setLineWidth(width)
            line.setPosition(QPointF(0, line.lineNumber() * line_height))
        layout.endLayout()
        return cls(layout, text)

    def iterate_span_extents(self, start: int, end: int) -> Iterator[tuple[float, float, float]]:
        """Yield (left, right, baseline) of the span from `start` to `end`, once per visual line that it covers."""
        if self._has_surrogate_pairs:
            start, end = convert_to_utf16_offset(self.text, start), convert_to_utf16_offset(self.text, end)
        first = self.layout.lineForTextPosition(start)
        if not first.isValid():
            return
        for line_index in range(first.lineNumber(), self.layout.lineCount()):
            line = self.layout.lineAt(line_index)
            line_start = line.textStart()
            stop = line_start + line.textLength()
            left, right = line.cursorToX(max(start, line_start))[0], line.cursorToX(min(end, stop))[0]  # type: ignore[index]
            yield left, right, line.y() + line.ascent()
            if end <= stop:
                return


def _create_italic_range(text: str, start: int, end: int) -> QTextLayout.FormatRange:
    format_range, character_format = QTextLayout.FormatRange(), QTextCharFormat()
    character_format.setFontItalic(True)
    format_range.format = character_format
    format_range.start = convert_to_utf16_offset(text, start)
    format_range.length = convert_to_utf16_offset(text, end) - format_range.start
    return format_range


class MarkPainter:
    """Paints the marks of one row. `painter` must be translated to the origin of the row's layout."""

    def __init__(self, painter: QPainter, geometry: RowGeometry, theme: Theme, scale: float) -> None:
        self.painter, self.geometry, self.theme, self.scale = painter, geometry, theme, scale

    def draw_stress_marks(self, scansion: Scansion, corrected: Iterable[int] = ()) -> None:
        """Draw a stroke for a stress, a short stroke for a promoted beat and a breve for an unstressed syllable.

        `corrected` contains the indices of user-corrected words, which are also marked with a dot. Words with a
        predicted pronunciation are marked with a question mark and a dotted underline.
        """
        scale, theme, corrected = self.scale, self.theme, set(corrected)
        last_guessed_syllables = {
            syllable.word_index: syllable
            for syllable in scansion.syllables
            if syllable.word_index in scansion.guessed_word_indices
        }
        for syllable in scansion.syllables:
            for left, right, baseline in self.geometry.iterate_span_extents(syllable.start, syllable.end):
                x, bottom = (left + right) / 2, baseline - MARK_BOTTOM * scale
                is_corrected, is_guessed = (
                    syllable.word_index in corrected,
                    last_guessed_syllables.get(syllable.word_index) is syllable,
                )
                is_stressed = syllable.stressed and not syllable.promoted
                color = theme.fault if syllable.fault else theme.accent if is_stressed or is_corrected else theme.faint
                self._set_pen(color, 1.6 if is_stressed else 1.2)
                if is_stressed or syllable.beat:
                    height = (MARK_TOP - MARK_BOTTOM) * scale * (1 if is_stressed else 0.7)
                    self.painter.drawLine(QLineF(x - height * 0.28, bottom, x + height * 0.28, bottom - height))
                else:
                    self.painter.drawArc(QRectF(x - 3 * scale, bottom - 6.5 * scale, 6 * scale, 6 * scale), 2880, 2880)
                if is_corrected:
                    self._set_pen(color, 2.6)
                    self.painter.drawPoint(QPointF(x + 6 * scale, bottom - scale))
                elif is_guessed:
                    self._set_pen(theme.muted, 1)
                    self.painter.drawText(QPointF(x + 4.5 * scale, bottom), "?")
                break
            if syllable.fault:
                self.draw_wavy_underline(syllable.start, syllable.end, theme.fault)
        words = split_words(scansion.text) if scansion.guessed_word_indices else []
        for index in scansion.guessed_word_indices:
            self.draw_underline(words[index].start, words[index].end, theme.muted, Qt.PenStyle.DotLine)

    def draw_foot_boundaries(self, scansion: Scansion) -> None:
        """Draw a bar between the feet of `scansion`, and a double bar at its caesura, above the ascenders."""
        scale = self.scale
        for start, end, is_caesura in scansion.find_boundaries():
            for left, right, baseline in list(self.geometry.iterate_span_extents(start, end))[:1]:
                x = (left + right) / 2
                self._set_pen(self.theme.accent if is_caesura else self.theme.faint, 1)
                for bar_x in (x - 1.3 * scale, x + 1.3 * scale) if is_caesura else (x,):
                    self.painter.drawLine(
                        QLineF(bar_x, baseline - (MARK_TOP + 3) * scale, bar_x, baseline - (MARK_BOTTOM - 1) * scale)
                    )

    def draw_sound_pattern(self, kind: str, start: int, end: int) -> None:
        """Draw an underline for alliteration, an outline for internal rhyme, or a dashed underline for repetition."""
        if kind == ALLITERATION:
            self.draw_underline(start, min(end, start + 2), self.theme.accent, Qt.PenStyle.SolidLine, 2.2)
        elif kind == INTERNAL_RHYME:
            self.draw_outline(start, end, self.theme.accent, Qt.PenStyle.SolidLine)
        else:
            self.draw_underline(start, end, self.theme.varied, Qt.PenStyle.DashLine, 1.4, 6)

    def draw_model_span(self, start: int, end: int) -> None:
        for depth in (3, 5.5):
            self.draw_underline(start, end, self.theme.model, Qt.PenStyle.SolidLine, 1, depth)

    def draw_end_word(self, start: int, end: int, rhyme_label: str, is_missed: bool) -> None:
        """Draw the highlight of `rhyme_label`, or a dashed outline if `is_missed`."""
        if is_missed:
            self.draw_outline(start, end, self.theme.fault, Qt.PenStyle.DashLine)
            return
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(self.theme.get_rhyme_color(rhyme_label))
        self._draw_boxes(start, end)
        self.painter.setBrush(Qt.BrushStyle.NoBrush)

    def draw_selection(self, start: int, end: int, includes_line_break: bool) -> None:
        """Fill the background of selected text with the accent color, below the stress marks."""
        scale = self.scale
        for left, right, baseline in self.geometry.iterate_span_extents(start, end):
            width, top = right - left + 4 * scale * includes_line_break, baseline - _SELECTION_TOP * scale
            box = QRectF(left, top, width, (_SELECTION_TOP + _TINT_DEPTH + 0.5) * scale)
            self.painter.fillRect(box.toRect(), self.theme.accent)

    def draw_outline(self, start: int, end: int, color: QColor, style: Qt.PenStyle) -> None:
        self._set_pen(color, 1, style)
        self._draw_boxes(start, end)

    def draw_underline(
        self, start: int, end: int, color: QColor, style: Qt.PenStyle, width: float = 1.2, depth: float = 3.5
    ) -> None:
        self._set_pen(color, width, style)
        for left, right, baseline in self.geometry.iterate_span_extents(start, end):
            self.painter.drawLine(QLineF(left, baseline + depth * self.scale, right, baseline + depth * self.scale))

    def draw_wavy_underline(self, start: int, end: int, color: QColor) -> None:
        self._set_pen(color, 1.2)
        step = 3 * self.scale
        for left, right, baseline in self.geometry.iterate_span_extents(start, end):
            y = baseline + 4.5 * self.scale
            path = QPainterPath(QPointF(left, y))
            for segment in range(max(2, round((right - left) / step))):
                path.quadTo(
                    left + (segment + 0.5) * step, y + step * (-0.8) ** (segment % 2), left + (segment + 1) * step, y
                )
            self.painter.drawPath(path)

    def _draw_boxes(self, start: int, end: int) -> None:
        scale = self.scale
        for left, right, baseline in self.geometry.iterate_span_extents(start, end):
            box = QRectF(left, baseline, right - left, 0)
            box.adjust(-2 * scale, -_TINT_TOP * scale, 2 * scale, _TINT_DEPTH * scale)
            self.painter.drawRoundedRect(box, 4 * scale, 4 * scale)

    def _set_pen(self, color: QColor, width: float, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> None:
        self.painter.setPen(QPen(color, width * self.scale, style, Qt.PenCapStyle.RoundCap))
