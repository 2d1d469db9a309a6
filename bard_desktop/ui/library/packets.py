"""Saves packets, reads their poems, and exports them in one step."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from bard_desktop.common.errors import BardError
from bard_desktop.library import files
from bard_desktop.library.submissions import Packet
from bard_desktop.poem.io.loader import read_poem
from bard_desktop.ui.document.file_controller import FileController
from bard_desktop.ui.export.writer import (
    ExportEntry,
    build_document,
    resolve_punctuation,
    suggest_file_stem,
    write_export,
)
from bard_desktop.ui.library.store import LibraryStore


class PacketService:
    def __init__(
        self,
        store: LibraryStore,
        file_controller: FileController,
        save_open_poem: Callable[[Callable[[], object]], None],
    ) -> None:
        self.store, self.file_controller, self._save_open_poem = store, file_controller, save_open_poem

    def get_open_entry(self) -> ExportEntry:
        return ExportEntry(self.file_controller.document.get_trimmed_poem(), self.file_controller.path)

    def read_entries(self, keys: Sequence[str]) -> tuple[list[ExportEntry], list[str]]:
        """Return the entries of the readable `keys`, and an error message for each unreadable one.

        The open poem's entry includes its unsaved edits.
        """
        entries, error_messages = [], []
        for key in keys:
            path = self.store.directory / key
            try:
                is_open = key == self.store.get_key(self.file_controller.path)
                entries.append(self.get_open_entry() if is_open else ExportEntry(read_poem(path), path))
            except BardError as error:
                error_messages.append(str(error))
        return entries, error_messages

    def add_to_library(self, entry: ExportEntry) -> ExportEntry:
        """Return `entry` with a library path, copying an external poem into the library. Raise BardError on failure."""
        if self.store.get_key(entry.path):
            return entry
        if entry == self.get_open_entry():
            self._save_open_poem(lambda: None)
            if not self.store.get_key(self.file_controller.path):
                raise BardError(f"“{entry.label}” could not be saved in the library.")
            return replace(entry, path=self.file_controller.path)
        stem = files.derive_file_stem(entry.poem)
        path = files.add_poem(entry.poem, self.store.directory, stem, self.store.get_reserved_paths())
        self.store.refresh_entries()
        return replace(entry, path=path)

    def export_packet(self, packet: Packet, suffix: str) -> Path:
        """Export the current text of `packet` to a new file, and return its path. Raises BardError on failure.

        Only the directory has the packet's name, which could reveal the author or another venue to the recipient.
        """
        entries, error_messages = self.read_entries(packet.keys)
        if error_messages or not entries:
            cause = error_messages[0] if error_messages else "The packet has no poems."
            raise BardError(f"{cause} Restore the poem, or edit the packet.")
        document = build_document(entries, resolve_punctuation(packet.options, suffix))
        directory_name = files.sanitize_stem(f"{date.today()} {packet.name}")
        output_directory = self.store.directory / files.EXPORTS_DIRECTORY_NAME / directory_name
        files.create_directory(output_directory)
        path = files.find_unused_path(output_directory / (suggest_file_stem(document) + suffix))
        write_export(document, path)
        return path
