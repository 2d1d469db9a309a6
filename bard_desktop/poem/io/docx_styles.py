"""Effective formatting in a DOCX file: direct properties, then the style hierarchy, then the document defaults."""

from collections.abc import Iterable

from docx.oxml.ns import qn
from docx.oxml.xmlchemy import BaseOxmlElement as Element

from bard_desktop.poem.io.paragraphs import parse_points

type Properties = dict[str, dict[str, str]]
"""The attributes of each child of a `w:pPr` or `w:rPr` element, by local name."""


def parse_properties(elements: Iterable[Element | None]) -> Properties:
    """Merge `w:pPr` or `w:rPr` elements. Attributes of later elements override those of earlier ones."""
    properties: Properties = {}
    for element in elements:
        for child in () if element is None else element.iterchildren("{*}*"):
            name = child.tag.rpartition("}")[2]
            attributes = {key.rpartition("}")[2]: value for key, value in child.attrib.items()}
            if name == "ind":
                # `start` is a synonym of `left`, and `hanging` is a negative `firstLine`.
                if "start" in attributes:
                    attributes["left"] = attributes["start"]
                if "hanging" in attributes:
                    attributes["firstLine"] = f"{-parse_points(attributes['hanging']):f}pt"
            inherited = properties.get(name, {}) if name in ("ind", "spacing") else {}
            properties[name] = inherited | attributes
    return properties


def is_enabled(properties: Properties, name: str) -> bool:
    """Return whether the on/off property `name` is in `properties` and is not disabled by its `w:val`."""
    return name in properties and properties[name].get("val", "1").lower() not in ("0", "false", "off")


class StyleSheet:
    """The styles under a `w:styles` element."""

    def __init__(self, root: Element) -> None:
        self._styles = {style.get(qn("w:styleId")): style for style in root.iterchildren(qn("w:style"))}
        default_ids = root.xpath("w:style[@w:type='paragraph'][@w:default='1' or @w:default='true']/@w:styleId")
        self._default_id = default_ids[-1] if default_ids else ""
        self._paragraph_defaults = root.xpath("w:docDefaults/w:pPrDefault/w:pPr")
        self._run_defaults = parse_properties(root.xpath("w:docDefaults/w:rPrDefault/w:rPr"))
        self._inherited: dict[tuple[str, str], list[Element | None]] = {}
        self._run_styles: dict[tuple[str, str], Properties] = {}

    def get_style_id(self, paragraph: Element) -> str:
        style_id = _get_child_value(paragraph.find(qn("w:pPr")), "w:pStyle")
        return style_id if style_id in self._styles else self._default_id

    def get_style_name(self, style_id: str) -> str:
        return _get_child_value(self._styles.get(style_id), "w:name")

    def resolve_paragraph(self, style_id: str, direct: Element | None) -> Properties:
        """Return the effective properties of a paragraph of style `style_id` whose `w:pPr` is `direct`."""
        return parse_properties([*self._paragraph_defaults, *self._get_inherited_elements(style_id, "w:pPr"), direct])

    def resolve_run(self, style_id: str, direct: Element | None) -> Properties:
        """Return the effective properties of a run whose `w:rPr` is `direct`, in a paragraph of style `style_id`."""
        key = style_id, _get_child_value(direct, "w:rStyle")
        if key not in self._run_styles:
            paragraph, character = (
                parse_properties(self._get_inherited_elements(key_style_id, "w:rPr")) for key_style_id in key
            )
            merged = self._run_defaults | paragraph | character
            # A character style inverts a toggle property of the paragraph style (ECMA-376 part 1, 17.7.3).
            for name in ("b", "i", "vanish"):
                enabled = is_enabled(paragraph, name) != is_enabled(character, name)
                merged[name] = {"val": str(enabled or is_enabled(self._run_defaults, name))}
            self._run_styles[key] = merged
        return self._run_styles[key] | parse_properties([direct])

    def _get_inherited_elements(self, style_id: str, tag: str) -> list[Element | None]:
        """Return the `tag` element of each style in the `w:basedOn` chain of `style_id`, base style first."""
        key = style_id, tag
        if key not in self._inherited:
            chain: dict[str, Element | None] = {}
            while style_id in self._styles and style_id not in chain:
                chain[style_id] = self._styles[style_id].find(qn(tag))
                style_id = _get_child_value(self._styles[style_id], "w:basedOn")
            self._inherited[key] = list(reversed(chain.values()))
        return self._inherited[key]


def _get_child_value(parent: Element | None, tag: str) -> str:
    child = None if parent is None else parent.find(qn(tag))
    return "" if child is None else child.get(qn("w:val"), "")
