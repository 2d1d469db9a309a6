"""Paints a row's margins: line number and lock on the left; rhyme label, syllable count and verdict on the right."""

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

from bard_desktop.poem.model import Line
from bard_desktop.prosody.rhyme.classification import RhymeKind
from bard_desktop.prosody.scansion.classification import Verdict
from bard_desktop.prosody.scansion.scanner import Scansion
from bard_desktop.ui.document.explanations import format_verdict
from bard_desktop.ui.theme import Theme

# Widths in pixels at a scale of 1.
LEFT_MARGIN_WIDTH, RIGHT_MARGIN_WIDTH, NARROW_RIGHT_MARGIN_WIDTH = 62, 200, 76
_RHYME_OFFSET, _COUNT_OFFSET, _VERDICT_OFFSET = 27, 64, 74
_MIN_NOTE_WIDTH = 30
_RHYME_SYMBOLS: dict[RhymeKind | None, str] = {
    RhymeKind.SLANT: "≈",
    RhymeKind.HISTORICAL: "≈",
    RhymeKind.IDENTICAL: "=",
}


class MarginPainter:
    """Paints the margins of one row around `text_rect`, aligned to the `baseline` of its first visual line."""

    def __init__(
        self, painter: QPainter, theme: Theme, scale: float, text_rect: QRectF, width: float, baseline: float
    ) -> None:
        self.painter, self.theme, self.scale = painter, theme, scale
        self.left, self.right, self.width = (
            text_rect.left(),
            text_rect.right(),
            min(width, text_rect.right() + RIGHT_MARGIN_WIDTH * scale),
        )
        self.metrics = QFontMetricsF(painter.font())
        self.baseline = baseline
        self._note_width = self.width - self.right - (_VERDICT_OFFSET + 4) * scale

    def draw_line_number(self, number: int, is_current: bool) -> None:
        self._draw_text(str(number), self.left - 20 * self.scale, self.theme.ink if is_current else self.theme.muted, 1)

    def draw_status_icon(self, line: Line) -> None:
        """Draw a lock icon if `line` is locked, or else a star icon if it has starred suggestions."""
        scale, painter = self.scale, self.painter
        x = self.left - 14 * scale
        if line.locked:
            painter.setPen(QPen(self.theme.accent, 1.2 * scale))
            painter.drawArc(QRectF(x + 1.5 * scale, self.baseline - 10 * scale, 4 * scale, 8 * scale), 0, 2880)
            painter.fillRect(QRectF(x, self.baseline - 6 * scale, 7 * scale, 6 * scale), self.theme.accent)
        elif line.starred:
            self._draw_text("★", x + 4 * scale, self.theme.varied, 0.5)

    def draw_note_icon(self) -> None:
        """Draw the note icon to the left of the line number, for a row that has a private note."""
        scale = self.scale
        page = QRectF(self.left - 47 * scale, self.baseline - 10 * scale, 8 * scale, 10 * scale)
        self.painter.setPen(QPen(self.theme.accent, scale))
        self.painter.drawRoundedRect(page, scale, scale)
        for y in (page.top() + 3.5 * scale, page.top() + 6.5 * scale):
            self.painter.drawLine(QLineF(page.left() + 2.5 * scale, y, page.right() - 2.5 * scale, y))

    def draw_blank_row_placeholder(self) -> None:
        self.painter.setPen(QPen(self.theme.rule, self.scale))
        y = round(self.baseline + 5 * self.scale) + 0.5
        self.painter.drawLine(QLineF(self.left, y, self.right, y))

    def draw_rhyme_label(
        self, label: str, kind: RhymeKind | None = None, detected: bool = False, missed: bool = False
    ) -> None:
        """Draw `label` on a filled rounded rectangle if `detected`, in a dashed outline if `missed`, or else as text.

        An imperfect rhyme `kind` adds a prefix symbol.
        """
        scale, theme = self.scale, self.theme
        text = ("≠" if missed else _RHYME_SYMBOLS.get(kind, "")) + label
        x = self.right + _RHYME_OFFSET * scale
        if detected or missed:
            half_width = max(10 * scale, self.metrics.horizontalAdvance(text) / 2 + 4 * scale)
            self.painter.setPen(QPen(theme.fault, scale, Qt.PenStyle.DashLine) if missed else QPen(Qt.PenStyle.NoPen))
            self.painter.setBrush(Qt.BrushStyle.NoBrush if missed else theme.get_rhyme_color(label))
            self.painter.drawRoundedRect(
                QRectF(x - half_width, self.baseline - 14 * scale, 2 * half_width, 20 * scale), 10 * scale, 10 * scale
            )
            self.painter.setBrush(Qt.BrushStyle.NoBrush)
        self._draw_text(text, x, theme.fault if missed else theme.ink if detected else theme.muted, 0.5)

    def draw_verdict(self, scansion: Scansion) -> None:
        theme = self.theme
        color = {Verdict.OFF: theme.fault, Verdict.VARIED: theme.varied}.get(scansion.verdict, theme.muted)
        count = str(len(scansion.syllables))
        self._draw_text(
            count, self.right + _COUNT_OFFSET * self.scale, color if scansion.verdict is Verdict.OFF else theme.muted, 1
        )
        label = format_verdict(scansion)
        if "," in label and self.metrics.horizontalAdvance(label) > self._note_width:
            label = f"{len(scansion.notes)} variations"
        self.draw_note(label, color)

    def draw_note(self, text: str, color: QColor) -> None:
        if self._note_width > _MIN_NOTE_WIDTH * self.scale:
            text = self.metrics.elidedText(text, Qt.TextElideMode.ElideRight, self._note_width)
            self._draw_text(text, self.right + _VERDICT_OFFSET * self.scale, color, 0)

    def _draw_text(self, text: str, x: float, color: QColor, alignment: float) -> None:
        """Draw `text` at `x`. `alignment` is 0 for left, 0.5 for center and 1 for right."""
        self.painter.setPen(color)
        if alignment:
            x -= alignment * self.metrics.horizontalAdvance(text)
        self.painter.drawText(QPointF(x, self.baseline), text)
