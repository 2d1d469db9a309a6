"""Lays out the title page and the contents of a collection. Lengths are in points."""

from collections.abc import Sequence

from bard_desktop.poem.export.document import CONTENTS_HEADING, ExportDocument
from bard_desktop.ui.export.typesetting import GREY, HorizontalRule, LayoutBlock, TextBox, TextStyle

_CONTENTS_INDENT = 36
_NUMBER_COLUMN_WIDTH = 36
_RULE_WIDTH = 48
_ENTRY_STYLE = TextStyle(12, 17)


def lay_out_front_matter(document: ExportDocument, start_pages: Sequence[int], margin: float) -> list[LayoutBlock]:
    """Return the title page and the contents pages. `start_pages` has the first page number of each poem."""
    page_width, page_height = document.options.paper.points
    text_width, bottom = page_width - 2 * margin, page_height - margin
    title_block = LayoutBlock()
    for line in document.title_page_contact:
        title_block.append_item(TextBox(line, TextStyle(12, 16), text_width), margin)
    title_block.height = max(title_block.height + 48, page_height / 4)
    title_block.append_item(TextBox(document.title, TextStyle(30, 40), text_width, align=0.5), margin)
    if document.author:
        title_block.append_item(HorizontalRule(_RULE_WIDTH), (page_width - _RULE_WIDTH) / 2, top_gap=22)
        title_block.append_item(TextBox(document.author, TextStyle(15, 22), text_width, align=0.5), margin, top_gap=16)

    left, width = margin + _CONTENTS_INDENT, text_width - 2 * _CONTENTS_INDENT
    pages = [LayoutBlock(height=margin + 36)]
    pages[0].append_item(TextBox(CONTENTS_HEADING, TextStyle(20, 28), width), left)
    pages[0].height += 18
    for poem_export, page_number in zip(document.body_poem_exports, start_pages, strict=True):
        block = LayoutBlock()
        block.append_item(
            TextBox(poem_export.contents_label, _ENTRY_STYLE, width - _NUMBER_COLUMN_WIDTH, 18), left, top_gap=5
        )
        number = TextBox(str(page_number), TextStyle(12, _ENTRY_STYLE.leading, colour=GREY), width, align=1)
        block.add_item(number, left, block.height - _ENTRY_STYLE.leading)
        if pages[-1].height + block.height > bottom:
            pages.append(LayoutBlock(height=margin))
        pages[-1].append_block(block)
    return [*title_block.split_into_pages(margin, bottom), *pages]
