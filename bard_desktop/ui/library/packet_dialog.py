"""The export dialog subclass that can add library poems and save the export as a packet."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QLineEdit, QMenu, QWidget

from bard_desktop.common.errors import BardError
from bard_desktop.library.submissions import Packet
from bard_desktop.poem.export.options import Layout
from bard_desktop.ui.export.dialog import ExportDialog
from bard_desktop.ui.export.writer import ExportEntry
from bard_desktop.ui.library.packets import PacketService
from bard_desktop.ui.library.poem_picker import PoemPicker
from bard_desktop.ui.widgets.controls import create_button, create_row_layout
from bard_desktop.ui.widgets.message_boxes import show_confirmation_box, show_message_box


class PacketDialog(ExportDialog):
    """Shows `entries` with the options of `packet`, or with `layout` and the default options if `packet` is None."""

    def __init__(
        self,
        service: PacketService,
        entries: Sequence[ExportEntry],
        parent: QWidget,
        layout: Layout = Layout.MANUSCRIPT,
        packet: Packet | None = None,
    ) -> None:
        super().__init__(
            entries[0].poem,
            service.file_controller.document.pronouncer,
            parent,
            entries[0].path,
            layout,
            options=packet.options if packet else None,
            suffix=packet.suffix if packet else ".pdf",
        )
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._service, self._packet = service, packet
        self.packet_field = QLineEdit(packet.name if packet else "", placeholderText="Its name")
        self.packet_button = create_button("Save Pac&ket", self.save_packet, "Save the poems, order and options")
        label = QLabel("Packet")
        label.setBuddy(self.packet_field)
        self.side_layout.addSpacing(6)
        self.side_layout.addLayout(
            create_row_layout(label, self.packet_field, self.packet_button, stretch=self.packet_field)
        )
        self.packet_field.textChanged.connect(lambda: self.packet_button.setDefault(True))
        self.add_entries(entries[1:])
        self._saved_state = self._get_packet_state()

    @classmethod
    def open_new_packet(cls, service: PacketService, keys: Sequence[str], parent: QWidget) -> None:
        cls._open_with_keys(service, keys, parent, None)

    @classmethod
    def open_saved_packet(cls, service: PacketService, packet: Packet, parent: QWidget) -> None:
        cls._open_with_keys(service, packet.keys, parent, packet)

    @classmethod
    def _open_with_keys(
        cls, service: PacketService, keys: Sequence[str], parent: QWidget, packet: Packet | None
    ) -> None:
        entries, error_messages = service.read_entries(keys)
        if not entries:
            show_message_box(parent, "\n".join(error_messages[:3]) or "The packet has no poems.")
            return
        dialog = cls(service, entries, parent, packet=packet)
        dialog.show_read_errors([f"Left out: {message}" for message in error_messages])
        dialog.open()
        dialog.packet_field.setFocus()

    def choose_poems(self) -> None:
        menu, button = QMenu(self), self.poem_list.add_button
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("From the &Library…", self.show_poem_picker)
        menu.addAction("From &Files…", partial(ExportDialog.choose_poems, self))
        menu.popup(button.mapToGlobal(button.rect().bottomLeft()))

    def show_poem_picker(self) -> None:
        picker = PoemPicker("Add a Poem", self._service.store, self)
        picker.key_selected.connect(self._add_library_poem)
        picker.open()

    def save_packet(self) -> bool:
        """Save the packet under the name in `packet_field`, and return whether that succeeded."""
        name, store, entries = self.packet_field.text().strip(), self._service.store, self.poem_list.entries
        if not name:
            self.show_error("Give the packet a name.")
            self.packet_field.setFocus()
            return False
        try:
            with store.update_log() as log:
                log.validate_packet_name(name, self._packet)
                for index, entry in enumerate(entries):
                    entries[index] = self._service.add_to_library(entry)
                keys = tuple(store.get_key(entry.path) or "" for entry in entries)
                packet = Packet(name, keys).replace_options(self.options_form.get_options(), self.options_form.suffix)
                log.put_packet(packet, self._packet)
        except BardError as error:
            self.show_error(str(error))
            return False
        self._packet, self._saved_state = packet, self._get_packet_state()
        self._get_current_document()  # A pending refresh would replace the message.
        self.show_status(f"Saved the packet “{name}”. Library ▸ Submissions exports it again.")
        return True

    def accept(self) -> None:
        """Close the dialog after an export, and save a named packet so that it matches the exported file."""
        if not self.packet_field.text().strip() or self.save_packet():
            super().accept()

    def reject(self) -> None:
        """Close the dialog, after prompting to save the packet if it has a name and unsaved changes."""
        name, close_dialog = self.packet_field.text().strip(), super().reject
        if name and self._get_packet_state() != self._saved_state:
            button_callbacks = {"&Save": lambda: self.save_packet() and close_dialog(), "&Discard": close_dialog}
            show_confirmation_box(self, f"Save your changes to the packet “{name}”?", button_callbacks)
        else:
            close_dialog()

    def _get_packet_state(self) -> tuple[object, ...]:
        paths = [entry.path for entry in self.poem_list.entries]
        return self.packet_field.text().strip(), paths, self.options_form.get_options(), self.options_form.suffix

    def _add_library_poem(self, key: str) -> None:
        entries, error_messages = self._service.read_entries([key])
        self.add_entries(entries)
        self.show_read_errors(error_messages)
