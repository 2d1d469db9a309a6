"""OpenDocument text import: converts the document body to paragraphs, with tracked changes accepted."""

import logging
import re
import zipfile
from collections.abc import Iterator
from io import BytesIO
from xml.etree.ElementTree import Element, fromstring

from bard_desktop.common.errors import BardError
from bard_desktop.poem.io.paragraphs import (
    ARCHIVE_ERRORS,
    Paragraph,
    Run,
    check_archive_size,
    check_paragraph_count,
    parse_points,
)

# `tracked-changes` holds deleted text. `frame` and `custom-shape` hold images and text boxes.
_EXCLUDED_TAGS = ("tracked-changes", "table-of-content", "frame", "custom-shape", "hidden-text", "ruby-text")
_MAX_SPACE_COUNT = 200  # per `text:s` element

type _Properties = dict[str, str]
"""Style attributes by local name."""

logger = logging.getLogger(__name__)


def read_odt(data: bytes, name: str, limit: int) -> list[Paragraph]:
    """Parse the ODT bytes `data` into paragraphs.

    Raises BardError, with `name` in the message, if `data` is invalid or decompresses to more than `limit` bytes.
    """
    try:
        archive = zipfile.ZipFile(BytesIO(data))
        check_archive_size(archive, name, limit)
        members = archive.namelist()
        if "META-INF/manifest.xml" in members and b"encryption-data" in archive.read("META-INF/manifest.xml"):
            raise BardError(f"{name} is password-protected. Save a copy without a password.")
        content = fromstring(archive.read("content.xml"))
        styles = _StyleSheet(
            [fromstring(archive.read("styles.xml")), content] if "styles.xml" in members else [content]
        )
        [body] = content.iterfind("{*}body/{*}text")
        elements = list(_find_paragraphs(body))
        check_paragraph_count(len(elements), name)
        return [paragraph for element in elements if (paragraph := _read_paragraph(element, styles))]
    except ARCHIVE_ERRORS as error:
        logger.info("Failed to parse an ODT file", exc_info=True)
        raise BardError(f"{name} is damaged or is not an OpenDocument text.") from error


def _get_local_name(qualified_name: str) -> str:
    return qualified_name.rpartition("}")[2]


def _get_attributes(element: Element) -> _Properties:
    return {_get_local_name(name): value for name, value in element.attrib.items()}


class _StyleSheet:
    """The named and automatic styles under `roots`. A later root overrides an earlier one."""

    def __init__(self, roots: list[Element]) -> None:
        self._styles = {
            (attributes.get("family"), attributes.get("name")): style
            for root in roots
            for style in root.iterfind("*/{*}style")
            if (attributes := _get_attributes(style))
        }
        self._automatic_styles = {style for root in roots for style in root.iterfind("{*}automatic-styles/{*}style")}
        self._properties: dict[tuple[str, str], _Properties] = {}

    def resolve_style(self, family: str, name: str) -> _Properties:
        """Return the inherited properties of a style. The key "name" maps to the name of the nearest named style."""
        if (family, name) not in self._properties:
            properties = self._properties[family, name] = {}  # also ends a cycle of parents
            style = self._styles.get((family, name))
            if style is not None:
                properties |= self.resolve_style(family, _get_attributes(style).get("parent-style-name", ""))
                for child in style:
                    properties |= _get_attributes(child)
            if name and style not in self._automatic_styles:
                properties["name"] = name.replace("_20_", " ")
        return self._properties[family, name]


def _find_paragraphs(parent: Element) -> Iterator[Element]:
    for child in parent:
        tag = _get_local_name(child.tag)
        if tag in ("p", "h"):
            yield child
        elif tag not in _EXCLUDED_TAGS:
            yield from _find_paragraphs(child)


def _read_paragraph(element: Element, styles: _StyleSheet) -> Paragraph | None:
    """Convert a paragraph element to a `Paragraph`, or return None if it is hidden."""
    attributes = _get_attributes(element)
    properties = styles.resolve_style("paragraph", attributes.get("style-name", ""))
    if properties.get("display") == "none":
        return None
    style = properties.get("name", "")
    if _get_local_name(element.tag) == "h" and style != "Title":
        style = f"Heading {attributes.get('outline-level', '1')}"
    return Paragraph(
        list(_read_runs(element, properties, styles)),
        style,
        left_indent=parse_points(properties.get("margin-left", "0")),
        first_line_indent=parse_points(properties.get("text-indent", "0")),
        space_before=parse_points(properties.get("margin-top", "0")),
        space_after=parse_points(properties.get("margin-bottom", "0")),
        has_contextual_spacing=properties.get("contextual-spacing") == "true",
        follows_break=properties.get("break-before") == "page",
    )


def _read_runs(element: Element, properties: _Properties, styles: _StyleSheet) -> Iterator[Run]:
    if properties.get("display") == "none":
        return
    yield _create_run(_collapse_whitespace(element.text), properties)
    for child in element:
        attributes = _get_attributes(child)
        match _get_local_name(child.tag):
            case "s":
                yield _create_run(" " * min(int(attributes.get("c", "1")), _MAX_SPACE_COUNT), properties)
            case "tab":
                yield _create_run("\t", properties)
            case "line-break":
                yield Run("\n")
            case "note" | "annotation":
                yield Run("", note="\n".join("".join(paragraph.itertext()) for paragraph in _find_paragraphs(child)))
            case tag if tag not in _EXCLUDED_TAGS:
                span_properties = styles.resolve_style("text", attributes.get("style-name", ""))
                yield from _read_runs(child, properties | span_properties, styles)
        yield _create_run(_collapse_whitespace(child.tail), properties)


def _collapse_whitespace(text: str | None) -> str:
    """Replace the line ends and indentation of the XML source with one space."""
    return re.sub(r"[\r\n][ \t\r\n]*", " ", text or "")


def _create_run(text: str, properties: _Properties) -> Run:
    return Run(
        text,
        is_italic=properties.get("font-style") in ("italic", "oblique"),
        is_bold=properties.get("font-weight") in ("bold", "600", "700", "800", "900"),
        is_struck=properties.get("text-line-through-style", "none") != "none",
        is_superscript=bool(re.match(r"super|[1-9]", properties.get("text-position", ""))),
        font_size=parse_points(properties.get("font-size", "")) or 12,
    )
