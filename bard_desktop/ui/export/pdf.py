"""Paints pages to a PDF or a printer."""

from collections.abc import Sequence

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF
from PySide6.QtGui import QGuiApplication, QPagedPaintDevice, QPageSize, QPainter, QPdfWriter
from PySide6.QtPrintSupport import QPrinter

from bard_desktop.common.errors import BardError
from bard_desktop.poem.export.document import ExportDocument
from bard_desktop.poem.export.options import PaperSize
from bard_desktop.ui.export.page_layout import lay_out_pages
from bard_desktop.ui.export.typesetting import UNITS_PER_POINT, LayoutBlock, TextBox

_MAX_LISTED_CHARACTERS = 5


def get_page_size(paper: PaperSize) -> QPageSize:
    return QPageSize(QPageSize.PageSizeId.A4 if paper is PaperSize.A4 else QPageSize.PageSizeId.Letter)


def ensure_application() -> None:
    """Create the QGuiApplication that text layout needs, without a display. Qt retains it as a singleton."""
    if not QGuiApplication.instance():
        QGuiApplication(["bard", "-platform", "offscreen"])


def render_pdf(document: ExportDocument) -> bytes:
    """Return `document` as PDF bytes. Raise BardError if no installed font covers one of its characters."""
    ensure_application()
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setTitle(document.title)
    writer.setAuthor(document.author)
    writer.setResolution(72 * UNITS_PER_POINT)
    writer.setPageSize(get_page_size(document.options.paper))
    writer.setPageMargins(QMarginsF())
    paint_pages(lay_out_pages(document), document.options.paper, writer)
    return bytes(buffer.data().data())


def select_printed_pages(pages: Sequence[LayoutBlock], printer: QPrinter) -> list[LayoutBlock]:
    """Return `pages` in the range and order of `printer`, repeated for each copy unless its driver makes the copies."""
    ranges = printer.pageRanges()
    selected = [page for number, page in enumerate(pages, 1) if ranges.isEmpty() or ranges.contains(number)]
    if printer.pageOrder() == QPrinter.PageOrder.LastPageFirst:
        selected.reverse()
    copy_count = 1 if printer.supportsMultipleCopies() else printer.copyCount()
    return selected * copy_count if printer.collateCopies() else [page for page in selected for _ in range(copy_count)]


def paint_pages(pages: Sequence[LayoutBlock], paper: PaperSize, device: QPagedPaintDevice) -> None:
    """Paint `pages`, laid out for `paper`, on `device`. Raise BardError for a missing glyph or a device error."""
    _check_glyph_coverage(pages)
    painter = QPainter()
    if not painter.begin(device):
        raise BardError("The printer did not accept the pages.")
    # Scale down if the printer's paper is smaller than `paper`.
    page_rect = device.pageLayout().fullRectPoints()
    scale = min(1, (page_rect.width() + 1) / paper.points[0], (page_rect.height() + 1) / paper.points[1])
    painter.scale(
        scale * device.logicalDpiX() / 72 / UNITS_PER_POINT, scale * device.logicalDpiY() / 72 / UNITS_PER_POINT
    )
    for index, page in enumerate(pages):
        if index:
            device.newPage()
        page.paint_items(painter)
    painter.end()


def _check_glyph_coverage(pages: Sequence[LayoutBlock]) -> None:
    """Raise BardError if any character of `pages` has no glyph in any installed font."""
    for text in (item for page in pages for *_, item in page.items if isinstance(item, TextBox)):
        if missing := list(dict.fromkeys(text.find_missing_characters())):
            code_points = ", ".join(f"U+{ord(character):04X}" for character in missing[:_MAX_LISTED_CHARACTERS])
            raise BardError(
                f"No installed font has {code_points}, in “{text.text[:60]}”. "
                "Install a font for that script, or export as .docx or .txt."
            )
