"""Paginates each export layout. Lengths are in points."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import quantiles

from bard_desktop.poem.export.document import (
    MAX_UNSPLIT_STANZA_LENGTH,
    ROW_KIND_FORMATS,
    ExportDocument,
    get_continuation_label,
)
from bard_desktop.poem.export.options import Layout
from bard_desktop.poem.export.poem_export import BLANK, CAESURA, STRESSED, ExportRow, PoemExport
from bard_desktop.poem.io.heading import UNTITLED
from bard_desktop.poem.spans import normalize_spans, shift_spans
from bard_desktop.ui.export.front_matter import lay_out_front_matter
from bard_desktop.ui.export.typesetting import (
    GREY,
    RUST,
    BoundaryGlyph,
    HorizontalRule,
    LayoutBlock,
    StressGlyph,
    TextBox,
    TextStyle,
)

_MARGIN = 72
_HANGING_INDENT = 30
_MAX_RUNNING_HEAD_LENGTH = 160  # characters; a title without spaces has no word limit
_INDENT_SPACE_EMS = 0.45  # per leading space; the font's space glyph is too narrow to read as an indent

_TITLE_STYLE = TextStyle(22, 29)
_BYLINE_STYLE = TextStyle(11.5, 18, italic=True, colour=GREY)
_INSTRUCTIONS_STYLE = TextStyle(10, 15)
_SMALL_STYLE = TextStyle(9, 14, colour=GREY)


def lay_out_pages(document: ExportDocument) -> list[LayoutBlock]:
    """Return the pages of `document`.

    Number them if it is a collection, or if it has several pages and its layout is not `Layout.MANUSCRIPT`.
    """
    pages, start_pages = lay_out_poem_exports(document)
    if document.is_collection or (len(pages) > 1 and document.options.layout is not Layout.MANUSCRIPT):
        width, height = document.options.paper.points
        for number, page in enumerate(pages, 1):
            page.add_item(TextBox(str(number), _SMALL_STYLE, width, align=0.5), 0, height - 54)
    return [*lay_out_front_matter(document, start_pages, _MARGIN), *pages] if document.is_collection else pages


def lay_out_poem_exports(document: ExportDocument) -> tuple[list[LayoutBlock], list[int]]:
    """Return the pages of the poems, and the number of each poem's first page."""
    pages: list[LayoutBlock] = []
    start_pages = []
    for poem_export in document.body_poem_exports:
        start_pages.append(len(pages) + 1)
        layout = Layout.SCANSION if poem_export.is_answer_key else document.options.layout
        typesetter = _TYPESETTERS[layout](poem_export, *document.options.paper.points)
        typesetter.has_page_number_in_head = not document.is_collection
        pages += typesetter.build_pages()
    return pages, start_pages


