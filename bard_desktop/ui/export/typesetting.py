"""Text layout with identical metrics on a printer, in a PDF and on screen. Lengths are in points."""

import unicodedata
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPen, QTextCharFormat, QTextLayout, QTextOption

from bard_desktop.poem.model import Spans
from bard_desktop.ui.editor.utf16 import convert_from_utf16_offset, convert_to_utf16_offset
from bard_desktop.ui.fonts import create_book_font

UNITS_PER_POINT = 10
"""Device units per point. Font sizes are integers, so text is laid out large and scaled down."""

BLACK, GREY, RUST = "#000000", "#5c5c5c", "#8a3324"


@dataclass(frozen=True)
class TextStyle:
    size: float
    leading: float
    italic: bool = False
    colour: str = BLACK


class TextBox:
    """Plain text wrapped to `width`. Lines after the first are indented by `hanging_indent`."""

    def __init__(
        self,
        text: str,
        style: TextStyle,
        width: float = 10_000,
        hanging_indent: float = 0,
        align: float = 0,
        italic_spans: Spans = (),
    ) -> None:
        """Lay out the text. `align` ranges from 0 (left-aligned) to 1 (right-aligned)."""
        self.text, self.style = text, style
        self._layout = QTextLayout(text, _get_font(style.size, style.italic))
        if italic_spans:
            self._layout.setFormats([_create_italic_range(text, start, end) for start, end in italic_spans])
        self._layout.setCacheEnabled(True)
        option = QTextOption(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignAbsolute)
        option.setUseDesignMetrics(True)
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        option.setTabStopDistance(2 * style.size * UNITS_PER_POINT)
        self._layout.setTextOption(option)
        self._layout.beginLayout()
        self.width = self.height = 0.0
        while (line := self._layout.createLine()).isValid():
            left = hanging_indent if self.height else 0
            line.setLineWidth((width - left) * UNITS_PER_POINT)
            line_width = line.naturalTextWidth() / UNITS_PER_POINT
            self.height += style.leading
            # Keep the baseline spacing constant, even where a fallback font is taller.
            baseline = self.height - 0.3 * style.size
            line.setPosition(
                QPointF(
                    (left + align * (width - left - line_width)) * UNITS_PER_POINT,
                    baseline * UNITS_PER_POINT - line.ascent(),
                )
            )
            self.width = max(self.width, left + line_width)
        self._layout.endLayout()
        self._line_indices = range(self._layout.lineCount())

    def get_span_center(self, start: int, end: int) -> tuple[float, float]:
        """Return the (x, y) of the baseline point halfway along `text[start:end]`."""
        start, end = convert_to_utf16_offset(self.text, start), convert_to_utf16_offset(self.text, end)
        line = self._layout.lineForTextPosition(start)
        left, right = (line.cursorToX(offset)[0] for offset in (start, min(end, line.textStart() + line.textLength())))  # type: ignore[index]
        return (left + right) / 2 / UNITS_PER_POINT, (line.y() + line.ascent()) / UNITS_PER_POINT

    def find_missing_characters(self) -> list[str]:
        """Return the visible characters of the painted lines for which no installed font has a glyph."""
        missing = []
        for line in map(self._layout.lineAt, self._line_indices):
            if not any(0 in run.glyphIndexes() for run in line.glyphRuns()):
                continue
            start, end = (
                convert_from_utf16_offset(self.text, line.textStart() + offset) for offset in (0, line.textLength())
            )
            for index, character in enumerate(self.text[start:end], start):
                if character.isspace() or unicodedata.category(character) == "Cf":
                    continue
                runs = line.glyphRuns(convert_to_utf16_offset(self.text, index), convert_to_utf16_offset(character, 1))
                if any(0 in run.glyphIndexes() for run in runs):
                    missing.append(character)
        return missing

    def split_lines(self) -> list[TextBox]:
        """Return one TextBox for each wrapped line."""
        parts = []
        for index in self._line_indices:
            part = copy(self)
            part._line_indices, part.height = range(index, index + 1), self.style.leading
            parts.append(part)
        return parts

    def paint_item(self, painter: QPainter, x: float, y: float) -> None:
        painter.setPen(QColor(self.style.colour))
        origin = QPointF(x * UNITS_PER_POINT, (y - self._line_indices.start * self.style.leading) * UNITS_PER_POINT)
        for index in self._line_indices:
            self._layout.lineAt(index).draw(painter, origin)


@dataclass(frozen=True)
class HorizontalRule:
    width: float
    height: float = 0.5

    def paint_item(self, painter: QPainter, x: float, y: float) -> None:
        painter.fillRect(
            QRectF(
                x * UNITS_PER_POINT, y * UNITS_PER_POINT, self.width * UNITS_PER_POINT, self.height * UNITS_PER_POINT
            ),
            QColor(GREY),
        )


