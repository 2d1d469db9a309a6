"""The library's commands: switching, creating, renaming, duplicating and trashing poems, and opening its dialogs."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QWidget
lazy from PySide6.QtCore import QFile
lazy from PySide6.QtWidgets import QFileDialog, QInputDialog

from bard_desktop.common.errors import BardError
from bard_desktop.library import files
from bard_desktop.poem.io.bard_format import SUFFIX
from bard_desktop.ui.document.file_controller import FileController
from bard_desktop.ui.library.store import LibraryStore
from bard_desktop.ui.settings import SettingKey
from bard_desktop.ui.widgets.message_boxes import show_confirmation_box, show_message_box
lazy from bard_desktop.library.search import Query
lazy from bard_desktop.ui.library.import_dialog import ImportDialog
lazy from bard_desktop.ui.library.packet_dialog import PacketDialog
lazy from bard_desktop.ui.library.packets import PacketService
lazy from bard_desktop.ui.library.poem_picker import PoemPicker
lazy from bard_desktop.ui.library.submissions_dialog import SubmissionsDialog

_DEFAULT_STATUSES = ("draft", "revising", "finished", "published")
_DEFAULT_STEM_PATTERN = re.compile(rf"{files.DEFAULT_STEM}( \d+)?")


class LibraryCommands(QObject):
    """Library commands. A `key` of None selects the open poem. Any other poem is opened first, to support undo."""

    def __init__(self, file_controller: FileController, window: QWidget) -> None:
        super().__init__(window)
        self.file_controller, self._window = file_controller, window
        self._document, self._settings = file_controller.document, file_controller.settings
        self.store = LibraryStore(self._settings, self)
        self._update_byline_state()
        file_controller.get_new_file_directory = self._prepare_save_directory
        file_controller.saved.connect(self._update_saved_file)
        self._document.poem_loaded.connect(self._update_byline_state)

    def get_open_key(self) -> str | None:
        return self.store.get_key(self.file_controller.path)

    def open_poem(self, key: str, query: Query | None = None) -> None:
        """Switch to the poem `key`, and move the caret to the row that best matches `query`."""

        def move_to_matching_row() -> None:
            if query and (row := query.find_best_row(self._document.texts)) is not None:
                self._document.move_to_row(row)

        self._call_with_poem(key, move_to_matching_row)

    def save_or_confirm_changes(self, on_success: Callable[[], object]) -> None:
        """Save pending changes if the poem is in the library or has no path, or else prompt. Then call `on_success`."""
        controller = self.file_controller
        controller.check_external_changes()
        is_library_poem = self.get_open_key() or controller.path is None
        if controller.has_unsaved_work and is_library_poem and not controller.has_external_change:
            self.save_open_poem(on_success)
        else:
            controller.confirm_unsaved_changes(on_success)

    def save_open_poem(self, on_success: Callable[[], object]) -> None:
        """Save the open poem in the library directory, creating a file if necessary. Then call `on_success`."""
        controller = self.file_controller
        controller.check_external_changes()
        if not self.get_open_key():
            with self._report_errors():
                files.create_directory(self.store.directory)
                path = self.store.directory / (files.derive_file_stem(self._document.get_poem()) + SUFFIX)
                controller.save_to_path(files.find_unused_path(path, self.store.get_reserved_paths()), on_success)
        elif controller.is_modified:
            controller.save_document(on_success)
        else:
            on_success()

    def add_open_poem(self) -> None:
        self.save_open_poem(lambda: self._document.messages.post_message(f"In the library as {self.get_open_key()}."))

    def store_default_byline(self, byline: str) -> None:
        """Store `byline` as the default for new poems, unless a default existed when the open poem was loaded."""
        if self._is_byline_unset:
            self._settings.setValue(SettingKey.POET_NAME, byline.strip())

    def create_poem(self) -> None:
        def add_blank_poem() -> None:
            with self._report_errors():
                poem, reserved_paths = self.file_controller.create_blank_poem(), self.store.get_reserved_paths()
                self._open_new_file(files.add_poem(poem, self.store.directory, files.DEFAULT_STEM, reserved_paths))

        self.save_or_confirm_changes(add_blank_poem)

    def duplicate_poem(self, key: str | None = None) -> None:
        def add_copy(source_key: str) -> None:
            source_path, poem = self.store.directory / source_key, self._document.get_trimmed_poem()
            stem = files.sanitize_stem(f"{poem.title.strip() or source_path.stem} (copy)")
            poem = replace(poem, title=poem.title.strip() and f"{poem.title.strip()} (copy)")
            with self._report_errors():
                self._open_new_file(files.add_poem(poem, source_path.parent, stem, self.store.get_reserved_paths()))

        self._call_with_poem(key, lambda: self.save_open_poem(lambda: add_copy(self.get_open_key() or "")))

    def prompt_for_title(self, key: str | None = None) -> None:
        def rename_poem(title: str) -> None:
            self._document.commit_rows(self._document.rows, title=title)
            self.save_open_poem(self._rename_open_file)

        self._call_with_poem(
            key, lambda: self._prompt_for_text("Rename", "Title:", self._document.get_poem().title, rename_poem)
        )

    def prompt_for_status(self, key: str | None = None) -> None:
        def set_status(status: str) -> None:
            self._document.set_metadata(status=status)
            if self.get_open_key():
                self.file_controller.save_document()

        choices = sorted({*_DEFAULT_STATUSES, *(entry.status for entry in self.store.entries.values())})
        self._call_with_poem(
            key,
            lambda: self._prompt_for_text(
                "Set Status", "Choose or type a status:", self._document.get_poem().status, set_status, choices
            ),
        )

    def prompt_for_default_byline(self) -> None:
        def store_byline(name: str) -> None:
            self._settings.setValue(SettingKey.POET_NAME, name)
            self._update_byline_state()

        name = self._settings.get_value(SettingKey.POET_NAME, "")
        self._prompt_for_text("Your Name", "The byline of new poems:", name, store_byline)

    def confirm_trash(self, key: str | None = None) -> None:
        key = key or self.get_open_key()
        if key is None:
            show_message_box(self._window, "This poem is not in the library.")
            return
        question = f"Move “{self.store.get_title(key)}” to the trash?"
        if venues := self.store.pending_venues.get(key):
            question += f" It is out at {', '.join(venues)}."
        if key == self.get_open_key():
            # Save first, so that the file in the trash has the latest text. Saving can rename the file.
            trash = partial(self.save_open_poem, lambda: self._move_to_trash(self.get_open_key() or key))
        else:
            trash = partial(self._move_to_trash, key)
        show_confirmation_box(self._window, question, {"Move to &Trash": trash})

    def choose_library_directory(self) -> None:
        self._choose_directory("Choose the Library Folder", self.store.directory, self.store.set_directory)

    def choose_import_directory(self) -> None:
        self._choose_directory("Import a Folder of Poems", Path.home(), lambda path: self.import_paths([path]))

    def import_paths(self, paths: Sequence[Path]) -> None:
        british = self._settings.get_value(SettingKey.BRITISH_ACCENT, False)
        ImportDialog(self.store, paths, british, self._window).open()

    def show_quick_open(self) -> None:
        picker = PoemPicker("Quick Open", self.store, self._window)
        picker.key_selected.connect(lambda key: self.open_poem(key, picker.view.entry_model.query))
        picker.open()

    def create_packet_service(self) -> PacketService:
        return PacketService(self.store, self.file_controller, self.save_open_poem)

    def create_packet(self, keys: Sequence[str]) -> None:
        PacketDialog.open_new_packet(self.create_packet_service(), keys, self._window)

    def show_submissions(self) -> None:
        SubmissionsDialog(self.create_packet_service(), self._window).open()

    def _call_with_poem(self, key: str | None, callback: Callable[[], object]) -> None:
        """Switch to the poem `key` and call `callback`, unless the user cancels or the file is unreadable."""

        def load_poem(path: Path) -> None:
            if self.file_controller.load_latest_version(path):
                callback()

        if key is None or key == self.get_open_key():
            callback()
        else:
            self.save_or_confirm_changes(partial(load_poem, self.store.directory / key))

    def _prepare_save_directory(self) -> Path | None:
        """Return the library directory, creating it for a new user, or None if all saved poems are outside it."""
        if not self._settings.get_recent_files():
            with suppress(BardError):
                files.create_directory(self.store.directory)
        return self.store.directory if self.store.directory.is_dir() else None

    def _update_byline_state(self) -> None:
        self._is_byline_unset = not self._settings.get_value(SettingKey.POET_NAME, "")

    def _open_new_file(self, path: Path) -> None:
        self.file_controller.load_latest_version(path)
        self.store.refresh_entries()

    def _update_saved_file(self) -> None:
        """Refresh the list, and replace the file's default name once the poem has a title."""
        if key := self.get_open_key():
            if _DEFAULT_STEM_PATTERN.fullmatch(Path(key).stem) and self._document.get_poem().title.strip():
                with suppress(BardError):  # The poem is saved, and its default file name remains valid.
                    self._move_open_file(key)
            self.store.refresh_entries()

    def _rename_open_file(self) -> None:
        if key := self.get_open_key():
            with self._report_errors():
                self._move_open_file(key)
            self.store.refresh_entries()

    def _move_open_file(self, key: str) -> None:
        """Rename the file `key` to the open poem's suggested stem, and update its key in the submission log."""
        store, path = self.store, self.store.directory / key
        new_name = files.derive_file_stem(self._document.get_poem()) + SUFFIX
        reserved_paths = store.get_reserved_paths()
        if store.log_error:
            raise BardError(store.log_error)
        new_path = files.find_unused_path(path.with_name(new_name), reserved_paths, path)
        if new_path.name == path.name:
            return
        files.rename_file(path, new_path)
        if path in reserved_paths:
            try:
                with store.update_log() as log:
                    log.rename_key(key, new_path.relative_to(store.directory).as_posix())
            except BardError:
                files.rename_file(new_path, path)
                raise
        self.file_controller.set_renamed_path(new_path)

    def _move_to_trash(self, key: str) -> None:
        file = QFile(str(self.store.directory / key))
        if not file.moveToTrash():
            show_message_box(self._window, f"Cannot move {key} to the trash, so it was kept. {file.errorString()}")
            return
        if key == self.get_open_key():
            self.file_controller.load_blank_poem()
        self._document.messages.post_message(f"Moved {key} to the trash.")
        self.store.refresh_entries()

    def _prompt_for_text(
        self, title: str, label: str, text: str, on_accepted: Callable[[str], object], choices: Sequence[str] = ()
    ) -> None:
        dialog = QInputDialog(self._window)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle(title)
        dialog.setLabelText(label)
        if choices:
            dialog.setComboBoxEditable(True)
            dialog.setComboBoxItems(choices)
        dialog.setTextValue(text)
        dialog.textValueSelected.connect(lambda value: on_accepted(value.strip()))
        dialog.resize(380, dialog.sizeHint().height())
        dialog.open()

    def _choose_directory(self, title: str, initial_directory: Path, on_selected: Callable[[Path], object]) -> None:
        dialog = QFileDialog(self._window, title, str(initial_directory))
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        dialog.accepted.connect(lambda: on_selected(Path(dialog.selectedFiles()[0])))
        dialog.open()

    @contextmanager
    def _report_errors(self) -> Iterator[None]:
        try:
            yield
        except BardError as error:
            show_message_box(self._window, str(error))