class _PoemTypesetter:
    """Paginates one poem. Subclasses override the styles and the heading and row builders."""

    verse_style = TextStyle(12, 19.5)
    prose_style = _SMALL_STYLE
    stanza_gap = 14.0
    caption_gap = 4
    has_page_number_in_head = True

    def __init__(self, poem_export: PoemExport, width: float, height: float) -> None:
        self.poem_export = poem_export
        self.text_width = width - 2 * _MARGIN
        self.bottom = height - _MARGIN
        self.left: float = _MARGIN

    def build_heading(self) -> LayoutBlock:
        block = LayoutBlock()
        for text, style in ((self.poem_export.title, _TITLE_STYLE), (self.poem_export.byline, _BYLINE_STYLE)):
            if text:
                block.append_item(TextBox(text, style, self.text_width), _MARGIN)
        block.append_item(HorizontalRule(self.text_width), _MARGIN, top_gap=10)
        block.append_item(
            TextBox(self.poem_export.caption, TextStyle(10, 16, colour=GREY), self.text_width),
            _MARGIN,
            top_gap=self.caption_gap,
        )
        for index, text in enumerate(self.poem_export.instructions):
            block.append_item(TextBox(text, _INSTRUCTIONS_STYLE, self.text_width), _MARGIN, top_gap=0 if index else 8)
        block.height += 4 if self.poem_export.instructions else 12
        return block

    def build_running_head(self, page_number: int, starts_stanza: bool) -> LayoutBlock:
        """Return the header for page `page_number` (2 or more). `starts_stanza` is whether it opens a stanza."""
        return LayoutBlock()

    def build_row(self, row: ExportRow) -> LayoutBlock:
        block = LayoutBlock()
        indent, text = self.build_row_text(row, _MARGIN + self.text_width - self.left)
        block.append_item(text, self.left + indent)
        return block

    def build_row_text(self, row: ExportRow, width: float) -> tuple[float, TextBox]:
        """Return the indent of `row`, and its text wrapped to `width` minus that indent."""
        stripped_text = row.text.lstrip()
        space_count = len(row.text[: len(row.text) - len(stripped_text)].expandtabs(4))
        style, row_format = self.verse_style, ROW_KIND_FORMATS[row.kind]
        indent = min(row_format.indent + space_count * _INDENT_SPACE_EMS * style.size, 0.7 * width)
        if not row.is_verse:
            size = style.size * row_format.scale
            style = replace(style, size=size, leading=min(style.leading, 1.6 * size))
        italic_spans = normalize_spans(shift_spans(row.italic_spans, len(stripped_text) - len(row.text)))
        hanging_indent = _HANGING_INDENT if row.is_verse else 0
        return indent, TextBox(stripped_text, style, width - indent, hanging_indent, italic_spans=italic_spans)

    def build_pages(self) -> list[LayoutBlock]:
        pages = self.build_heading().split_into_pages(_MARGIN, self.bottom)
        for index, (starts_stanza, block) in enumerate(self._iterate_unbreakable_blocks()):
            gap = self.stanza_gap if starts_stanza and index else 0
            if pages[-1].height + gap + block.height > self.bottom:
                pages.append(LayoutBlock(height=_MARGIN))
                pages[-1].append_block(self.build_running_head(len(pages), starts_stanza))
            else:
                pages[-1].height += gap
            pages[-1].append_block(block)
        return pages

    def _iterate_unbreakable_blocks(self) -> Iterator[tuple[bool, LayoutBlock]]:
        """Yield (starts_stanza, block) for each block that must not be split across pages."""
        max_height = (self.bottom - _MARGIN) / 2
        heading_blocks: list[LayoutBlock] = []  # pending rows, merged into the block of the row that they introduce
        for stanza in self.poem_export.stanzas:
            rows = []
            for row in stanza:
                if row.introduces_next_row and row is not self.poem_export.stanzas[-1][-1]:
                    heading_blocks.append(self.build_row(row))
                else:
                    rows += _merge_blocks([*heading_blocks, self.build_row(row)], max_height)
                    heading_blocks = []
            if heading_blocks:
                heading_blocks[-1].height += self.stanza_gap
            if not rows:
                continue
            # Keep a short stanza on one page. In a long one, prevent widows and orphans.
            groups = (
                [rows]
                if len(rows) <= MAX_UNSPLIT_STANZA_LENGTH
                else [rows[:2], *([row] for row in rows[2:-2]), rows[-2:]]
            )
            for index, block in enumerate(block for group in groups for block in _merge_blocks(group, max_height)):
                yield index == 0, block
        for previous_paragraph, paragraph in zip(("", *self.poem_export.prose), self.poem_export.prose, strict=False):
            if paragraph:
                block = LayoutBlock(height=0 if previous_paragraph or not self.poem_export.stanzas else 8)
                block.append_item(TextBox(paragraph, self.prose_style, self.text_width), _MARGIN)
                yield from (
                    (not previous_paragraph and index == 0, part)
                    for index, part in enumerate(_merge_blocks([block], max_height))
                )


def _merge_blocks(blocks: list[LayoutBlock], max_height: float) -> list[LayoutBlock]:
    """Return `blocks` merged into one if that fits `max_height`.

    Otherwise return them separately, with any block that exceeds `max_height` split by line.
    """
    merged = LayoutBlock()
    for block in blocks:
        merged.append_block(block)
    if merged.height <= max_height:
        return [merged]
    return [part for block in blocks for part in (block.split_by_line() if block.height > max_height else [block])]


class _ReadingTypesetter(_PoemTypesetter):
    """Centres the poem horizontally by its line widths, and aligns the title with the poem's left edge."""

    verse_style = TextStyle(13, 21)
    stanza_gap = 16.0

    def __init__(self, poem_export: PoemExport, width: float, height: float) -> None:
        super().__init__(poem_export, width, height)
        rows = [(row, *self.build_row_text(row, self.text_width)) for stanza in poem_export.stanzas for row in stanza]
        widths = [indent + text.width for row, indent, text in rows if row.is_verse]
        # A prose epigraph that wraps in any position does not shift the poem.
        max_width = max(
            indent + text.width for row, indent, text in rows if row.is_verse or text.height == text.style.leading
        )
        # Centre on the 90th percentile of line width, but shift left if that avoids wrapping a line.
        typical_width = quantiles(widths, n=10, method="inclusive")[-1] if len(widths) > 1 else widths[0]
        title_width = min(TextBox(poem_export.title, _TITLE_STYLE).width, 0.7 * self.text_width)
        self.left += max(
            0, min((self.text_width - max(typical_width, title_width)) / 2, self.text_width - max_width - 1)
        )

    def build_heading(self) -> LayoutBlock:
        block = LayoutBlock(height=56)
        width = _MARGIN + self.text_width - self.left
        for text, style in ((self.poem_export.title, _TITLE_STYLE), (self.poem_export.byline, _BYLINE_STYLE)):
            if text:
                block.append_item(TextBox(text, style, width), self.left, top_gap=2)
        if block.items:
            block.append_item(HorizontalRule(32), self.left, top_gap=17)
            block.height += 17
        return block


