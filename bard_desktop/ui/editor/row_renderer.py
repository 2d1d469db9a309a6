"""Renders one row: its background highlights, its scansion marks, its margins and a suggestion preview."""

from collections import OrderedDict
from dataclasses import dataclass
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QFont, QPainter, QPicture, QTextLayout

from bard_desktop.poem.analysis.analyzer import RowAnalysis
from bard_desktop.poem.model import Line
from bard_desktop.prosody.scansion.scanner import Scansion
from bard_desktop.prosody.sound_patterns import SoundPattern
from bard_desktop.ui.document.explanations import ROW_KIND_LABELS
from bard_desktop.ui.document.stress_correction import find_corrected_word_indices
from bard_desktop.ui.editor import margin_painter
from bard_desktop.ui.editor.mark_painter import MarkPainter, RowGeometry
from bard_desktop.ui.fonts import create_book_font
from bard_desktop.ui.theme import Theme

# In pixels at a scale of 1, where a sonnet and its title fit a screen 720 pixels high.
FONT_SIZE, LINE_HEIGHT = 18, 36
BASELINE_OFFSET = 28  # the part of LINE_HEIGHT above the baseline
_MAX_CACHED_PICTURES = 200


@dataclass(frozen=True)
class ViewOptions:
    theme: Theme
    scale: float = 1.0
    focus: bool = False
    feet: bool = False
    authorship: bool = False
    pattern_kinds: frozenset[str] = frozenset()


class RowRenderState(NamedTuple):
    """Every input to the rendering of one row. A row is repainted when its state changes."""

    row: int
    top: int
    height: int
    origin: QPointF
    """The origin of the row's text layout, in viewport coordinates."""
    line_number: int | None
    line: Line
    analysis: RowAnalysis | None
    expected_rhyme: str | None
    refrain_index: int | None
    is_current: bool
    preview_scansion: Scansion | None
    sound_patterns: tuple[SoundPattern, ...]
    is_linked_repeat: bool
    requirement: str
    """See `Form.describe_requirement`."""
    selection: tuple[int, int, bool] | None
    """The selected columns, and whether the selection includes the line break."""
    is_deferred: bool
    """Whether the row is `AnalysisCache.deferred_row`, which has no valid scansion."""


def create_editor_font(pixel_size: float, italic: bool = False) -> QFont:
    font = create_book_font(pixel_size, italic)
    font.setPixelSize(round(pixel_size))
    font.setWordSpacing(pixel_size / 12)
    font.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    return font


