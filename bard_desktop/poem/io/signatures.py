"""Detection of file formats by content signature, so that an unsupported format is reported and not parsed."""

import re
from typing import NoReturn

from bard_desktop.common.errors import BardError
from bard_desktop.poem.io.heading import VERBATIM_RULE

_BINARY_SIGNATURES = {
    b"%pdf-": "a PDF",
    b"{\\rtf": "a Rich Text file",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
}
_ARCHIVE_SUFFIXES = {
    ".epub": "an EPUB book",
    ".pages": "a Pages document",
    ".ods": "a spreadsheet",
    ".xlsx": "a spreadsheet",
    ".zip": "a ZIP archive",
}
_MARKUP_SIGNATURES = {
    "a web page": r"(?i:\A\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|body)\b)",
    "an XML or TEI file": r"\A\s*<(?:\?xml|TEI)\b|^[ \t]*<(?:lg|l)(?: [^>\n]*)?>",
    "a LaTeX file": r"^[ \t]*\\(?:documentclass|usepackage|poemtitle|begin\{(?:verse|poem|document|stanza)\w*\})",
    "an Org file": r"(?i:^[ \t]*#\+(?:title:|author:|begin_\w+))|\A\* \S.*\n[ \t]*:PROPERTIES:",
    "a reStructuredText file": r"^\.\. [\w-]+::|^:(?:Author|Date):",
    "an AsciiDoc file": r"^\[verse[,\]].*\r?\n____|\A= \S[^=\n]*$",
    "a MediaWiki file": r"\A\s*={2,6} ?[^=\s][^=\n]*={2,6}\s*$|^[ \t]*<poem>|\A\s*\{\{\w",
    "a Textile file": r"\A\s*h[1-6]\. \S",
    "a Typst file": r"^#(?:(?:set|let) \w+ ?[(=]|show[ :].*=>|import \")",
    "a troff file": r"^\.(?:nf|TL|TH)\b",
    "a ChordPro file": r"\A\s*\{(?:title|t|start_of_\w+)[:}]",
    "a subtitle file": r"^\d\d:\d\d(?::\d\d)?[.,]\d{3} --> \d",
    "a JSON file": r"\A\s*(?:\[\s*)?\{\s*\"[^\"\n]+\"\s*:",
}
_MARKUP_SUFFIXES = {
    ".tex": "a LaTeX file",
    ".typ": "a Typst file",
    ".adoc": "an AsciiDoc file",
    ".org": "an Org file",
    ".xml": "an XML or TEI file",
}
_SAMPLE_LENGTH = 20_000  # characters


def is_odt_archive(data: bytes, suffix: str) -> bool:
    """Return whether `data` has the OpenDocument text media type, or has the `suffix` ".odt" and is not DOCX."""
    return b"opendocument.text" in data[:100] or (suffix == ".odt" and b"word/document.xml" not in data)


def check_binary_format(data: bytes, suffix: str, source_name: str) -> None:
    """Raise BardError if `data` is a document in an unsupported binary format."""
    for signature, description in _BINARY_SIGNATURES.items():
        if data[: len(signature)].lower() == signature:
            _raise_unsupported_error(source_name, description)
    if suffix in _ARCHIVE_SUFFIXES:
        _raise_unsupported_error(source_name, _ARCHIVE_SUFFIXES[suffix])


def check_markup_format(text: str, suffix: str, source_name: str) -> None:
    """Raise BardError if `text` is in a markup language other than Markdown."""
    sample = text[:_SAMPLE_LENGTH].removeprefix("\ufeff")
    if VERBATIM_RULE in sample:
        return
    if suffix in _MARKUP_SUFFIXES:
        _raise_unsupported_error(source_name, _MARKUP_SUFFIXES[suffix])
    for description, pattern in _MARKUP_SIGNATURES.items():
        if re.search(pattern, sample, re.MULTILINE):
            _raise_unsupported_error(source_name, description)


def _raise_unsupported_error(source_name: str, description: str) -> NoReturn:
    raise BardError(
        f"{source_name} is {description}, which Bard cannot read. Save it as .txt or .docx, or paste its text."
    )
