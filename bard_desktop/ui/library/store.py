"""The UI's data store for the library directory: its index and its submission log."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from bard_desktop.common.errors import BardError
from bard_desktop.library import submissions
from bard_desktop.library.files import get_default_directory
from bard_desktop.library.index import LibraryEntry, scan_directory
from bard_desktop.library.submissions import Answer, SubmissionLog
from bard_desktop.poem.io.bard_format import SUFFIX
from bard_desktop.ui.library.background import run_in_background
from bard_desktop.ui.settings import SettingKey, Settings


class LibraryStore(QObject):
    changed = Signal()

    def __init__(self, settings: Settings, parent: QObject) -> None:
        super().__init__(parent)
        self._settings = settings
        self._reset_state(Path(settings.get_value(SettingKey.LIBRARY_DIRECTORY, "") or get_default_directory()))

    def _reset_state(self, directory: Path) -> None:
        self.directory = Path(os.path.realpath(directory))
        self.entries: dict[str, LibraryEntry] = {}
        self.log = SubmissionLog()
        self.pending_venues: dict[str, list[str]] = {}
        self.accepted_venues: dict[str, list[str]] = {}
        self.scan_error = self.log_error = ""
        self.is_loaded = self.is_scanning = self._needs_rescan = False
        self._cancelled = threading.Event()

    def set_directory(self, directory: Path) -> None:
        self.cancel_scan()
        self._settings.setValue(SettingKey.LIBRARY_DIRECTORY, str(directory))
        self._reset_state(directory)
        self.changed.emit()
        self.refresh_entries()

    def get_key(self, path: Path | None) -> str | None:
        """Return the key of `path`, or None if it is not a .bard file that the library lists."""
        if path is None or path.suffix.lower() != SUFFIX:
            return None
        path = Path(os.path.realpath(path.parent), path.name)
        key = path.relative_to(self.directory).as_posix() if path.is_relative_to(self.directory) else None
        return None if key is None or "/." in f"/{key}" else key

    def get_title(self, key: str) -> str:
        return self.entries[key].title if key in self.entries else Path(key).stem

    def get_reserved_paths(self) -> set[Path]:
        """Return the paths in the log. A new poem must not reuse one, or it would inherit a deleted poem's records."""
        self.reload_log()
        return {self.directory / key for key in self.log.get_referenced_keys()}

    def refresh_entries(self) -> None:
        """Scan the directory in the background. If a scan is running, scan again when it ends."""
        self._needs_rescan = self.is_scanning
        if not self.is_scanning:
            self.is_scanning = True
            work = partial(scan_directory, self.directory, self.entries, self._cancelled)
            run_in_background(self, work, partial(self._finish_scan, self._cancelled))

    def cancel_scan(self) -> None:
        self._cancelled.set()

    def reload_log(self) -> None:
        try:
            log, error_message = submissions.load_log(self.directory), ""
        except BardError as error:
            log, error_message = SubmissionLog(), str(error)
        if (log, error_message) != (self.log, self.log_error):
            self.log, self.log_error = log, error_message
            self.pending_venues, self.accepted_venues = log.get_venues(Answer.PENDING), log.get_venues(Answer.ACCEPTED)
            self.changed.emit()

    @contextmanager
    def update_log(self) -> Iterator[SubmissionLog]:
        with submissions.update_log(self.directory) as log:
            yield log
        self.reload_log()

    def _finish_scan(
        self, cancelled: threading.Event, future: Future[tuple[dict[str, LibraryEntry], list[str]]]
    ) -> None:
        if cancelled.is_set():
            return
        self.is_scanning = False
        try:
            entries, error_messages = future.result()
        except BardError as error:
            entries, error_messages = {}, [str(error)]
        # The default directory is created with its first poem.
        is_unused = not self._settings.contains(SettingKey.LIBRARY_DIRECTORY) and not os.path.lexists(self.directory)
        scan_error = error_messages[0] if error_messages and not is_unused else ""
        self.reload_log()
        if not self.is_loaded or (entries, scan_error) != (self.entries, self.scan_error):
            self.entries, self.scan_error, self.is_loaded = entries, scan_error, True
            self.changed.emit()
        if self._needs_rescan:
            self.refresh_entries()