class RowRenderer:
    """Renders rows with fixed `view_options`, for a text `column` in a viewport of `width` pixels."""

    def __init__(self, view_options: ViewOptions, column: QRectF, width: int, font: QFont) -> None:
        self.view_options, self.column, self.width = view_options, column, width
        self.font = QFont(font)
        self.font.setPixelSize(round(12 * view_options.scale))
        # Enter moves the rows below it without changing them, so their marks are in an LRU cache of pictures.
        self._picture_cache: OrderedDict[object, tuple[Scansion, QPicture]] = OrderedDict()

    def get_row_rect(self, state: RowRenderState) -> QRect:
        return QRect(0, state.top, self.width, state.height)

    def configure_painter(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(self.font)

    def draw_background(self, painter: QPainter, state: RowRenderState, layout: QTextLayout) -> None:
        theme, analysis = self.view_options.theme, state.analysis
        if self.view_options.focus:
            return
        if state.is_current:
            self._draw_row_highlight(painter, state)
        if state.is_deferred:
            return
        if analysis and (word := analysis.end_word) and (analysis.rhyme or analysis.missed_rhyme):
            painter.translate(state.origin)
            mark_painter = MarkPainter(painter, RowGeometry(layout, state.line.text), theme, self.view_options.scale)
            mark_painter.draw_end_word(word.start, word.end, analysis.rhyme or "", analysis.missed_rhyme)
            painter.resetTransform()

    def draw_foreground(self, painter: QPainter, state: RowRenderState, layout: QTextLayout) -> None:
        view_options = self.view_options
        margin = margin_painter.MarginPainter(
            painter, view_options.theme, view_options.scale, self.column, self.width, self._get_baseline(state)
        )
        if state.preview_scansion:
            self._draw_preview(painter, state, state.preview_scansion)
            margin.draw_note("preview", view_options.theme.model)
        elif state.analysis is None and state.line_number:
            margin.draw_blank_row_placeholder()
        if view_options.focus:
            return
        if state.line.note.strip():
            margin.draw_note_icon()
        if not (state.line.is_verse or state.preview_scansion):
            margin.draw_note(ROW_KIND_LABELS[state.line.kind].lower(), view_options.theme.muted)
        if state.line_number is None:
            return
        margin.draw_line_number(state.line_number, state.is_current)
        margin.draw_status_icon(state.line)
        if not state.preview_scansion:
            self._draw_right_margin(state, margin)
            if state.analysis and not state.is_deferred:
                painter.drawPicture(state.origin, self._get_marks_picture(state, state.analysis.scansion, layout))

    def _get_baseline(self, state: RowRenderState) -> float:
        return state.top + BASELINE_OFFSET * self.view_options.scale

    def _draw_row_highlight(self, painter: QPainter, state: RowRenderState) -> None:
        scale = self.view_options.scale
        left = self.column.left() - (margin_painter.LEFT_MARGIN_WIDTH - 12) * scale
        right = min(self.column.right() + margin_painter.RIGHT_MARGIN_WIDTH * scale, self.width)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(self.view_options.theme.current)
        painter.drawRoundedRect(QRectF(left, state.top, right - left, state.height), 6 * scale, 6 * scale)
        painter.setBrush(Qt.BrushStyle.NoBrush)

    def _get_marks_picture(self, state: RowRenderState, scansion: Scansion, layout: QTextLayout) -> QPicture:
        line = state.line
        # The cache entry keeps `scansion` alive, so its id cannot be reused.
        key = id(scansion), line.model_spans, line.italic_spans, state.sound_patterns, layout.lineAt(0).y()
        if key in self._picture_cache:
            self._picture_cache.move_to_end(key)
        else:
            if len(self._picture_cache) > _MAX_CACHED_PICTURES:
                self._picture_cache.popitem(last=False)
            picture = QPicture()
            with QPainter(picture) as painter:
                self.configure_painter(painter)
                self._draw_marks(
                    MarkPainter(
                        painter, RowGeometry(layout, line.text), self.view_options.theme, self.view_options.scale
                    ),
                    state,
                    scansion,
                )
            self._picture_cache[key] = scansion, picture
        return self._picture_cache[key][1]

    def _draw_marks(self, mark_painter: MarkPainter, state: RowRenderState, scansion: Scansion) -> None:
        mark_painter.draw_stress_marks(scansion, find_corrected_word_indices(scansion.text, state.line.corrections))
        if self.view_options.feet:
            mark_painter.draw_foot_boundaries(scansion)
        for start, end in state.line.model_spans if self.view_options.authorship else ():
            mark_painter.draw_model_span(start, end)
        for pattern in state.sound_patterns:
            mark_painter.draw_sound_pattern(pattern.kind, pattern.start, pattern.end)

    def _draw_right_margin(self, state: RowRenderState, margin: margin_painter.MarginPainter) -> None:
        analysis, theme = state.analysis, self.view_options.theme
        if state.refrain_index is not None and (analysis is None or state.is_linked_repeat):
            margin.draw_note(f"repeats line {state.refrain_index + 1}", theme.muted)
        elif state.refrain_index is not None and analysis and analysis.missed_refrain and not state.line.unlinked:
            margin.draw_note(f"≠ refrain, line {state.refrain_index + 1}", theme.fault)
        elif state.requirement and analysis is None:
            margin.draw_note(state.requirement, theme.muted)
        elif state.requirement and analysis and analysis.missed_refrain:
            margin.draw_note(f"≠ {state.requirement}", theme.fault)
        elif analysis and not state.is_deferred:
            margin.draw_verdict(analysis.scansion)
        if analysis and analysis.rhyme and not analysis.missed_rhyme:
            margin.draw_rhyme_label(analysis.rhyme, analysis.rhyme_kind, detected=True)
        elif state.expected_rhyme:
            margin.draw_rhyme_label(state.expected_rhyme, missed=bool(analysis and analysis.missed_rhyme))

    def _draw_preview(self, painter: QPainter, state: RowRenderState, scansion: Scansion) -> None:
        """Draw the suggestion in `scansion` over the row, in italics and with its stress marks."""
        theme, scale = self.view_options.theme, self.view_options.scale
        painter.fillRect(self.get_row_rect(state), theme.paper)
        self._draw_row_highlight(painter, state)
        geometry = RowGeometry.from_text(scansion.text, create_editor_font(FONT_SIZE * scale, italic=True))
        line = geometry.layout.lineAt(0)
        painter.translate(self.column.left(), self._get_baseline(state) - line.ascent())
        painter.scale(min(1, self.column.width() / max(line.naturalTextWidth(), 1)), 1)
        painter.setPen(theme.model)
        geometry.layout.draw(painter, QPointF())
        if not self.view_options.focus:
            MarkPainter(painter, geometry, theme, scale).draw_stress_marks(scansion)
        painter.resetTransform()
