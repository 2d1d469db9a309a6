"""Draws scansion marks and margins over a `PoemTextEdit`, and handles hovers and clicks on them."""

from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QHelpEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextBlockFormat,
    QTextLayout,
    QWheelEvent,
)
from PySide6.QtWidgets import QToolTip

from bard_desktop.poem.rows import TextPosition
from bard_desktop.ui.document.explanations import explain_row
from bard_desktop.ui.document.stress_correction import ScannedWord
from bard_desktop.ui.editor.margin_painter import LEFT_MARGIN_WIDTH, NARROW_RIGHT_MARGIN_WIDTH, RIGHT_MARGIN_WIDTH
from bard_desktop.ui.editor.mark_painter import MARK_BOTTOM, MARK_TOP, MarkPainter, RowGeometry
from bard_desktop.ui.editor.row_renderer import (
    FONT_SIZE,
    LINE_HEIGHT,
    RowRenderer,
    RowRenderState,
    ViewOptions,
    create_editor_font,
)
from bard_desktop.ui.editor.text_edit import PoemTextEdit
from bard_desktop.ui.editor.visible_rows import iterate_visible_rows
from bard_desktop.ui.theme import Theme, load_theme
from bard_desktop.ui.widgets.escaping import format_tooltip

_STANZA_GAP, _HANGING_INDENT, _COLUMN_WIDTH = 14, 28, 500  # in pixels at a scale of 1


