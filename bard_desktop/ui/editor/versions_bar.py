"""The bar below the editor that previews and restores a line's starred suggestions and earlier versions."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QVBoxLayout

from bard_desktop.poem.italics import format_underscores
from bard_desktop.poem.model import LineVersion
from bard_desktop.ui.editor.row_renderer import create_editor_font
from bard_desktop.ui.editor.text_edit import PoemTextEdit
from bard_desktop.ui.widgets.controls import create_button, create_plain_label, create_row_layout
from bard_desktop.ui.widgets.entry_list import EntryList

_MAX_LIST_HEIGHT = 190  # in pixels


class VersionsBar(QFrame):
    """Lists the versions of the caret's row, with starred suggestions first. An edit or a row change closes it."""

    def __init__(self, text_edit: PoemTextEdit) -> None:
        super().__init__()
        self.setObjectName("bar")
        self.setAccessibleName("Versions of this line")
        self._text_edit, self._document = text_edit, text_edit.poem_document
        self._row_reference = self._document.create_row_reference(0)
        self.versions: list[LineVersion] = []
        self.hint_label = create_plain_label()
        self.version_list = EntryList("Versions", create_editor_font(17))
        self.version_list.currentRowChanged.connect(self._preview_version)
        self.version_list.entry_activated.connect(self.restore_version)
        self.restore_button = create_button("Restore", self.restore_version)
        self.unstar_button = create_button("Remove the Star", self.unstar_version)
        buttons = self.restore_button, self.unstar_button, create_button("Close", self.dismiss_bar)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(16, 8, 16, 10)
        layout.addLayout(create_row_layout(self.hint_label, *buttons, stretch=self.hint_label))
        layout.addWidget(self.version_list)
        self.hide()
        for signal in (self._document.changed, self._document.cursor_moved):
            signal.connect(self._dismiss_stale_bar)

    def show_versions(self) -> None:
        self._row_reference = self._document.create_row_reference(self._document.get_caret_span()[0])
        self.show()
        self._populate_versions()

    def dismiss_bar(self) -> None:
        if self.isAncestorOf(self.window().focusWidget()):
            self._text_edit.setFocus()
        self.hide()
        self._document.preview.set_text(None)

    def restore_version(self) -> None:
        version = self.versions[self.version_list.currentRow()]
        self.dismiss_bar()
        self._text_edit.edit_controller.restore_version(self._row_reference, version)

    def unstar_version(self) -> None:
        self._document.toggle_star(self._row_reference, self.versions[self.version_list.currentRow()].text)
        self._populate_versions()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.dismiss_bar()
        else:
            super().keyPressEvent(event)

    def _dismiss_stale_bar(self) -> None:
        document = self._document
        if not self.isHidden() and document.create_row_reference(document.get_caret_span()[0]) != self._row_reference:
            self.dismiss_bar()

    def _populate_versions(self) -> None:
        line = self._document.rows[self._document.get_caret_span()[0]].line
        earlier_versions = [
            version
            for version in reversed(line.versions)
            if version != line.current_version and version not in line.starred
        ]
        self.version_list.setCurrentRow(-1)
        self.versions, self._starred_count = [*reversed(line.starred), *earlier_versions], len(line.starred)
        self.version_list.set_entries(
            [
                (
                    format_underscores(version.text, version.italic_spans),
                    f"{'★ starred' if version in line.starred else 'earlier'}, "
                    f"{'with the model' if version.model_spans else 'yours'}",
                )
                for version in self.versions
            ]
        )
        self.hint_label.setText(
            "Versions of this line, newest first. The wording that you replace is kept too."
            if self.versions
            else "No versions yet. When you rework this line, or star a suggestion for it, it is kept here."
        )
        for widget in (self.version_list, self.restore_button, self.unstar_button):
            widget.setVisible(bool(self.versions))
        (self.version_list if self.versions else self).setFocus()
        self._update_list_height()
        # Resize the editor first, so that the preview scrolls its row into the remaining viewport.
        self._activate_layouts()
        # Gaining the focus selects a row, and the line panel then clears the preview, so select it again.
        self.version_list.setCurrentRow(-1)
        self.version_list.setCurrentRow(0)

    def _update_list_height(self) -> None:
        """Set the list's height to the total height of its entries, capped at `_MAX_LIST_HEIGHT`."""
        version_list = self.version_list
        self._activate_layouts()  # The entries wrap at the list's width.
        height = sum(map(version_list.sizeHintForRow, range(version_list.count()))) + 2 * version_list.frameWidth()
        version_list.setMaximumHeight(min(height, _MAX_LIST_HEIGHT))

    def _activate_layouts(self) -> None:
        for widget in (self, self.parentWidget(), self):
            if widget and (layout := widget.layout()):
                layout.activate()

    def _preview_version(self, index: int) -> None:
        if index < 0:
            self._document.preview.set_text(None)
        else:
            self._document.preview.set_text(self._row_reference, self.versions[index].text)
            self.unstar_button.setEnabled(index < self._starred_count)
