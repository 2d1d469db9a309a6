"""Import of text files: selects plain text, Markdown or verbatim parsing."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from bard_desktop.poem.io.heading import UNTITLED, VERBATIM_RULE
from bard_desktop.poem.io.markup.front_matter import read_front_matter
from bard_desktop.poem.io.structure.assembly import assemble_poems, assemble_verbatim_poem, merge_poems
from bard_desktop.poem.io.structure.boundaries import find_poem_starts
from bard_desktop.poem.io.structure.private_notes import extract_comments
from bard_desktop.poem.io.structure.source_row import SourceRow
from bard_desktop.poem.model import Poem
lazy from bard_desktop.poem.io.markup.inline import parse_emphasis
lazy from bard_desktop.poem.io.markup.markdown import parse_markdown

_MARKUP = re.compile(r"^#{1,6}!? +\w|<br ?/?>|\[br\]|</(?:p|i|em|div)>|\[/[ib]\]|^> \[!\w|\[\[\w[^\[\]]*\]\]")


def parse_text_rows(texts: Sequence[str], is_markdown: bool = False) -> list[Poem]:
    """Return the poems in the rows of a text file. Rows with Markdown syntax are parsed as Markdown in any file."""
    if is_markdown or VERBATIM_RULE not in texts:
        return _parse_marked_text(texts, is_markdown)
    starts = find_poem_starts(list(map(SourceRow, texts)))
    poems = []
    for start, end in pairwise(dict.fromkeys([0, *starts, len(texts)])):
        poem = assemble_verbatim_poem(texts[start:end])
        poems += [poem] if poem else _parse_marked_text(texts[start:end], is_markdown)
    return poems


def parse_poem_rows(texts: Sequence[str]) -> Poem:
    """Return the rows of a text file as one poem."""
    return merge_poems(parse_text_rows(texts))


def format_verbatim_rows(title: str, byline: str, verse: Sequence[str]) -> list[str]:
    """Return rows that round-trip through `parse_poem_rows`: a rule under the heading disables normalization."""
    return [title or UNTITLED, *([f"by {byline}"] if byline else []), VERBATIM_RULE, "", *verse]


def _parse_marked_text(texts: Sequence[str], is_markdown: bool) -> list[Poem]:
    metadata, row_count = read_front_matter(texts, is_markdown)
    rows = extract_comments(list(map(SourceRow, texts[row_count:])))
    if is_markdown or _has_markdown_syntax(rows):
        rows = parse_markdown(rows)
    elif any("*" in row.text or "_" in row.text for row in rows):
        rows = parse_emphasis(rows)
    return assemble_poems(replace(metadata, rows=rows), leading_rows=metadata.rows)


def _has_markdown_syntax(rows: Sequence[SourceRow]) -> bool:
    texts = [row.text for row in rows if not row.is_blank]
    prefixed_count = sum(text.startswith(("> ", "| ")) for text in texts)
    return prefixed_count > max(1, len(texts) / 2) or any(map(_MARKUP.search, texts))