class ScansionOverlay(QObject):
    """Filters the viewport events of `text_edit`, and sets its font and margins from `view_options`."""

    column_changed = Signal(int, int)
    """The x coordinates of the text column's left edge and of the right margin's right edge."""
    zoom_requested = Signal(int)

    def __init__(self, text_edit: PoemTextEdit) -> None:
        super().__init__(text_edit)
        self._text_edit, self._viewport = text_edit, text_edit.viewport()
        self._document = document = text_edit.poem_document
        self.view_options = ViewOptions(load_theme("light"), scale=0)
        self._renderer = RowRenderer(ViewOptions(self.view_options.theme), QRectF(), 0, self._text_edit.font())
        self._painted_rows: dict[int, RowRenderState] = {}
        self._visible_rows: list[RowRenderState] = []
        self._visible_rows_key: tuple[object, ...] | None = None
        self.playback_span: tuple[int, int, int] | None = None
        self._text_edit.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        # The scroll bar always takes its width, so the text never shifts. The style sheet hides it if disabled.
        bar = self._text_edit.verticalScrollBar()
        bar.rangeChanged.connect(lambda _, maximum: bar.setEnabled(maximum > 0))
        bar.setEnabled(False)
        self._viewport.setMouseTracking(True)
        self._viewport.setAutoFillBackground(False)
        for signal in (document.changed, document.cursor_moved, document.analysis_completed, document.preview.changed):
            signal.connect(self._invalidate_changed_rows)
        document.preview.changed.connect(self._scroll_to_preview)
        text_edit.document().documentLayout().update.connect(self._discard_visible_rows)
        self.set_view_options(scale=1.0)
        self._viewport.installEventFilter(self)

    def set_view_options(
        self,
        *,
        theme: Theme | None = None,
        scale: float | None = None,
        focus: bool | None = None,
        feet: bool | None = None,
        authorship: bool | None = None,
        pattern_kinds: frozenset[str] | None = None,
    ) -> None:
        """Change the given view options. An argument of None keeps the current value."""
        previous = self.view_options
        self.view_options = ViewOptions(
            theme=previous.theme if theme is None else theme,
            scale=previous.scale if scale is None else scale,
            focus=previous.focus if focus is None else focus,
            feet=previous.feet if feet is None else feet,
            authorship=previous.authorship if authorship is None else authorship,
            pattern_kinds=previous.pattern_kinds if pattern_kinds is None else pattern_kinds,
        )
        scale = self.view_options.scale
        if scale != previous.scale:
            self._text_edit.document().setDefaultFont(create_editor_font(FONT_SIZE * scale))
            row_format = QTextBlockFormat()
            row_format.setLineHeight(round(LINE_HEIGHT * scale), QTextBlockFormat.LineHeightTypes.FixedHeight.value)
            row_format.setLeftMargin(_HANGING_INDENT * scale)
            row_format.setTextIndent(-_HANGING_INDENT * scale)
            stanza_format = QTextBlockFormat(row_format)
            stanza_format.setTopMargin(round(_STANZA_GAP * scale))
            self._text_edit.set_block_formats(row_format, stanza_format)
        self._update_column_layout()
        self._viewport.update()

    def set_playback_span(self, span: tuple[int, int, int] | None) -> None:
        """Underline the (row, start column, end column) that is being played, and scroll to it. None clears it."""
        self.playback_span = span
        if span:
            self._scroll_to_row(span[0])
        self._viewport.update()

    def get_mark_position(self, position: TextPosition) -> QPoint:
        """Return the viewport coordinates of the stress mark above the character at `position`."""
        block = self._text_edit.get_block(position.row)
        left, right, baseline = next(
            RowGeometry(block.layout(), block.text()).iterate_span_extents(position.column, position.column + 1)
        )
        point = QPointF((left + right) / 2, baseline - (MARK_BOTTOM + MARK_TOP) / 2 * self.view_options.scale)
        return (point + block.layout().position() - QPointF(0, self._text_edit.verticalScrollBar().value())).toPoint()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Handle a viewport `event`, and return True to stop its propagation to the text edit."""
        match event:
            case QPaintEvent():
                self._paint_viewport(event)
            case QResizeEvent():
                self._text_edit.viewportEvent(event)
                self._update_column_layout()
            case QMouseEvent() if event.type() in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick):
                return self._handle_mark_click(event)
            case QMouseEvent() if event.type() == QEvent.Type.MouseMove:
                is_on_mark = not event.buttons() and self._find_mark_at(event.position())
                self._viewport.setCursor(
                    Qt.CursorShape.PointingHandCursor if is_on_mark else Qt.CursorShape.IBeamCursor
                )
                return False
            case QWheelEvent() if event.modifiers() & Qt.KeyboardModifier.ControlModifier and event.angleDelta().y():
                event.accept()
                self.zoom_requested.emit(1 if event.angleDelta().y() > 0 else -1)
            case QHelpEvent() if event.type() == QEvent.Type.ToolTip and not self.view_options.focus:
                self._show_tooltip(event)
            case _:
                return False
        return True

    def _paint_viewport(self, event: QPaintEvent) -> None:
        renderer = self._renderer
        region = event.region()
        rows = [
            (state, self._text_edit.get_block(state.row).layout())
            for state in self._get_visible_rows()
            if region.intersects(renderer.get_row_rect(state))
        ]
        with QPainter(self._viewport) as painter:
            renderer.configure_painter(painter)
            painter.fillRect(event.rect(), self.view_options.theme.paper)
            for state, layout in rows:
                renderer.draw_background(painter, state, layout)
                if state.selection or self.playback_span:
                    self._draw_active_spans(painter, state, layout)
        self._text_edit.paintEvent(event)
        with QPainter(self._viewport) as painter:
            renderer.configure_painter(painter)
            for state, layout in rows:
                # Qt's update rectangle for an edited row covers one pixel of the adjacent row, which has no marks.
                if state.preview_scansion or region.intersects(renderer.get_row_rect(state).adjusted(0, 1, 0, -1)):
                    renderer.draw_foreground(painter, state, layout)
                self._painted_rows[state.row] = state

    def _draw_active_spans(self, painter: QPainter, state: RowRenderState, layout: QTextLayout) -> None:
        """Draw the selection and `playback_span`. Qt's default selection background would cover the stress marks."""
        theme = self.view_options.theme
        mark_painter = MarkPainter(painter, RowGeometry(layout, state.line.text), theme, self.view_options.scale)
        painter.translate(state.origin)
        if state.selection:
            mark_painter.draw_selection(*state.selection)
        if self.playback_span and self.playback_span[0] == state.row:
            mark_painter.draw_underline(*self.playback_span[1:], theme.accent, Qt.PenStyle.SolidLine, 2.6, 6.2)
        painter.resetTransform()

    def _show_tooltip(self, event: QHelpEvent) -> None:
        state = self._find_row_at(event.pos().y())
        sentences = explain_row(self._document, state.row) if state else []
        if self._find_mark_at(QPointF(event.pos())):
            sentences.append("Click a mark to change its stress.")
        QToolTip.showText(
            event.globalPos(),
            format_tooltip(*sentences),
            self._viewport,
            self._renderer.get_row_rect(state) if state else QRect(),
        )

    def _update_column_layout(self) -> None:
        """Center the text column between its margins, and create a renderer for that geometry."""
        scale, width = self.view_options.scale, self._viewport.width()
        is_wide = width >= (LEFT_MARGIN_WIDTH + 0.8 * _COLUMN_WIDTH + RIGHT_MARGIN_WIDTH) * scale
        left, right = (
            LEFT_MARGIN_WIDTH * scale,
            (RIGHT_MARGIN_WIDTH if is_wide else NARROW_RIGHT_MARGIN_WIDTH) * scale,
        )
        if self.view_options.focus:
            left, right = 1.5 * left, left / 2  # few lines fill the column, so this looks centered
        column_width = max(min(_COLUMN_WIDTH * scale, width - left - right), 60)
        extra_width = max(width - left - right - column_width, 0)
        column = QRectF(round(left + extra_width / 2), 0, round(column_width), 0)
        frame = self._text_edit.document().rootFrame().frameFormat()
        expected_margins = column.left(), width - column.right(), 6 * scale, 8 * scale
        if expected_margins != (frame.leftMargin(), frame.rightMargin(), frame.topMargin(), frame.bottomMargin()):
            self._text_edit.set_margins(*expected_margins)
        self._renderer = RowRenderer(self.view_options, column, width, self._text_edit.font())
        self.column_changed.emit(int(column.left()), int(min(column.right() + right, width)))

    def _discard_visible_rows(self) -> None:
        self._visible_rows_key = None

    def _get_visible_rows(self) -> list[RowRenderState]:
        """Return the render states of the visible rows. They are cached, because a keystroke queries them 3 times."""
        document, scroll = self._document, self._text_edit.verticalScrollBar().value()
        key = document.analysis, document.get_selection(), document.preview.content, self._renderer, scroll
        if key != self._visible_rows_key:
            self._visible_rows = list(iterate_visible_rows(self._text_edit, self.view_options))
            self._visible_rows_key = key
        return self._visible_rows

    def _invalidate_changed_rows(self) -> None:
        """Schedule a repaint of only the rows whose `RowRenderState` has changed."""
        states = {state.row: state for state in self._get_visible_rows()}
        for row in states.keys() | self._painted_rows.keys():
            if states.get(row) != self._painted_rows.get(row):
                for state in filter(None, (states.get(row), self._painted_rows.get(row))):
                    self._viewport.update(self._renderer.get_row_rect(state))
        self._painted_rows = states

    def _scroll_to_preview(self) -> None:
        preview = self._document.preview.content
        if preview and (row := self._document.resolve_row_reference(preview[0])) is not None:
            self._scroll_to_row(row)

    def _scroll_to_row(self, row: int) -> None:
        block = self._text_edit.get_block(row)
        self._text_edit.document().documentLayout().blockBoundingRect(block)  # forces a deferred layout
        bar, top = self._text_edit.verticalScrollBar(), block.layout().position().y()
        min_scroll = top + 2 * LINE_HEIGHT * self.view_options.scale - self._viewport.height()
        bar.setValue(round(min(max(bar.value(), min_scroll), top)))

    def _find_row_at(self, y: float) -> RowRenderState | None:
        return next((state for state in self._get_visible_rows() if state.top <= y < state.top + state.height), None)

    def _find_mark_at(self, point: QPointF) -> TextPosition | None:
        """Return the start of the syllable whose stress mark is at `point`, or None."""
        state, scale = self._find_row_at(point.y()), self.view_options.scale
        if (
            self.view_options.focus
            or state is None
            or state.analysis is None
            or state.preview_scansion
            or state.is_deferred
        ):
            return None
        point = point - state.origin
        geometry = RowGeometry(self._text_edit.get_block(state.row).layout(), state.line.text)
        for syllable in state.analysis.scansion.syllables:
            for left, right, baseline in geometry.iterate_span_extents(syllable.start, syllable.end):
                is_near = abs(point.x() - (left + right) / 2) <= min(max((right - left) / 2, 4 * scale), 9 * scale)
                if is_near and MARK_BOTTOM - 1.5 <= (baseline - point.y()) / scale <= MARK_TOP + 2:
                    return TextPosition(state.row, syllable.start)
        return None

    def _handle_mark_click(self, event: QMouseEvent) -> bool:
        is_left_click = event.button() == Qt.MouseButton.LeftButton and not event.modifiers()
        position = self._find_mark_at(event.position()) if is_left_click else None
        if position and (word := ScannedWord.from_position(self._document, position)):
            self._document.set_selection(position)
            word.toggle_stress()
        return position is not None
