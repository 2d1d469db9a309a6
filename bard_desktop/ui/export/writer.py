"""Builds an export document, and writes it to a file."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtCore import QLocale

from bard_desktop.common.atomic_write import write_atomically
from bard_desktop.common.errors import BardError
from bard_desktop.poem.export.document import ExportDocument, build_poem_export
from bard_desktop.poem.export.options import ExportOptions, Layout, PaperSize, load_export_options
from bard_desktop.poem.export.text import render_text
from bard_desktop.poem.io.heading import UNTITLED
from bard_desktop.poem.model import Poem
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.ui.settings import SettingKey, Settings
lazy from bard_desktop.poem.export.docx_writer import render_docx
lazy from bard_desktop.ui.export.page_layout import lay_out_poem_exports
lazy from bard_desktop.ui.export.pdf import ensure_application, render_pdf

FORMAT_LABELS = {".pdf": "PDF", ".docx": "Word document", ".txt": "Plain text"}

_LETTER_COUNTRIES = ("US", "CA", "MX", "PH", "CL", "CO", "VE", "CR", "GT", "PR")


@dataclass(frozen=True)
class ExportEntry:
    """A poem to export. `path` is its source file, or None if it is unsaved."""

    poem: Poem
    path: Path | None

    @property
    def label(self) -> str:
        return self.poem.title or (self.path.name if self.path else UNTITLED)


def build_document(
    entries: Sequence[ExportEntry], options: ExportOptions, pronouncer: Pronouncer | None = None
) -> ExportDocument:
    """Return the document of `entries`, or raise BardError naming the poem.

    `pronouncer` is used only for poems with the same `british` value.
    """
    poem_exports = []
    for entry in entries:
        has_same_accent = pronouncer and pronouncer.british == entry.poem.british
        try:
            poem_exports.append(build_poem_export(entry.poem, options, pronouncer if has_same_accent else None))
        except BardError as error:
            raise BardError(f"{entry.label}: {error}") from error
    return ExportDocument(tuple(poem_exports), options)


def suggest_file_stem(document: ExportDocument) -> str:
    """Return a file stem based on the title. The source file's name could reveal the author of a blind export."""
    title = " ".join(re.sub(r'[<>:"/\\|?*.]', " ", document.title).split())[:60].strip() or "Poem"
    layout = document.options.layout
    return title if layout is Layout.READING else f"{title} ({layout})"


def load_default_options() -> ExportOptions:
    """Return the last-used options or, if there are none, defaults with the system locale's paper size."""
    country = QLocale.system().name().rpartition("_")[2]
    return load_export_options(ExportOptions(paper=PaperSize.LETTER if country in _LETTER_COUNTRIES else PaperSize.A4))


def resolve_punctuation(options: ExportOptions, suffix: str) -> ExportOptions:
    """Return `options` with the editor's smart punctuation setting. Plain text is not converted, so it round-trips."""
    is_enabled = suffix.lower() != ".txt" and Settings().get_value(SettingKey.SMART_PUNCTUATION, True)
    return replace(options, smart_punctuation=is_enabled)


def validate_output_path(path: Path, sources: Iterable[Path]) -> None:
    """Raise BardError if `path` has an unsupported suffix or is the same file as one of `sources`.

    An export is lossy, so it must not overwrite a source poem, even through a link.
    """
    if path.suffix.lower() not in FORMAT_LABELS:
        raise BardError(f"Cannot export to {path}: its name must end in .txt, .pdf or .docx.")
    for source in sources:
        with suppress(OSError):
            if path.samefile(source):
                raise BardError(f"Cannot export to {path}: it is one of the poems being exported. Choose another name.")


def write_export(document: ExportDocument, path: Path, sources: Iterable[Path] = ()) -> None:
    """Write `document` atomically to `path`, in the format of its suffix. Raise BardError on failure."""
    validate_output_path(path, sources)
    match path.suffix.lower():
        case ".pdf":
            data = render_pdf(document)
        case ".docx" if document.is_collection:
            ensure_application()
            data = render_docx(document, start_pages=lay_out_poem_exports(document)[1])
        case ".docx":
            data = render_docx(document)
        case _:
            data = render_text(document).encode()
    write_atomically(path, data)
