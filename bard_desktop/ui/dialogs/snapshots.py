"""Dialogs that create named snapshots of the poem and compare two of them side by side."""

from contextlib import suppress
from datetime import datetime

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QLineEdit, QWidget

from bard_desktop.common.errors import BardError
from bard_desktop.poem.model import Poem, Snapshot
from bard_desktop.poem.versions import create_snapshot
from bard_desktop.ui.dialogs.base import BaseDialog, StandardButton
from bard_desktop.ui.dialogs.diff_view import DiffView
from bard_desktop.ui.document.edit_controller import EditController
from bard_desktop.ui.document.poem_document import PoemDocument
from bard_desktop.ui.widgets.controls import create_plain_label
from bard_desktop.ui.widgets.escaping import escape_menu_text
from bard_desktop.ui.widgets.message_boxes import show_confirmation_box, show_message_box

_MAX_NAME_WIDTH = 180  # of a snapshot's name on a button, in pixels


class NameSnapshotDialog(BaseDialog):
    """Prompts for a name, and adds a snapshot of `document` on accept."""

    def __init__(self, document: PoemDocument, parent: QWidget | None) -> None:
        super().__init__("Take a Snapshot", StandardButton.Ok | StandardButton.Cancel, parent)
        self.document = document
        self._default_name = f"Draft {len(document.get_poem().snapshots) + 1}"
        self.name_field = QLineEdit(self._default_name)
        self.name_field.setMinimumWidth(340)
        self.name_field.setAccessibleName("Snapshot's name")
        self.name_field.selectAll()
        self.body_layout.addWidget(create_plain_label("Name the poem as it stands now:"))
        self.body_layout.addWidget(self.name_field)
        self.name_field.setFocus()

    def accept(self) -> None:
        name = self.name_field.text().strip() or self._default_name
        self.document.set_metadata(snapshots=create_snapshot(self.document.get_trimmed_poem(), name).snapshots)
        self.document.messages.post_message(f"Snapshot “{name}” taken.")
        super().accept()


class SnapshotsDialog(BaseDialog):
    """Shows a word diff between two snapshots or the current poem. Restore and delete apply to the left snapshot."""

    def __init__(self, edit_controller: EditController, parent: QWidget | None) -> None:
        super().__init__("Compare Snapshots", StandardButton.Close, parent)
        self.edit_controller, self.document = edit_controller, edit_controller.document
        self.left_picker, self.right_picker = QComboBox(), QComboBox()
        pickers = QHBoxLayout()
        for picker, name in ((self.left_picker, "Left draft"), (self.right_picker, "Right draft")):
            picker.setAccessibleName(name)
            picker.activated.connect(self._update_diff)
            pickers.addWidget(picker, 1)
        self.diff_view = DiffView()
        self.hint_label = create_plain_label()
        self.body_layout.addLayout(pickers)
        self.body_layout.addWidget(self.diff_view, 1)
        self.body_layout.addWidget(self.hint_label)
        self.restore_button = self.add_button("&Restore", self.restore_snapshot)
        self.delete_button = self.add_button("&Delete", self._confirm_delete)
        self.button_box.button(StandardButton.Close).setDefault(True)
        self._populate_pickers()
        self.resize(980, 620)
        self.left_picker.setFocus()

    def restore_snapshot(self) -> None:
        try:
            self.edit_controller.restore_snapshot(self._snapshots[self.left_picker.currentIndex()])
        except BardError as error:
            show_message_box(self, f"Cannot restore this snapshot: {error}")
        else:
            self.accept()

    def delete_snapshot(self) -> None:
        selected = self._snapshots[self.left_picker.currentIndex()]
        self.document.set_metadata(
            snapshots=tuple(snapshot for snapshot in self.document.get_poem().snapshots if snapshot is not selected)
        )
        self._populate_pickers()

    def _confirm_delete(self) -> None:
        show_confirmation_box(
            self,
            f"Delete “{self._snapshots[self.left_picker.currentIndex()].name}” for good?",
            {"&Delete": self.delete_snapshot},
        )

    def _populate_pickers(self) -> None:
        self._snapshots = self.document.get_poem().snapshots[::-1]
        for picker in (self.left_picker, self.right_picker):
            picker.clear()
            picker.addItems([*map(_format_snapshot_label, self._snapshots), "The poem now"])
        self.right_picker.setCurrentIndex(len(self._snapshots))
        self.hint_label.setText(
            "Deleted words are struck through, new words are underlined, and moved lines are shaded."
            if self._snapshots
            else "There is no snapshot yet. Take one from the Drafts menu, and come back when you have revised."
        )
        self._update_diff()

    def _update_diff(self) -> None:
        choices: list[Snapshot | Poem] = [*self._snapshots, self.document.get_trimmed_poem()]
        old, new = (choices[picker.currentIndex()] for picker in (self.left_picker, self.right_picker))
        self.diff_view.show_drafts(old, new)
        name = "Snapshot"
        if isinstance(old, Snapshot):
            elided_name = self.fontMetrics().elidedText(old.name, Qt.TextElideMode.ElideRight, _MAX_NAME_WIDTH)
            name = f"“{escape_menu_text(elided_name)}”"
        for button, verb in ((self.restore_button, "&Restore"), (self.delete_button, "&Delete")):
            button.setText(f"{verb} {name}")
            button.setEnabled(isinstance(old, Snapshot))


def _format_snapshot_label(snapshot: Snapshot) -> str:
    """Return the name and timestamp of `snapshot`, or only the name if the timestamp is invalid."""
    with suppress(ValueError):
        return f"{snapshot.name}  —  {datetime.fromisoformat(snapshot.timestamp):%d %B %Y, %H:%M}"
    return snapshot.name
