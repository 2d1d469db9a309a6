"""DOCX import: converts the document body to paragraphs, with tracked changes accepted."""

import logging
import zipfile
from collections.abc import Iterator
from io import BytesIO
from itertools import pairwise

import docx
from docx.opc.exceptions import OpcError
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from bard_desktop.common.errors import BardError
from bard_desktop.poem.io.docx_styles import Element, Properties, StyleSheet, is_enabled
from bard_desktop.poem.io.paragraphs import (
    ARCHIVE_ERRORS,
    PAGE_BREAK,
    Paragraph,
    Run,
    check_archive_size,
    check_paragraph_count,
    parse_points,
)

_PARAGRAPH_XPATH = ".//w:p[not(ancestor::w:txbxContent or ancestor::w:tr/w:trPr/w:del)]"
# Runs inside tracked insertions, links and content controls count; tracked deletions do not.
_EXCLUDED_ANCESTORS = tuple(map(qn, ("w:del", "w:moveFrom", "w:txbxContent")))
_TEXT_TAGS = tuple(map(qn, ("w:t", "w:tab", "w:ptab", "w:br", "w:cr", "w:noBreakHyphen")))
_NOTE_PARTS = {"comment": "word/comments.xml", "footnote": "word/footnotes.xml", "endnote": "word/endnotes.xml"}
_REFERENCE_TAGS = tuple(qn(f"w:{name}Reference") for name in _NOTE_PARTS)

type _Notes = dict[tuple[str, str | None], str]
"""The text of each comment, footnote and endnote, by reference tag and ID."""

logger = logging.getLogger(__name__)


def read_docx(data: bytes, name: str, limit: int) -> list[Paragraph]:
    """Parse the DOCX bytes `data` into paragraphs.

    Raises BardError, with `name` in the message, if `data` is invalid or decompresses to more than `limit` bytes.
    """
    try:
        archive = zipfile.ZipFile(BytesIO(data))
        check_archive_size(archive, name, limit)
        document = docx.Document(BytesIO(data))
        check_paragraph_count(document.element.xpath("count(.//w:p)"), name)
        styles = StyleSheet(document.styles.element)
        return list(_read_paragraphs(document.element.xpath(_PARAGRAPH_XPATH), styles, _read_notes(archive)))
    except (*ARCHIVE_ERRORS, OpcError) as error:
        logger.info("Failed to parse a DOCX file", exc_info=True)
        raise BardError(f"{name} is damaged or is not a Word document.") from error


def _read_notes(archive: zipfile.ZipFile) -> _Notes:
    return {
        (qn(f"w:{name}Reference"), note.get(qn("w:id"))): "\n".join(
            "".join(text.text or "" for text in paragraph.iter(qn("w:t"))) for paragraph in note.iter(qn("w:p"))
        )
        for name, part_name in _NOTE_PARTS.items()
        if part_name in archive.namelist()
        for note in parse_xml(archive.read(part_name)).iterchildren(qn(f"w:{name}"))
    }


def _read_runs(paragraph: Element, style_id: str, styles: StyleSheet, notes: _Notes) -> Iterator[Run]:
    for run in paragraph.iter(qn("w:r")):
        properties = styles.resolve_run(style_id, run.find(qn("w:rPr")))
        if is_enabled(properties, "vanish") or next(run.iterancestors(*_EXCLUDED_ANCESTORS), None) is not None:
            continue
        pieces = (
            PAGE_BREAK if child.get(qn("w:type")) in ("page", "column") else str(child)
            for child in run.iterchildren(*_TEXT_TAGS)
        )
        references = run.iterchildren(*_REFERENCE_TAGS)
        yield Run(
            "".join(pieces),
            is_italic=is_enabled(properties, "i"),
            is_bold=is_enabled(properties, "b"),
            is_struck=is_enabled(properties, "strike") or is_enabled(properties, "dstrike"),
            is_superscript=properties.get("vertAlign", {}).get("val") == "superscript",
            font_size=parse_points(properties.get("sz", {}).get("val", "24"), units_per_point=2),
            note="\n".join(notes.pop((child.tag, child.get(qn("w:id"))), "") for child in references),
        )


def _read_paragraphs(elements: list[Element], styles: StyleSheet, notes: _Notes) -> Iterator[Paragraph]:
    """Yield paragraphs with tracked changes accepted: a deleted or hidden paragraph mark joins two paragraphs."""
    runs: list[Run] = []
    follows_break = starts_section = False
    for element, following in pairwise([*elements, None]):
        assert element is not None
        style_id, direct = styles.get_style_id(element), element.find(qn("w:pPr"))
        runs += _read_runs(element, style_id, styles, notes)
        mark = styles.resolve_run(style_id, None if direct is None else direct.find(qn("w:rPr")))
        is_removed = "del" in mark or "moveFrom" in mark or is_enabled(mark, "vanish")
        if is_removed and following is not None and _find_cell(element) is _find_cell(following):
            continue
        properties = styles.resolve_paragraph(style_id, direct)
        text = "".join(run.text for run in runs)
        # An empty paragraph that only carries a page or section break is not a stanza break.
        if text.strip() or not (is_removed or PAGE_BREAK in text or "sectPr" in properties):
            yield Paragraph(
                runs,
                styles.get_style_name(style_id),
                left_indent=_get_length_in_points(properties, "ind", "left"),
                first_line_indent=_get_length_in_points(properties, "ind", "firstLine"),
                space_before=_get_length_in_points(properties, "spacing", "before"),
                space_after=_get_length_in_points(properties, "spacing", "after"),
                has_contextual_spacing=is_enabled(properties, "contextualSpacing"),
                follows_break=follows_break or starts_section or is_enabled(properties, "pageBreakBefore"),
                starts_section=starts_section,
            )
            follows_break = starts_section = False
        follows_break = follows_break or PAGE_BREAK in text[len(text.rstrip()) :]
        starts_section = starts_section or "sectPr" in properties
        runs = []


def _get_length_in_points(properties: Properties, name: str, attribute: str) -> float:
    return parse_points(properties.get(name, {}).get(attribute, "0"))


def _find_cell(paragraph: Element) -> Element | None:
    return next(paragraph.iterancestors(qn("w:tc")), None)
