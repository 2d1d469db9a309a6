"""Autosave files, which restore unsaved and untitled poems after a crash.

Each window holds the lock on one autosave file. The operating system releases a lock when its process exits, so a file
whose lock can be acquired is orphaned.
"""

import logging
import os
import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import Struct, field, to_builtins
lazy from filelock import BaseFileLock, FileLock, Timeout

from bard_desktop.common.atomic_write import write_atomically
from bard_desktop.common.errors import BardError
from bard_desktop.common.json_files import (
    read_json,
)
from bard_desktop.common.paths import get_user_directory
from bard_desktop.poem.io import bard_format
from bard_desktop.poem.io.storage import FileDigest
from bard_desktop.poem.model import Poem

_FORMAT_VERSION = 2

logger = logging.getLogger(__name__)


class _AutosaveSchema(Struct, omit_defaults=True):
    format_version: int = field(name="autosave")
    path: str | None = field(name="path")
    stamp: str | None = field(name="stamp")
    poem: dict[str, Any] = field(name="poem")
    path_bytes: bytes | None = field(name="path_bytes", default=None)
    """Present only if the path is not valid UTF-8, which a JSON string cannot represent."""


class Autosave:
    """The autosave file of one window. The file and its lock are created by the first write."""

    def __init__(self, file: Path | None = None) -> None:
        self.file = file or _get_autosave_directory() / f"{secrets.token_hex(8)}.json"
        self._lock: BaseFileLock | None = None

    def write_poem(self, poem: Poem, path: Path | None = None, digest: FileDigest | None = None) -> None:
        """Store `poem` with the `path` and `digest` of its .bard file, if any. Raises BardError on failure."""
        try:
            self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._acquire_lock()
        except OSError as error:
            raise BardError(f"Cannot autosave in {self.file.parent}: {error.strerror or error}.") from error
        stored = _AutosaveSchema(
            _FORMAT_VERSION, str(path.absolute()) if path else None, digest, bard_format.serialize_poem(poem)
        )
        if stored.path and stored.path.encode(errors="ignore").decode() != stored.path:
            stored.path_bytes = os.fsencode(stored.path)
        write_atomically(self.file, bard_format.encode_record(to_builtins(stored)))

    def delete_file(self) -> None:
        """Delete the autosave file and release its lock. A later write recreates both."""
        if self._lock:
            with suppress(OSError):
                self.file.unlink()
            self.release_lock()

    def release_lock(self) -> None:
        """Release the lock without deleting the autosave file, so that the next launch can recover it."""
        if self._lock:
            self._lock.release()
            if not self.file.exists():
                with suppress(OSError):
                    Path(self._lock.lock_file).unlink()
            self._lock = None

    def _acquire_lock(self) -> None:
        if not self._lock:
            lock = FileLock(self.file.with_suffix(".lock"), thread_local=False)
            lock.acquire(blocking=False)
            self._lock = lock


@dataclass(frozen=True)
class RecoveredDocument:
    """The content of an orphaned autosave file.

    The caller holds the lock of `autosave`, and must reuse or release it.
    """

    poem: Poem
    path: Path | None
    digest: FileDigest | None  # for `save_poem`, because the file may have changed since the crash
    modified_time: datetime
    autosave: Autosave


def recover_documents() -> list[RecoveredDocument]:
    """Lock and return all orphaned autosaves, newest first. An unreadable file is skipped and left unchanged."""
    documents = []
    for file in _get_autosave_directory().glob("*.json"):
        autosave = Autosave(file)
        try:
            autosave._acquire_lock()
            document = _read_autosave(autosave)
        except Timeout:  # A running window holds the lock.
            continue
        except OSError, BardError, ValueError:
            logger.info("Skipped an unreadable autosave", exc_info=True)
            autosave.release_lock()
            continue
        if _is_already_saved(document):
            autosave.delete_file()
        else:
            documents.append(document)
    return sorted(documents, key=lambda document: document.modified_time, reverse=True)


def _get_autosave_directory() -> Path:
    return get_user_directory() / "autosave"


def _read_autosave(autosave: Autosave) -> RecoveredDocument:
    stored: _AutosaveSchema = read_json(autosave.file, _AutosaveSchema)
    if stored.format_version > _FORMAT_VERSION:
        raise BardError(f"{autosave.file} was written by a newer Bard.")
    path = os.fsdecode(stored.path_bytes or stored.path or "")
    return RecoveredDocument(
        bard_format.deserialize_poem(stored.poem, str(autosave.file)),
        Path(path) if path and "\0" not in path else None,
        stored.stamp,
        datetime.fromtimestamp(autosave.file.stat().st_mtime),
        autosave,
    )


def _is_already_saved(document: RecoveredDocument) -> bool:
    """Return whether `document` equals its .bard file, as after a crash between a save and the autosave's deletion."""
    with suppress(OSError, BardError):
        return bool(
            document.path
            and document.path.is_file()
            and bard_format.decode_poem(document.path.read_bytes(), str(document.path)) == document.poem
        )
    return False
