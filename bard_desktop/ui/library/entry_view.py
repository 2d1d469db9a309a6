"""The list of library entries that the sidebar and the poem picker share. Only visible rows are formatted."""

from collections.abc import Sequence
from datetime import datetime
from functools import cache

from PySide6.QtCore import (
    QAbstractListModel,
    QItemSelectionModel,
    QModelIndex,
    QRect,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QBrush, QFont, QKeyEvent, QPainter
from PySide6.QtWidgets import QHeaderView, QLineEdit, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from bard_desktop.common.errors import BardError
from bard_desktop.library.index import LibraryEntry
from bard_desktop.library.search import Query
from bard_desktop.poem.forms import get_form
from bard_desktop.ui.library.store import LibraryStore
from bard_desktop.ui.widgets.entry_list import ModelIndex
from bard_desktop.ui.widgets.escaping import format_tooltip

_Role = Qt.ItemDataRole
_HORIZONTAL_PADDING, _VERTICAL_PADDING = 12, 7
_MAX_DISPLAYED_LENGTH = 200
_MAX_QUERY_LENGTH = 200
_ROOT_INDEX = QModelIndex()


class EntryModel(QAbstractListModel):
    def __init__(self, store: LibraryStore, view: QTableView) -> None:
        super().__init__(view)
        self.entries: Sequence[LibraryEntry] = ()
        self.query = Query("")
        self._store = store
        self._excerpts: dict[str, str] = {}

    def set_entries(self, entries: Sequence[LibraryEntry], query: Query) -> None:
        self.beginResetModel()
        self.entries, self.query, self._excerpts = entries, query, {}
        self.endResetModel()

    def rowCount(self, parent: ModelIndex = _ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.entries)

    def data(self, index: ModelIndex, role: int = _Role.DisplayRole) -> str | None:
        entry = self.entries[index.row()]
        if role == _Role.DisplayRole:
            return entry.title
        if role not in (_Role.AccessibleDescriptionRole, _Role.ToolTipRole):
            return None
        lines = filter(None, (self.get_excerpt(entry), format_details(entry), self.format_state(entry), entry.key))
        return format_tooltip(entry.title, *lines) if role == _Role.ToolTipRole else ". ".join(lines)

    def get_excerpt(self, entry: LibraryEntry) -> str:
        if entry.key not in self._excerpts:
            self._excerpts[entry.key] = entry.error or self.query.get_excerpt(entry)
        return self._excerpts[entry.key]

    def format_state(self, entry: LibraryEntry) -> str:
        """Return the pending and accepted venues of `entry`, followed by `entry.status`."""
        pending, accepted = self._store.pending_venues.get(entry.key), self._store.accepted_venues.get(entry.key)
        parts = (pending and f"Out at {', '.join(pending)}", accepted and f"Accepted by {', '.join(accepted)}")
        return " · ".join(part for part in (*parts, entry.status) if part)

    def get_badge(self, entry: LibraryEntry) -> str:
        if entry.key in self._store.pending_venues:
            return "Out"
        return "Accepted" if entry.key in self._store.accepted_venues else ""


class EntryView(QTableView):
    """A one-column table, because a QListView calls the Python model for every row at each layout."""

    entry_activated = Signal()
    """Emitted on Enter."""

    def __init__(self, store: LibraryStore) -> None:
        super().__init__()
        self.setObjectName("poems")
        self.setAccessibleName("Poems in the library")
        self.entry_model = EntryModel(store, self)
        self.setModel(self.entry_model)
        self.setItemDelegate(_EntryDelegate(self))
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().setDefaultSectionSize(3 * (self.fontMetrics().height() + 1) + 2 * _VERTICAL_PADDING)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.hide()

    def get_current_entry(self) -> LibraryEntry | None:
        return self.entry_model.entries[self.currentIndex().row()] if self.currentIndex().isValid() else None

    def get_selected_keys(self) -> list[str]:
        """Return the keys of the selected entries, in the order of selection."""
        return [self.entry_model.entries[index.row()].key for index in self.selectedIndexes()]

    def select_keys(self, keys: Sequence[str]) -> None:
        """Select the displayed entries whose key is in `keys`, without scrolling. The last one becomes current."""
        rows = {entry.key: row for row, entry in enumerate(self.entry_model.entries)} if keys else {}
        indices = [self.entry_model.index(rows[key]) for key in keys if key in rows]
        self.setAutoScroll(False)
        self.selectionModel().clear()
        for index in indices:
            self.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.Select)
        self.setAutoScroll(True)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.entry_activated.emit()
        else:
            super().keyPressEvent(event)


