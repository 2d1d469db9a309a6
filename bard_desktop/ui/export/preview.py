"""The page preview of the export dialog."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPalette, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QWidget

from bard_desktop.poem.export.options import PaperSize
from bard_desktop.ui.export.typesetting import UNITS_PER_POINT, LayoutBlock

_PAGE_MARGIN = 16  # pixels around each page


class PagePreview(QAbstractScrollArea):
    """Stacks pages vertically, scaled to the viewport width. Only visible pages are painted."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.pages: Sequence[LayoutBlock] = ()
        self._paper = PaperSize.A4
        self.setAccessibleName("Preview of the pages")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalScrollBar().setSingleStep(40)

    def show_pages(self, pages: Sequence[LayoutBlock], paper: PaperSize) -> None:
        self.pages, self._paper = pages, paper
        self._update_scroll_range()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_scroll_range()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), self.palette().color(QPalette.ColorRole.Mid))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            width, height = (length * self._get_scale() for length in self._paper.points)
            for index, page in enumerate(self.pages):
                page_rect = QRectF(
                    _PAGE_MARGIN,
                    _PAGE_MARGIN + index * self._get_page_stride() - self.verticalScrollBar().value(),
                    width,
                    height,
                )
                if page_rect.intersects(event.rect()):
                    painter.fillRect(page_rect, Qt.GlobalColor.white)
                    painter.translate(page_rect.topLeft())
                    painter.scale(self._get_scale() / UNITS_PER_POINT, self._get_scale() / UNITS_PER_POINT)
                    page.paint_items(painter)
                    painter.resetTransform()

    def _get_scale(self) -> float:
        """Return the scale in pixels per point."""
        return max(1, self.viewport().width() - 2 * _PAGE_MARGIN) / self._paper.points[0]

    def _get_page_stride(self) -> int:
        """Return the distance in pixels between the tops of consecutive pages."""
        return round(self._paper.points[1] * self._get_scale()) + _PAGE_MARGIN

    def _update_scroll_range(self) -> None:
        viewport_height = self.viewport().height()
        self.verticalScrollBar().setPageStep(viewport_height)
        self.verticalScrollBar().setMaximum(
            max(0, len(self.pages) * self._get_page_stride() + _PAGE_MARGIN - viewport_height)
        )
        self.viewport().update()
