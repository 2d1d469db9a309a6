"""The search dialog that selects one library poem, for Quick Open and for adding poems to a packet."""

from operator import attrgetter

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from bard_desktop.library.search import Query
from bard_desktop.ui.dialogs.base import BaseDialog, StandardButton
from bard_desktop.ui.library.entry_view import EntryView, SearchField
from bard_desktop.ui.library.store import LibraryStore


class PoemPicker(BaseDialog):
    key_selected = Signal(object)  # a `str` argument would convert a file name that is not UTF-8

    def __init__(self, title: str, store: LibraryStore, parent: QWidget) -> None:
        super().__init__(title, StandardButton.Ok | StandardButton.Cancel, parent)
        self._store = store
        self.view = EntryView(store)
        self.view.setSelectionMode(EntryView.SelectionMode.SingleSelection)
        self.search_field = SearchField(self.view)
        self.body_layout.addWidget(self.search_field)
        self.body_layout.addWidget(self.view, 1)
        self.resize(520, 520)
        self.search_field.textChanged.connect(lambda: self._update_entries(keep_selection=False))
        self.view.entry_activated.connect(self.accept)
        self.view.doubleClicked.connect(self.accept)
        store.changed.connect(self._update_entries)
        store.refresh_entries()
        self._update_entries()
        self.search_field.setFocus()

    def accept(self) -> None:
        if entry := self.view.get_current_entry():
            super().accept()
            self.key_selected.emit(entry.key)

    def _update_entries(self, keep_selection: bool = True) -> None:
        query, keys = Query(self.search_field.text()), self.view.get_selected_keys() if keep_selection else []
        entries = query.filter_entries(sorted(self._store.entries.values(), key=attrgetter("signature"), reverse=True))
        self.view.entry_model.set_entries(entries, query)
        self.view.select_keys(keys or [entry.key for entry in entries[:1]])
        self.button_box.button(StandardButton.Ok).setEnabled(bool(entries))
