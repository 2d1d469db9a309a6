"""Atomic, durable file replacement: after a crash, the file contains either the old or the new content."""

import errno
import glob
import os
import secrets
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from bard_desktop.common.errors import BardError

_STALE_SECONDS = 60
_ERRNO_DESCRIPTIONS = {
    errno.ENOSPC: "the disk is full",
    errno.EDQUOT: "the disk quota is used up",
    errno.EROFS: "the disk is read-only",
    errno.EACCES: "the folder is read-only, or another program is holding the file",
    errno.ENOENT: "its folder does not exist",
}


def write_atomically(path: Path, data: bytes, before_rename: Callable[[], None] | None = None) -> None:
    """Write `data` to a temporary sibling of `path`, sync it, and rename it to `path`. Raises BardError on failure.

    `before_rename` may raise to abort the write.
    """
    try:
        _replace_file(Path(os.path.realpath(path)), data, before_rename)
    except OSError as error:
        cause = _ERRNO_DESCRIPTIONS.get(error.errno or 0) or (error.strerror or str(error)).lower()
        raise BardError(f"Cannot save {path}: {cause}.") from error


def _replace_file(target_path: Path, data: bytes, last_check: Callable[[], None] | None) -> None:
    original_stat = _stat_replaceable_file(target_path)
    mode = stat.S_IMODE(original_stat.st_mode) if original_stat else 0o666
    prefix = f".{target_path.name[:40]}."
    temporary_path = target_path.with_name(f"{prefix}{secrets.token_hex(4)}.saving")
    try:
        with open(temporary_path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if original_stat:
            _copy_permissions(temporary_path, original_stat)
        if last_check:
            last_check()
        temporary_path.replace(target_path)
    finally:
        with suppress(OSError):
            temporary_path.unlink()
    with suppress(OSError):  # Windows and some network file systems cannot sync a directory.
        directory_descriptor = os.open(target_path.parent, os.O_RDONLY)
        try:
            os.fsync(directory_descriptor)
        finally:
            os.close(directory_descriptor)
    with suppress(OSError):  # Delete the temporary files of killed processes.
        for stale_file in target_path.parent.glob(f"{glob.escape(prefix)}????????.saving"):
            if time.time() - stale_file.stat().st_mtime > _STALE_SECONDS:
                stale_file.unlink()


def _stat_replaceable_file(target_path: Path) -> os.stat_result | None:
    """Return the status of `target_path`, or None if it does not exist.

    Raises OSError if it is read-only or not a regular file, because a rename would bypass that protection.
    """
    try:
        original_stat = target_path.stat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(original_stat.st_mode):
        raise OSError("that name belongs to a folder or a device")
    if not (original_stat.st_mode & 0o222 and os.access(target_path, os.W_OK)):
        raise OSError("the file is read-only")
    return original_stat


def _copy_permissions(temporary_path: Path, original_stat: os.stat_result) -> None:
    if hasattr(os, "chown"):
        # Any user can set a group that they belong to, but only an administrator can set the owner.
        with suppress(OSError):
            os.chown(temporary_path, -1, original_stat.st_gid)
            os.chown(temporary_path, original_stat.st_uid, -1)
    with suppress(OSError):  # FAT file systems have no permissions.
        temporary_path.chmod(stat.S_IMODE(original_stat.st_mode))
