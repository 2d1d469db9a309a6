"""A list widget whose entries have a title, an optional subtitle and an optional badge."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QKeyEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QListView, QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem

ModelIndex = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_SUBTITLE_ROLE, BADGE_ROLE = _Role.AccessibleDescriptionRole, _Role.UserRole
_WRAP_FLAGS = Qt.AlignmentFlag.AlignLeft | Qt.TextFlag.TextWordWrap
_LEFT_PADDING, _VERTICAL_PADDING, _BADGE_WIDTH = 10, 4, 18


class EntryList(QListWidget):
    entry_activated = Signal()
    """Emitted on Enter or a double click."""

    def __init__(self, name: str, font: QFont | None = None, subtitle_font: QFont | None = None) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.fonts = font or self.font(), subtitle_font or self.font()
        self.setItemDelegate(_EntryDelegate(self))
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemDoubleClicked.connect(self.entry_activated)

    def set_entries(self, entries: Sequence[tuple[str, str]]) -> None:
        """Replace the contents with the (title, subtitle) pairs in `entries`, preserving the current row."""
        while self.count() > len(entries):
            self.takeItem(self.count() - 1)
        self.addItems([""] * (len(entries) - self.count()))
        for index, (text, subtitle) in enumerate(entries):
            self.item(index).setText(text)
            self.item(index).setData(_SUBTITLE_ROLE, subtitle)

    def set_badge(self, index: int, symbol: str, description: str) -> None:
        """Show `symbol` beside the entry at `index`, or nothing if it is "". Screen readers announce `description`."""
        item = self.item(index)
        item.setData(BADGE_ROLE, symbol)
        item.setData(_Role.AccessibleTextRole, f"{item.text()} ({description})" if symbol else item.text())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.entry_activated.emit()
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Recompute item heights when the viewport width changes, because Qt does so only for a height change."""
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self.scheduleDelayedItemsLayout()


class _EntryDelegate(QStyledItemDelegate):
    def __init__(self, view: EntryList) -> None:
        super().__init__(view)
        self._view = view

    def _compute_text_boxes(self, index: ModelIndex) -> list[tuple[str, QFont, QRect]]:
        width = self._view.viewport().width() - _LEFT_PADDING - _BADGE_WIDTH
        boxes, top = [], _VERTICAL_PADDING
        for text, font in zip((index.data(), index.data(_SUBTITLE_ROLE)), self._view.fonts, strict=True):
            if text:
                height = QFontMetrics(font).boundingRect(QRect(0, 0, width, 0), _WRAP_FLAGS, text).height()
                boxes.append((text, font, QRect(_LEFT_PADDING, top, width, height)))
                top += height
        return boxes

    def sizeHint(self, option: QStyleOptionViewItem, index: ModelIndex) -> QSize:
        return QSize(1, sum(box.height() for _, _, box in self._compute_text_boxes(index)) + 2 * _VERTICAL_PADDING)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        palette, rect = self._view.palette(), option.rect
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(rect, palette.highlight())
        for (text, font, box), brush in zip(
            self._compute_text_boxes(index), (palette.text(), palette.placeholderText()), strict=False
        ):
            painter.setFont(font)
            painter.setPen(brush.color())
            painter.drawText(box.translated(rect.topLeft()), _WRAP_FLAGS, text)
        painter.setFont(self._view.font())
        painter.setPen(palette.link().color())
        badge_rect = QRect(rect.right() - _BADGE_WIDTH, rect.top(), _BADGE_WIDTH, rect.height())
        painter.drawText(badge_rect, Qt.AlignmentFlag.AlignCenter, index.data(BADGE_ROLE) or "")
        painter.restore()
