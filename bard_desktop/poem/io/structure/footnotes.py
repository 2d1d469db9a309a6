"""Convert footnote marks to superscript digits, which are printed but not scanned, and classify footnote texts."""

import re
from collections.abc import Sequence

from bard_desktop.poem.io.structure.source_row import SourceRow, move_rows_to_note
from bard_desktop.poem.model import RowKind

SUPERSCRIPT_DIGITS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")

_MARK = re.compile(
    r" ?\[\^(?P<named>[^\]\s]{1,40})\](?!:)"
    r"|(?<=\S) ?\[(?P<bracketed>\d{1,3})\]"
    r"|(?<=[^\s\d])(?:\((?P<parenthesized>\d{1,2})\)|\{(?P<braced>\d{1,3})\}|\^(?P<caret>\d{1,3})\b\^?)"
    r"|(?<=[^\W\d][^\W\d][.,;:!?”’])(?P<attached>\d{1,2})(?=\s|$)"
)
# The text of these marks is private: an inline footnote, and the comment anchors of Google Docs and novelWriter.
_PRIVATE_MARK = re.compile(r" ?\^\[(?P<text>[^\]]{1,500})\]|(?<=\S)\[(?P<anchor>[a-z])\](?!\w)|\[footnote:\w+\]")
_DEFINITION = re.compile(r"\s*(?:\[\^?(?P<label>[^\]\s]{1,40})\]:?|\(?(?P<number>\d{1,3})[.):]?(?=\s))\s*(?=\S)")
_SYMBOL_DEFINITION = re.compile(r"\s*([*†‡]|[⁰¹²³⁴⁵⁶⁷⁸⁹]+)[*†‡]*\s*\w")
_SYMBOL_MARK = re.compile(r"(?<=\S)(?:[*†‡]|[⁰¹²³⁴⁵⁶⁷⁸⁹]+)")
# Every match of the patterns above contains one of these characters, which most rows lack.
_MARK_CHARACTER = re.compile(r"[\d\[*†‡⁰¹²³⁴⁵⁶⁷⁸⁹]")


def convert_footnotes(rows: Sequence[SourceRow]) -> list[SourceRow]:
    """Return `rows` with superscript marks. A row that starts with an earlier mark is a footnote, of kind `OTHER`."""
    rows = list(rows)
    numbers: dict[str, str] = {}
    anchor_rows: dict[str, int] = {}
    symbols: set[str] = set()
    private_rows: dict[int, str] = {}
    is_in_footnote = False
    for index, row in enumerate(rows):
        if row.is_blank or not (is_in_footnote or _MARK_CHARACTER.search(row.text)):
            is_in_footnote = False
            continue
        definition, symbol = _DEFINITION.match(row.text), _SYMBOL_DEFINITION.match(row.text)
        starts_block = is_in_footnote or not index or not any(map(str.isalnum, rows[index - 1].text))
        label = definition and (definition["label"] or (starts_block and definition["number"]))
        if definition and label and label in anchor_rows:
            rows[anchor_rows[label]] = rows[anchor_rows[label]].add_note(row.text[definition.end() :])
            private_rows[index] = ""
        elif definition and label and (label in numbers or row.text.startswith(f"[^{label}]:")):
            mark = numbers.get(label, label).translate(SUPERSCRIPT_DIGITS)
            rows[index], is_in_footnote = (
                row.splice_text(0, definition.end(), f"{mark} ").replace_kind(RowKind.OTHER),
                True,
            )
        elif (
            is_in_footnote
            or (symbol and symbol[1] in symbols and (starts_block or symbol[1] != "*"))
            or (label and label.translate(SUPERSCRIPT_DIGITS) in symbols)
        ):
            rows[index], is_in_footnote = row.replace_kind(RowKind.OTHER), True
        else:
            symbols.update(_SYMBOL_MARK.findall(row.text))
            for match in reversed(list(_PRIVATE_MARK.finditer(row.text))):
                row = row.splice_text(*match.span()).add_note(match["text"] or "")
                if match["anchor"]:
                    anchor_rows[match["anchor"]] = index
            rows[index] = _convert_marks(row, numbers)
    return move_rows_to_note(rows, private_rows)


def _convert_marks(row: SourceRow, numbers: dict[str, str]) -> SourceRow:
    """Return `row` with superscript marks, and record the number of each label in `numbers`."""
    replacements = []
    for match in _MARK.finditer(row.text):
        label = match[match.lastindex or 0]
        number = numbers.setdefault(label, label if label.isdecimal() else str(len(numbers) + 1))
        replacements.append((*match.span(), number.translate(SUPERSCRIPT_DIGITS)))
    for replacement in reversed(replacements):
        row = row.splice_text(*replacement)
    return row
