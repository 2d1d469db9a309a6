"""Caches the undo stacks of closed files, so that they are restored when a file is reopened."""

import os
from pathlib import Path

from bard_desktop.poem.io.storage import FileDigest
from bard_desktop.poem.undo_stack import EditHistory


class HistoryCache:
    def __init__(self) -> None:
        self._entries: dict[str, tuple[FileDigest, EditHistory]] = {}  # by real path

    def store_history(self, path: Path, digest: FileDigest, history: EditHistory) -> None:
        self._entries[os.path.realpath(path)] = digest, history

    def pop_history(self, path: Path, digest: FileDigest | None) -> EditHistory | None:
        """Remove the history of `path`. Return it if the file still has the `digest` that it was stored with."""
        stored_digest, history = self._entries.pop(os.path.realpath(path), (None, None))
        return history if digest == stored_digest else None