class _ManuscriptTypesetter(_PoemTypesetter):
    verse_style = TextStyle(12, 16)
    stanza_gap = 16.0

    def build_heading(self) -> LayoutBlock:
        block = LayoutBlock()
        for line in self.poem_export.contact:
            block.append_item(TextBox(line, self.verse_style, self.text_width - 90, _HANGING_INDENT), _MARGIN)
        block.add_item(
            TextBox(self.poem_export.line_count_label, self.verse_style, self.text_width, align=1), _MARGIN, 0
        )
        block.append_item(
            TextBox(self.poem_export.title or UNTITLED, TextStyle(14, 20), self.text_width), _MARGIN, top_gap=56
        )
        block.height += self.stanza_gap
        return block

    def build_running_head(self, page_number: int, starts_stanza: bool) -> LayoutBlock:
        block = LayoutBlock(height=-24)
        name = self.poem_export.running_head
        if len(name) > _MAX_RUNNING_HEAD_LENGTH:
            name = name[:_MAX_RUNNING_HEAD_LENGTH] + "…"
        page_label = f" / page {page_number}" * self.has_page_number_in_head
        header_text = f"{name}{page_label} / {get_continuation_label(starts_stanza)}"
        block.append_item(TextBox(header_text, TextStyle(10.5, 16), self.text_width, align=1), _MARGIN)
        block.height += 28
        return block


class _ScansionTypesetter(_PoemTypesetter):
    verse_style = TextStyle(12, 31.5)
    stanza_gap = 10.0
    _note_style = TextStyle(7.5, 9.5, italic=True, colour=GREY)
    _number_column_width, _rhyme_column_width, _note_column_width = (
        24,
        30,
        78,
    )  # points

    def build_row(self, row: ExportRow) -> LayoutBlock:
        block = LayoutBlock()
        width = self.text_width - self._number_column_width - self._rhyme_column_width - self._note_column_width
        indent, text = self.build_row_text(row, width)
        left, right = _MARGIN + self._number_column_width + indent, _MARGIN + self._number_column_width + width
        if not row.is_verse:
            block.append_item(text, left)
            return block
        # Items share a baseline, and are added in reading order so that copied text is in order.
        block.add_item(
            TextBox(str(row.number), TextStyle(8, self.verse_style.leading - 1.3, colour=GREY), 14, align=1), _MARGIN, 0
        )
        block.append_item(text, left)
        last_line_top = block.height - self.verse_style.leading
        if row.rhyme == BLANK:
            block.add_item(HorizontalRule(self._rhyme_column_width - 4), right + 4, block.height - 3)
        else:
            rhyme_style = TextStyle(11, self.verse_style.leading - 0.4, colour=RUST)
            block.add_item(TextBox(row.rhyme, rhyme_style, self._rhyme_column_width, align=0.5), right, last_line_top)
        if row.note:
            note = TextBox(row.note, self._note_style, self._note_column_width)
            top = last_line_top + max(6, self.verse_style.leading - 1.5 - note.height)
            block.add_item(note, right + self._rhyme_column_width, top)
            block.height = max(block.height, top + note.height)
        indent_length = len(row.text) - len(text.text)
        for mark in row.marks:
            x, baseline = text.get_span_center(mark.start - indent_length, mark.end - indent_length)
            block.add_item(StressGlyph(mark.symbol == STRESSED), left + x, baseline - 12.5)
        for mark in row.boundaries:
            x, baseline = text.get_span_center(mark.start - indent_length, mark.end - indent_length)
            block.add_item(BoundaryGlyph(mark.symbol == CAESURA), left + x, baseline - 10.5)
        return block


class _WorksheetTypesetter(_ScansionTypesetter):
    verse_style = TextStyle(13, 32)
    caption_gap = 14
    _note_column_width = 0


class _DisclosureTypesetter(_PoemTypesetter):
    prose_style = TextStyle(11, 17)


_TYPESETTERS = {
    Layout.READING: _ReadingTypesetter,
    Layout.MANUSCRIPT: _ManuscriptTypesetter,
    Layout.SCANSION: _ScansionTypesetter,
    Layout.WORKSHEET: _WorksheetTypesetter,
    Layout.DISCLOSURE: _DisclosureTypesetter,
}
