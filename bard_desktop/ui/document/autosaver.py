"""Writes the autosave file on a background thread, at most two seconds after an edit."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from bard_desktop.common.errors import BardError
from bard_desktop.poem.io.autosave import Autosave
from bard_desktop.poem.io.storage import FileDigest
from bard_desktop.poem.model import Poem

_DEBOUNCE_MS = 1000
_AFTER_KEYSTROKE_MS = 15

UnsavedState = tuple[Poem, Path | None, FileDigest | None]


class Autosaver(QObject):
    """Debounces autosaves of the state that `get_unsaved_state` returns. A state of None deletes the autosave."""

    failed = Signal(str)

    def __init__(self, get_unsaved_state: Callable[[], UnsavedState | None], parent: QObject) -> None:
        super().__init__(parent)
        self._get_unsaved_state = get_unsaved_state
        self._autosave = Autosave()
        self._last_write_failed = False
        self._dirty_since = 0.0
        # A single thread keeps writes and deletions in submission order.
        self._executor = ThreadPoolExecutor(1, "autosave")
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.flush_changes)

    def schedule_write(self) -> None:
        """Schedule a write after `_DEBOUNCE_MS` of inactivity or, during continuous typing, after the next repaint."""
        if not self._timer.isActive():
            self._dirty_since = time.monotonic()
        if time.monotonic() - self._dirty_since < _DEBOUNCE_MS / 1000:
            self._timer.start(_DEBOUNCE_MS)
        elif self._timer.interval() == _DEBOUNCE_MS:
            self._timer.start(_AFTER_KEYSTROKE_MS)

    def flush_changes(self) -> None:
        """Queue a write of the current state immediately."""
        self._timer.stop()
        self._executor.submit(self._write_state, self._autosave, self._get_unsaved_state())

    def discard_autosave(self, replacement: Autosave | None = None) -> None:
        """Delete the current autosave file. Later writes go to `replacement`, if it is given."""
        self._timer.stop()
        self._executor.submit(self._autosave.delete_file).result()
        self._autosave = replacement or self._autosave

    def _write_state(self, autosave: Autosave, state: UnsavedState | None) -> None:
        try:
            if state:
                autosave.write_poem(*state)
            else:
                autosave.delete_file()
            self._last_write_failed = False
        except BardError as error:
            if not self._last_write_failed:
                self.failed.emit(f"Autosave is not working, so save your poem yourself. {error}")
            self._last_write_failed = True
