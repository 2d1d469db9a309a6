"""The library sidebar: search, filter, sort order and the list of poems."""

from collections.abc import Callable
from operator import attrgetter

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QComboBox, QFrame, QMenu, QVBoxLayout

from bard_desktop.common.formatting import format_quantity
from bard_desktop.library.index import LibraryEntry
from bard_desktop.library.search import Query
from bard_desktop.ui.library.commands import LibraryCommands
from bard_desktop.ui.library.entry_view import EntryView, SearchField
from bard_desktop.ui.widgets.controls import create_button, create_muted_label, create_row_layout
from bard_desktop.ui.widgets.escaping import format_tooltip

_FILTER_LABELS = {"all": "All poems", "out": "Out now", "available": "Free to send", "accepted": "Accepted"}
_STATUS_PREFIX = "status:"
_MULTIPLE_SELECTION_MODIFIERS = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier


class LibrarySidebar(QFrame):
    def __init__(self, commands: LibraryCommands) -> None:
        super().__init__()
        self.setObjectName("library")
        self.setAccessibleName("Library")
        self._commands, self._store = commands, commands.store
        self._open_key = commands.get_open_key()
        self.view = EntryView(self._store)
        self.view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.search_field = SearchField(self.view)
        self.filter_box, self.order_box = QComboBox(), QComboBox()
        self.filter_box.setAccessibleName("Show")
        self.filter_box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.order_box.setAccessibleName("Sort order")
        self.order_box.addItems(["Newest", "A to Z"])
        self.summary_label = create_muted_label()
        self._build_layout()

        self.search_field.textChanged.connect(self._show_results)
        self.filter_box.activated.connect(self._show_results)
        self.order_box.currentIndexChanged.connect(self._show_results)
        self.view.clicked.connect(self._open_clicked_entry)
        self.view.entry_activated.connect(self._open_current_entry)
        self.view.customContextMenuRequested.connect(self._open_context_menu)
        self._store.changed.connect(self._update_entries)
        commands.file_controller.changed.connect(self._select_open_poem)
        self._update_entries()

    def showEvent(self, event: QShowEvent) -> None:
        self._store.refresh_entries()
        super().showEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.search_field.text():
            self.search_field.clear()
        else:
            super().keyPressEvent(event)

    def _build_layout(self) -> None:
        header_layout, footer_layout = QVBoxLayout(), QVBoxLayout()
        header_layout.addWidget(self.search_field)
        header_layout.addLayout(create_row_layout(self.filter_box, self.order_box, stretch=self.filter_box))
        footer_layout.addWidget(self.summary_label)
        footer_layout.addLayout(
            create_row_layout(
                create_button("New", self._commands.create_poem, "Start a poem in the library"),
                create_button("Import…", self._commands.choose_import_directory, "Copy in a folder of poems"),
                create_button(
                    "Packets…", self._commands.show_submissions, "Export packets, and record where they went"
                ),
            )
        )
        for part_layout in (header_layout, footer_layout):
            part_layout.setContentsMargins(10, 8, 10, 8)
            part_layout.setSpacing(6)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(header_layout)
        layout.addWidget(self.view, 1)
        layout.addLayout(footer_layout)

    def _update_entries(self) -> None:
        """Show the changed entries of the store, keeping the filter, the selection and the scroll position."""
        selected_filter = self.filter_box.currentData()
        statuses = sorted({entry.status for entry in self._store.entries.values()} - {""})
        self.filter_box.clear()
        for name, label in (_FILTER_LABELS | {_STATUS_PREFIX + text: f"Status: {text}" for text in statuses}).items():
            self.filter_box.addItem(label, name)
        self.filter_box.setCurrentIndex(max(0, self.filter_box.findData(selected_filter)))
        keys, scroll_position = self.view.get_selected_keys(), self.view.verticalScrollBar().value()
        self._filter_entries()
        self.view.select_keys(keys or ([self._open_key] if self._open_key else []))
        self.view.verticalScrollBar().setValue(scroll_position)

    def _show_results(self) -> None:
        self._filter_entries()
        self.view.scrollToTop()
        if self._open_key and not self.view.entry_model.query.terms:
            self.view.select_keys([self._open_key])

    def _filter_entries(self) -> None:
        store, query = self._store, Query(self.search_field.text())
        is_alphabetical = self.order_box.currentIndex() == 1
        entries = sorted(
            filter(self._get_predicate(), store.entries.values()),
            key=attrgetter("search_title" if is_alphabetical else "signature"),
            reverse=not is_alphabetical,
        )
        entries = query.filter_entries(entries)
        self.view.entry_model.set_entries(entries, query)
        summary = format_quantity(len(store.entries), "poem")
        if not store.is_loaded:
            summary = "Reading the library…"
        elif not store.entries:
            summary = (
                "No poems yet. Start one, import a folder of Word, Markdown or text files, "
                "or use Library ▸ Choose Folder for poems that you saved with Bard."
            )
        elif len(entries) < len(store.entries):
            summary = f"{len(entries):,} of {summary}"
        elif out_count := len(store.pending_venues.keys() & store.entries.keys()):
            summary += f", {out_count:,} out"
        self.summary_label.setText("\n".join(filter(None, (store.scan_error, store.log_error))) or summary)
        self.summary_label.setToolTip(format_tooltip(str(store.directory)))

    def _get_predicate(self) -> Callable[[LibraryEntry], bool] | None:
        pending, accepted = self._store.pending_venues, self._store.accepted_venues
        match self.filter_box.currentData():
            case "all":
                return None
            case "out":
                return lambda entry: entry.key in pending
            case "accepted":
                return lambda entry: entry.key in accepted
            case "available":
                return lambda entry: entry.key not in pending and entry.key not in accepted
            case name:
                return lambda entry: _STATUS_PREFIX + entry.status == name

    def _select_open_poem(self) -> None:
        key = self._commands.get_open_key()
        if key != self._open_key:
            self._open_key = key
            self.view.select_keys([key] if key else [])
            self.view.scrollTo(self.view.currentIndex())

    def _open_clicked_entry(self) -> None:
        if not QApplication.keyboardModifiers() & _MULTIPLE_SELECTION_MODIFIERS:
            self._open_current_entry()

    def _open_current_entry(self) -> None:
        model = self.view.entry_model
        if entry := self.view.get_current_entry() or next(iter(model.entries), None):
            self._commands.open_poem(entry.key, model.query)

    def _open_context_menu(self, point: QPoint) -> None:
        keys, commands = self.view.get_selected_keys(), self._commands
        if not keys:
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("New &Packet…", lambda: commands.create_packet(keys))
        if len(keys) == 1:
            menu.addSeparator()
            menu.addAction("&Rename…", lambda: commands.prompt_for_title(keys[0]))
            menu.addAction("Set &Status…", lambda: commands.prompt_for_status(keys[0]))
            menu.addAction("&Duplicate", lambda: commands.duplicate_poem(keys[0]))
            menu.addAction("Move to &Trash…", lambda: commands.confirm_trash(keys[0]))
        menu.popup(self.view.viewport().mapToGlobal(point))
