"""Lists, creates and renames files in a library directory. No function overwrites an existing file."""

import os
import re
from collections.abc import Callable, Container, Iterator
from itertools import count
from pathlib import Path

import platformdirs

from bard_desktop.common.errors import BardError
from bard_desktop.common.paths import get_user_directory
from bard_desktop.poem.io.bard_format import SUFFIX
from bard_desktop.poem.io.storage import save_poem
from bard_desktop.poem.model import Poem

DEFAULT_STEM = "Untitled"
EXPORTS_DIRECTORY_NAME = "Exports"
MAX_DIRECTORY_ENTRY_COUNT = 100_000

_MAX_STEM_LENGTH = 60  # characters, so at most 240 bytes of UTF-8
_FORBIDDEN_CHARACTER = re.compile(r'[\\/:*?"<>|\x00-\x1f\ud800-\udfff]')
_WINDOWS_DEVICE_NAME = re.compile(r"^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)", re.IGNORECASE)
# Hidden files, Word's lock files, and the resource forks of archives from macOS.
_IGNORED_PREFIXES = (".", "~$", "__MACOSX")


def get_default_directory() -> Path:
    """Return the library directory that applies if none is configured. It may not exist yet."""
    if os.environ.get("BARD_HOME"):
        return get_user_directory() / "library"
    return platformdirs.user_documents_path() / "Bard"


def iterate_files(directory: Path, on_error: Callable[[str], object]) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Yield the relative POSIX path and the entry of each visible regular file under `directory`.

    Links to directories are not followed. `on_error` receives a message for each unreadable directory. Raises BardError
    after `MAX_DIRECTORY_ENTRY_COUNT` entries.
    """
    pending_prefixes, entry_count = [""], 0
    while pending_prefixes:
        prefix = pending_prefixes.pop()
        try:
            with os.scandir(directory / prefix) as entries:
                for entry in entries:
                    entry_count += 1
                    if entry_count > MAX_DIRECTORY_ENTRY_COUNT:
                        raise BardError(
                            f"{directory} has over {MAX_DIRECTORY_ENTRY_COUNT:,} files. Choose a folder of poems only."
                        )
                    if entry.name.startswith(_IGNORED_PREFIXES):
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        pending_prefixes.append(f"{prefix}{entry.name}/")
                    elif os.path.isfile(entry) if entry.is_symlink() else entry.is_file():  # noqa: PTH113 (never raises)
                        yield prefix + entry.name, entry
        except OSError as error:
            on_error(f"Cannot open {directory / prefix}: {str(error.strerror).lower()}.")


def sanitize_stem(text: str) -> str:
    """Return `text` as the stem of a file name that is valid and visible on Linux, macOS and Windows."""
    stem = " ".join(_FORBIDDEN_CHARACTER.sub(" ", text).split()).lstrip(".~_ ")[:_MAX_STEM_LENGTH].rstrip(".,; ")
    return _WINDOWS_DEVICE_NAME.sub(r"\1_", stem) or DEFAULT_STEM


def derive_file_stem(poem: Poem) -> str:
    return sanitize_stem(poem.title.strip() or next((line.text for line in poem.verse), ""))


def find_unused_path(path: Path, reserved_paths: Container[Path] = (), current_path: Path | None = None) -> Path:
    """Return `path`, with a number after its stem if it exists or is in `reserved_paths`.

    `current_path` is the file that is being renamed, whose name counts as unused.
    """
    candidates = (path.with_stem(f"{path.stem} {number}") if number > 1 else path for number in count(1))
    return next(
        candidate
        for candidate in candidates
        if (not os.path.lexists(candidate) and candidate not in reserved_paths)
        or (current_path and _is_same_directory_entry(candidate, current_path))
    )


def create_directory(directory: Path) -> None:
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BardError(f"Cannot create {directory}: {str(error.strerror).lower()}.") from error


def add_poem(poem: Poem, directory: Path, stem: str, reserved_paths: Container[Path] = ()) -> Path:
    """Save `poem` as a new file in `directory` and return its path. Raises BardError on failure."""
    create_directory(directory)
    path = find_unused_path(directory / (stem + SUFFIX), reserved_paths)
    save_poem(poem, path)
    return path


def rename_file(path: Path, new_path: Path) -> None:
    try:
        if os.path.lexists(new_path) and not _is_same_directory_entry(new_path, path):
            raise BardError(f"Cannot rename {path.name}: {new_path.name} already exists.")
        path.rename(new_path)
    except OSError as error:
        raise BardError(f"Cannot rename {path.name}: {str(error.strerror).lower()}.") from error


def _is_same_directory_entry(path: Path, other_path: Path) -> bool:
    """Return whether the sibling paths are equal, or differ only in case on a case-insensitive file system."""
    try:
        return path.name.casefold() == other_path.name.casefold() and path.samefile(other_path)
    except OSError:
        return False
