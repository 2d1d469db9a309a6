"""Converts between poem fragments and clipboard data: Bard's custom MIME type, plain text and HTML."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QTextDocument

from bard_desktop.poem.io import bard_format
from bard_desktop.poem.italics import format_italic_html, format_underscores, parse_underscores
from bard_desktop.poem.model import Line, Poem
from bard_desktop.poem.spans import normalize_spans
from bard_desktop.poem.stanzas import split_steps
from bard_desktop.ui.editor.utf16 import convert_from_utf16_offset

LINES_MIME_TYPE = "application/x-bard-lines"
"""A fragment in the .bard format. It is the only clipboard type that includes notes, versions and authorship."""
_MAX_HTML_LENGTH = 1_000_000  # in characters; longer HTML would block the window while it is parsed
_OBJECT_REPLACEMENT = "\ufffc"  # Qt's placeholder for an image


def encode_fragment(fragment: Poem) -> QMimeData:
    data = QMimeData()
    steps = [step for line in fragment.lines for step in split_steps(line.current_version)]
    data.setText("\n".join(format_underscores(step.text, step.italic_spans) for step in steps))
    if any(line.italic_spans for line in fragment.lines):
        body = "<br>".join(format_italic_html(step.text, step.italic_spans) for step in steps)
        data.setHtml(f'<meta charset="utf-8"><span style="white-space: pre-wrap">{body}</span>')
    data.setData(LINES_MIME_TYPE, bard_format.encode_poem(fragment))
    return data


def decode_fragment(data: QMimeData) -> Poem | None:
    """Return the poem fragment in `data`, or None if it lacks Bard's MIME type. Raise BardError if it is invalid."""
    if not data.hasFormat(LINES_MIME_TYPE):
        return None
    return bard_format.decode_poem(bytes(data.data(LINES_MIME_TYPE).data()), "The clipboard")


def apply_pasted_italics(lines: Sequence[Line], html: str) -> list[Line]:
    """Return `lines` with the italics of their underscore pairs, and of the same text in the clipboard's `html`.

    The plain text defines the rows, so `html` is matched by its non-whitespace characters only.
    """
    characters, italic_flags = _extract_characters(html if len(html) <= _MAX_HTML_LENGTH else "")
    has_html_italics, search_offset, italic_lines = any(italic_flags), 0, []
    for line in lines:
        if "_" in line.text and not line.italic_spans:
            line = line.replace_version(parse_underscores(line.text))
        if has_html_italics and (match_offset := characters.find("".join(line.text.split()), search_offset)) >= 0:
            columns = [column for column, character in enumerate(line.text) if not character.isspace()]
            search_offset = match_offset + len(columns)
            flags = [*italic_flags[match_offset:search_offset], False]
            # Whitespace is italic if the characters on both sides are.
            spans = [
                (column, columns[index + 1] if flags[index + 1] else column + 1)
                for index, column in enumerate(columns)
                if flags[index]
            ]
            line = replace(line, italic_spans=normalize_spans([*line.italic_spans, *spans]))
        italic_lines.append(line)
    return italic_lines


def _extract_characters(html: str) -> tuple[str, list[bool]]:
    """Return the non-whitespace characters of `html`, and whether each is italic."""
    document = _IsolatedDocument()
    document.setHtml(html)
    runs, flags = [], []
    block = document.begin()
    while block.isValid():
        text = block.text()
        for format_range in block.textFormats():
            start, end = (
                convert_from_utf16_offset(text, format_range.start + offset) for offset in (0, format_range.length)
            )
            runs.append("".join(text[start:end].replace(_OBJECT_REPLACEMENT, "").split()))
            flags += [format_range.format.fontItalic()] * len(runs[-1])
        block = block.next()
    return "".join(runs), flags


class _IsolatedDocument(QTextDocument):
    """Ignores the style sheets and images that pasted HTML references, instead of reading them from disk."""

    def loadResource(self, resource_type: int, name: object) -> None:
        return None