@dataclass(frozen=True)
class StressGlyph:
    """An acute or a breve, centred horizontally on its position. It is drawn, so copied text excludes it."""

    stressed: bool
    height: float = 0

    def paint_item(self, painter: QPainter, x: float, y: float) -> None:
        x, y = x * UNITS_PER_POINT, y * UNITS_PER_POINT
        pen_width = (1.1 if self.stressed else 0.6) * UNITS_PER_POINT
        painter.setPen(QPen(QColor(RUST), pen_width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
        if self.stressed:
            painter.drawLine(
                QPointF(x - 1.5 * UNITS_PER_POINT, y), QPointF(x + 1.5 * UNITS_PER_POINT, y - 6 * UNITS_PER_POINT)
            )
        else:
            painter.drawArc(
                QRectF(
                    x - 2.7 * UNITS_PER_POINT, y - 5.6 * UNITS_PER_POINT, 5.4 * UNITS_PER_POINT, 5.4 * UNITS_PER_POINT
                ),
                180 * 16,
                180 * 16,
            )


@dataclass(frozen=True)
class BoundaryGlyph:
    """A vertical bar between feet, doubled for a caesura, that rises from its position."""

    is_caesura: bool
    height: float = 0

    def paint_item(self, painter: QPainter, x: float, y: float) -> None:
        painter.setPen(QPen(QColor(BLACK if self.is_caesura else GREY), 0.5 * UNITS_PER_POINT))
        for bar_x in (x - 0.9, x + 0.9) if self.is_caesura else (x,):
            painter.drawLine(QPointF(bar_x, y) * UNITS_PER_POINT, QPointF(bar_x, y - 10) * UNITS_PER_POINT)


type LayoutItem = TextBox | HorizontalRule | StressGlyph | BoundaryGlyph


@dataclass
class LayoutBlock:
    """The (x, y, item) entries of a page, or of a part of one that must not be split."""

    items: list[tuple[float, float, LayoutItem]] = field(default_factory=list)
    height: float = 0

    def add_item(self, item: LayoutItem, x: float, y: float) -> None:
        self.items.append((x, y, item))

    def append_item(self, item: LayoutItem, x: float, top_gap: float = 0) -> None:
        """Add `item` below the existing content, after a gap of `top_gap` points."""
        self.add_item(item, x, self.height + top_gap)
        self.height += top_gap + item.height

    def append_block(self, block: LayoutBlock) -> None:
        self.items += [(x, self.height + y, item) for x, y, item in block.items]
        self.height += block.height

    def split_by_line(self) -> list[LayoutBlock]:
        """Return one block for each line of the tallest text, with the other items assigned by y coordinate."""
        x, _, tallest = max(self.items, key=lambda entry: entry[2].height)
        assert isinstance(tallest, TextBox)
        line_blocks = [LayoutBlock([(x, 0, line)], line.height) for line in tallest.split_lines()]
        for x, y, item in self.items:
            if item is not tallest:
                index = min(int(y // tallest.style.leading), len(line_blocks) - 1)
                line_blocks[index].add_item(item, x, y - index * tallest.style.leading)
        return line_blocks

    def split_into_pages(self, top: float, bottom: float) -> list[LayoutBlock]:
        """Return pages that contain the items between the y coordinates `top` and `bottom`, splitting texts by line."""
        if top + self.height <= bottom:
            return [LayoutBlock([(x, top + y, item) for x, y, item in self.items], top + self.height)]
        parts: list[tuple[float, float, LayoutItem]] = []
        for x, y, item in self.items:
            lines: Sequence[LayoutItem] = item.split_lines() if isinstance(item, TextBox) else [item]
            parts += [(x, y + index * line.height, line) for index, line in enumerate(lines)]
        pages, offset = [LayoutBlock()], top
        for x, y, item in sorted(parts, key=lambda part: part[1]):
            if y + offset + item.height > bottom:
                pages.append(LayoutBlock())
                offset = top - y
            pages[-1].add_item(item, x, y + offset)
            pages[-1].height = self.height + offset
        return pages

    def paint_items(self, painter: QPainter) -> None:
        for x, y, item in self.items:
            item.paint_item(painter, x, y)


def _create_italic_range(text: str, start: int, end: int) -> QTextLayout.FormatRange:
    format_range, character_format = QTextLayout.FormatRange(), QTextCharFormat()
    character_format.setFontItalic(True)
    format_range.start = convert_to_utf16_offset(text, start)
    format_range.length = convert_to_utf16_offset(text, end) - format_range.start
    format_range.format = character_format
    return format_range


@cache
def _get_font(size: float, italic: bool) -> QFont:
    font = create_book_font(size, italic)
    font.setPixelSize(round(size * UNITS_PER_POINT))
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    font.setWordSpacing(0.04 * size * UNITS_PER_POINT)
    # Disable alternate glyphs, such as the italic "v" and "w": a substituted glyph has no Unicode mapping in the PDF.
    for feature in ("calt", "rvrn"):
        font.setFeature(QFont.Tag(feature), 0)
    return font
