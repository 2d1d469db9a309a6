"""Reads poem texts from the bundled corpus and from a voice's poems file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct, field

from bard_desktop.common.errors import BardError
from bard_desktop.common.json_files import (
    JsonFormatError,
    read_json_lines,
)
from bard_desktop.common.paths import RESOURCES_DIRECTORY


class _PoemSchema(Struct):
    text: str = field(name="text")


@contextmanager
def translate_read_errors(path: Path) -> Iterator[None]:
    """Convert a failure to read a voice's poems file at `path` into a BardError with recovery instructions."""
    try:
        yield
    except (OSError, JsonFormatError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise BardError(f"{path} cannot be read ({cause}): make the voice again") from error


def get_modification_time(path: Path) -> float:
    """Return the mtime of the poems file at `path`, for use as a cache key."""
    with translate_read_errors(path):
        return path.stat().st_mtime


def read_poem_texts(path: Path) -> list[str]:
    """Return the `text` of each record in the JSON Lines file at `path`. Raises BardError if it is unreadable."""
    with translate_read_errors(path):
        return [poem.text for poem in read_json_lines(path, _PoemSchema)]


def read_bundled_poems() -> list[str]:
    """Return the model-written sonnets of the Contemporary voice."""
    return [text for path in sorted((RESOURCES_DIRECTORY / "verse").glob("*.jsonl")) for text in read_poem_texts(path)]