class SearchField(QLineEdit):
    """A query field that forwards Enter and the vertical navigation keys to `view`."""

    def __init__(self, view: EntryView) -> None:
        super().__init__(placeholderText="Search titles, lines and notes", clearButtonEnabled=True)
        self.setAccessibleName("Search the library")
        self.setMaxLength(_MAX_QUERY_LENGTH)
        self._view = view

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key
        if event.key() in (key.Key_Up, key.Key_Down, key.Key_PageUp, key.Key_PageDown, key.Key_Return, key.Key_Enter):
            self._view.keyPressEvent(event)
        else:
            super().keyPressEvent(event)


class _EntryDelegate(QStyledItemDelegate):
    def __init__(self, view: EntryView) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: ModelIndex) -> QSize:
        return QSize(1, self._view.verticalHeader().defaultSectionSize())

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        model, palette, font = self._view.entry_model, self._view.palette(), self._view.font()
        entry = model.entries[index.row()]
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, palette.highlight())
        rect = option.rect.adjusted(_HORIZONTAL_PADDING, _VERTICAL_PADDING, -_HORIZONTAL_PADDING, 0)
        painter.fillRect(rect.left(), rect.bottom(), rect.width(), 1, palette.mid())
        rect.setHeight(self._view.fontMetrics().height() + 1)
        title_font, small_font = QFont(font), QFont(font)
        title_font.setBold(True)
        small_font.setPointSizeF(font.pointSizeF() * 0.9)
        excerpt_brush = palette.brightText() if entry.error else palette.text()
        for text, line_font, brush, label in (
            (entry.title, title_font, palette.text(), model.get_badge(entry)),
            (model.get_excerpt(entry), font, excerpt_brush, ""),
            (format_details(entry), small_font, palette.placeholderText(), entry.status),
        ):
            label_rect = rect.adjusted(rect.width() * 3 // 5, 0, 0, 0)
            label_width = _draw_text(
                painter, label_rect, label, small_font, palette.link(), Qt.AlignmentFlag.AlignRight
            )
            text_rect = rect.adjusted(0, 0, -label_width - 6 * bool(label), 0)
            _draw_text(painter, text_rect, text, line_font, brush, Qt.AlignmentFlag.AlignLeft)
            rect.translate(0, rect.height())
        painter.restore()


def format_details(entry: LibraryEntry) -> str:
    """Return the modification date and the form of `entry`."""
    try:
        modified_time = datetime.fromtimestamp(entry.modified_time)
    except OSError, OverflowError, ValueError:
        return _get_form_label(entry.form)
    year = f" {modified_time.year}" * (modified_time.year != datetime.now().year)
    return " · ".join(filter(None, (f"{modified_time.day} {modified_time:%b}{year}", _get_form_label(entry.form))))


@cache
def _get_form_label(name: str) -> str:
    try:
        return get_form(name).label
    except BardError:
        return name


def _draw_text(painter: QPainter, rect: QRect, text: str, font: QFont, brush: QBrush, align: Qt.AlignmentFlag) -> int:
    """Draw `text` on one line, elided to `rect`, and return its width."""
    if not text:
        return 0
    painter.setFont(font)
    painter.setPen(brush.color())
    text = " ".join(text[:_MAX_DISPLAYED_LENGTH].split())
    text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, rect.width())
    painter.drawText(rect, align | Qt.AlignmentFlag.AlignVCenter, text)
    return painter.fontMetrics().horizontalAdvance(text)
