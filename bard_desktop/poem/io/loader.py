"""Loading of poems from any supported file type or from pasted text, with size limits."""

import re
import stat
from pathlib import Path

lazy import chardet

from bard_desktop.common.errors import BardError
from bard_desktop.poem.io import bard_format
from bard_desktop.poem.io.storage import FileDigest, compute_digest
from bard_desktop.poem.model import Poem
lazy from bard_desktop.poem.io.docx_reader import read_docx
lazy from bard_desktop.poem.io.odt_reader import read_odt
lazy from bard_desktop.poem.io.paragraphs import convert_paragraphs
lazy from bard_desktop.poem.io.plaintext import parse_poem_rows, parse_text_rows
lazy from bard_desktop.poem.io.signatures import check_binary_format, check_markup_format, is_odt_archive
lazy from bard_desktop.poem.io.structure.assembly import assemble_poems, merge_poems

MEGABYTE = 1_000_000
MAX_TEXT_BYTES = 4 * MEGABYTE
MAX_DOCUMENT_BYTES = 100 * MEGABYTE  # .bard files include version history, and .docx files include images
MAX_LINE_COUNT = 50_000
MAX_LINE_LENGTH = 10_000

SUPPORTED_SUFFIXES = (".bard", ".txt", ".md", ".markdown", ".docx", ".odt")

_BARD_SIGNATURE = re.compile(rb'\s*\{\s*"bard"\s*:')
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19\x1b]")


def read_poems(path: str | Path) -> list[Poem]:
    """Return every poem in the file at `path`: at least one. Raises BardError if it cannot be read."""
    return open_poems(path)[0]


def read_poem(path: str | Path) -> Poem:
    return open_poem(path)[0]


def open_poem(path: str | Path) -> tuple[Poem, FileDigest | None]:
    """Like `open_poems`, but return one poem, in which each title after the first is a heading row."""
    poems, digest = open_poems(path)
    return poems[0] if len(poems) == 1 else merge_poems(poems), digest


def open_poems(path: str | Path) -> tuple[list[Poem], FileDigest | None]:
    """Return the poems at `path` and the file digest for `save_poem`. Raises BardError if it cannot be read.

    The digest is None for an imported file, which is never overwritten.
    """
    path = Path(path)
    suffix, source_name = path.suffix.lower(), str(path)
    is_archive = suffix in (".docx", ".odt")
    data = _read_bytes(path, MAX_DOCUMENT_BYTES if is_archive or suffix == bard_format.SUFFIX else MAX_TEXT_BYTES)
    if suffix == bard_format.SUFFIX:
        return [bard_format.decode_poem(data, source_name)], compute_digest(data)
    if _BARD_SIGNATURE.match(data):
        return [bard_format.decode_poem(data, source_name)], None
    check_binary_format(data, suffix, source_name)
    if is_archive or data.startswith(b"PK\x03\x04"):
        read_paragraphs = read_odt if is_odt_archive(data, suffix) else read_docx
        paragraphs = read_paragraphs(data, source_name, MAX_DOCUMENT_BYTES)
        _split_rows("\n".join(paragraph.text for paragraph in paragraphs), source_name)  # enforces the limits
        return [poem for document in convert_paragraphs(paragraphs) for poem in assemble_poems(document)], None
    text = _decode_text(data, source_name)
    rows = _split_rows(text, source_name)
    check_markup_format(text, suffix, source_name)
    return parse_text_rows(rows, is_markdown=suffix in (".md", ".markdown")), None


def parse_poem_text(text: str) -> Poem:
    """Parse pasted `text` in the same way as a text file."""
    return parse_poem_rows(_split_rows(text, "The pasted text"))


def read_text(path: Path, limit: int) -> str:
    """Return the text at `path`, detecting its encoding. Raises BardError if it is larger than `limit` bytes."""
    return _decode_text(_read_bytes(path, limit), str(path))


def _read_bytes(path: Path, limit: int) -> bytes:
    try:
        if stat.S_ISDIR(path.stat().st_mode):
            raise BardError(f"{path} is a folder, not a poem.")
        with path.open("rb") as file:
            data = file.read(limit + 1) if path.stat().st_size <= limit else None
    except OSError as error:
        raise BardError(f"Cannot open {path}: {(error.strerror or str(error)).lower()}.") from error
    if data is None or len(data) > limit:
        raise BardError(f"{path} is too large: the limit for this kind of file is {limit // MEGABYTE} MB.")
    return data


def _decode_text(data: bytes, source_name: str) -> str:
    results = chardet.detect_all(data, max_bytes=len(data) + 1, prefer_superset=True, no_match_encoding=None)
    if not (encoding := results[0]["encoding"]):
        raise BardError(f"{source_name} is not a text file.")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise BardError(f"{source_name} is damaged: byte {error.start:,} is not valid {encoding}.") from error
    for result in results[1:]:
        if result["encoding"] and result["confidence"] == results[0]["confidence"]:
            _check_decodings_match(text, data.decode(result["encoding"], "replace"), source_name)
    return text


def _check_decodings_match(text: str, other_text: str, source_name: str) -> None:
    """Raise BardError if `text` and `other_text`, two equally likely decodings of a file, differ."""
    for line_number, lines in enumerate(zip(text.splitlines(), other_text.splitlines(), strict=False), 1):
        for word, other_word in zip(*(line.split(" ") for line in lines), strict=False):
            if word != other_word:
                raise BardError(
                    f"{source_name} has an ambiguous text encoding: line {line_number} reads either "
                    f"{word[:40]!r} or {other_word[:40]!r}. Save it as UTF-8, or paste its text into Bard."
                )


def _split_rows(text: str, source_name: str) -> list[str]:
    if len(text) > MAX_TEXT_BYTES:
        raise BardError(f"{source_name} is too long: the limit is {MAX_TEXT_BYTES:,} characters.")
    if control := _CONTROL_CHARACTER.search(text):
        line_number = len(text[: control.end()].splitlines())
        raise BardError(
            f"{source_name} is not plain text: line {line_number} holds the control code U+{ord(control[0]):04X}."
        )
    # Concatenated files contain byte-order marks, and DOS files end with U+001A.
    rows = text.replace("\ufeff", "").replace("\x1a", "").splitlines()
    if sum(map(bool, rows)) > MAX_LINE_COUNT:
        raise BardError(f"{source_name} is too long: the limit is {MAX_LINE_COUNT:,} lines.")
    for line_number, row in enumerate(rows, 1):
        if len(row) > MAX_LINE_LENGTH:
            raise BardError(
                f"{source_name} is not verse: line {line_number} is over the limit of {MAX_LINE_LENGTH:,} characters."
            )
    return rows
