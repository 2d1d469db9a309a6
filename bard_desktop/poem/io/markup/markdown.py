"""Markdown import. Line breaks and indentation are preserved, although a Markdown renderer would discard them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, reference
from markdown_it.tree import SyntaxTreeNode

from bard_desktop.poem.io.markup.inline import parse_inline
from bard_desktop.poem.io.structure.source_row import SourceRow, move_rows_to_note

# Extensions that CommonMark parses as text: Obsidian, Pandoc, kramdown, Hugo, novelWriter and BBCode.
_LINK_DEFINITION = re.compile(r"\[[^^\]]+\]:\s*<?(?:\w+:|[/#]|[\w-]+[./]\w)")
_DIRECTIVE_ROW = re.compile(r"\s*(?::{3,}.*|\{:.*\}|\{\{[<%].*\}\}|\{%.*%\}|\[toc\]|\^[\w-]+|\|[ :|-]*-{3}[ :|-]*)\s*")
_LINKS_ROW = re.compile(r"(?:\[\[[^\[\]]+\]\][ ,|·]*)+")
_ADMONITION = re.compile(r"!!! \w")
_PAGE_BREAK_ROW = re.compile(r"\s*(?:\[new ?page\]|\\newpage|\\pagebreak)\s*", re.IGNORECASE)
_SHORTCODE = re.compile(r"\[(/?)(i|b|u|s|m|sup|sub|center)\]")
_STYLE_ELEMENT = re.compile(r"<(style|script)\b", re.IGNORECASE)
_SUBSTITUTIONS = (
    (re.compile(r"\[br\]"), "<br>"),
    (re.compile(r"^\[vspace(?::\d+)?\]$"), ""),
    (re.compile(r"^(#{1,4})!(?= )"), r"\1"),
    (re.compile(r"(?:(?<!\\)\\+| <<)$|\{[:#.][^{}]*\}$"), ""),
)
_ENCLOSED_TEXT = re.compile(
    r"!\[\[[^\[\]]+\]\]|\[\[(?:[^\[\]|]+\|)?([^\[\]]+)\]\]|\{\+\+([^{}]+)\+\+\}|\{==([^{}]+)==\}|==(?=\w)([^=]+)=="
    r"|\{~~[^{}]+~>([^{}]+)~~\}"
)
_TRAILING_TAGS = re.compile(r"(?: +#[^\W\d][\w/-]*+){1,20}$| \^[\w-]{4,}$")
_CALLOUT = re.compile(r"\[!(?P<type>[\w-]+)[^\]]*\][+-]?\s*")
_PRINTED_CALLOUT_TYPES = ("quote", "cite", "poem", "poetry", "verse", "epigraph")
_CALLOUT_HEADING_LEVEL = 7
_INDENT_SPACES = str.maketrans({"\xa0": " ", "\u2002": "  ", "\u2003": "    "})


@cache
def _create_parser() -> MarkdownIt:
    """Create a Markdown parser that treats indented code, lists and HTML blocks as paragraphs.

    The `newline` rule is disabled to preserve indentation.
    """
    parser = MarkdownIt("commonmark").enable("strikethrough").disable(["code", "list", "html_block", "newline"])
    parser.block.ruler.at("reference", _parse_link_definition)
    return parser


def _parse_link_definition(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    """Parse a link definition only if it has a URL, so that a footnote or "[Chorus]: la" is parsed as text."""
    is_link = _LINK_DEFINITION.match(state.src, state.bMarks[start_line] + state.tShift[start_line])
    return bool(is_link) and reference(state, start_line, end_line, silent)


def parse_markdown(rows: Sequence[SourceRow]) -> list[SourceRow]:
    """Return the displayed rows of the Markdown source `rows`, whose notes are preserved."""
    return _MarkdownReader(_convert_extensions(rows)).read_rows()


def _convert_extensions(rows: Sequence[SourceRow]) -> list[SourceRow]:
    """Rewrite shortcodes as HTML tags, and remove layout directives, style sheets, admonitions and link lists."""
    closed_codes = {match[2] for row in rows for match in _SHORTCODE.finditer(row.text) if match[1]}
    converted_rows: list[SourceRow] = []
    directive_rows: dict[int, str] = {}
    closing_tag, follows_break = "", False
    is_in_admonition = False
    for index, row in enumerate(rows):
        text = row.text.rstrip()
        is_in_admonition = bool(_ADMONITION.match(text)) or (is_in_admonition and text.startswith(("    ", "\t")))
        is_navigation = _LINKS_ROW.fullmatch(text) and (
            not index or rows[index - 1].is_blank or index - 1 in directive_rows
        )
        if is_in_admonition or is_navigation:
            directive_rows[index] = text
        if not closing_tag and (element := _STYLE_ELEMENT.match(text.lstrip())):
            closing_tag = f"</{element[1]}>"
        is_page_break = bool(_PAGE_BREAK_ROW.fullmatch(text))
        if closing_tag or is_page_break or _DIRECTIVE_ROW.fullmatch(text):
            directive_rows[index] = text if closing_tag else ""
            closing_tag = "" if closing_tag in text else closing_tag
        text = _SHORTCODE.sub(lambda match: _format_tag(match) if match[2] in closed_codes else match[0], text)
        for pattern, replacement in _SUBSTITUTIONS:
            text = pattern.sub(replacement, text)
        converted_rows.append(replace(row, text=text, follows_break=follows_break and bool(text)))
        follows_break = is_page_break or (follows_break and not text)
    return move_rows_to_note(converted_rows, directive_rows)


def _format_tag(shortcode: re.Match[str]) -> str:
    return f"<{shortcode[1]}{'mark' if shortcode[2] == 'm' else shortcode[2]}>"


class _MarkdownReader:
    def __init__(self, sources: Sequence[SourceRow]) -> None:
        self._sources = sources
        self._environment: dict[str, object] = {}
        self._rows_by_line = [[SourceRow()] for _ in sources]
        self._private_lines: set[int] = set()

    def read_rows(self) -> list[SourceRow]:
        tokens = _create_parser().parse("".join(f"{row.text}\n" for row in self._sources), self._environment)
        blocks = SyntaxTreeNode(tokens).children
        note_blocks = [block for block in blocks if _get_callout_type(block) not in (None, *_PRINTED_CALLOUT_TYPES)]
        other_line_count = sum(len(_get_line_range(block)) for block in blocks if block.type != "heading") - sum(
            len(_get_line_range(block)) for block in note_blocks
        )
        for block in blocks:
            self._read_block(block)
        if other_line_count > 2:  # Otherwise the callout holds the poem.
            self._private_lines.update(line for block in note_blocks for line in _get_line_range(block))
        rows: list[SourceRow] = []
        private_rows = {}
        for line, (source, line_rows) in enumerate(zip(self._sources, self._rows_by_line, strict=True)):
            if not line_rows and (source.note or source.poem_note):
                line_rows, private_rows[len(rows)] = [SourceRow()], ""
            for index, row in enumerate(line_rows):
                if not index:
                    row = row.add_note(source.note).add_poem_note(source.poem_note)
                    row = replace(row, follows_break=True) if source.follows_break else row
                if line in self._private_lines or (row.note and row.is_blank):
                    private_rows[len(rows)] = row.text
                rows.append(row)
        return move_rows_to_note(rows, private_rows)

    def _read_block(self, node: SyntaxTreeNode) -> None:
        lines = _get_line_range(node)
        match node.type:
            case "blockquote":
                for child in node.children:
                    self._read_block(child)
                for line in lines:
                    self._rows_by_line[line] = [replace(row, is_quoted=True) for row in self._rows_by_line[line]]
            case "fence":
                texts = node.content.split("\n")[:-1]
                fence_rows = [[], *([SourceRow(text)] for text in texts), []]
                self._rows_by_line[lines.start : lines.stop] = fence_rows[: len(lines)]
            case "hr":
                self._rows_by_line[lines[0]] = [SourceRow(self._sources[lines[0]].text.lstrip("> "))]
            case "heading" if "\n" not in node.children[0].content:
                self._read_paragraph(node.children[0].content, lines[0])
                self._rows_by_line[lines[0]] = [
                    replace(row.slice_text(row.indent), heading_level=0 if index else int(node.tag[1]))
                    for index, row in enumerate(self._rows_by_line[lines[0]])
                    if not row.is_blank
                ]
                self._rows_by_line[lines[0] + 1 : lines.stop] = [[] for _ in lines[1:]]
            case "heading":  # a stanza with a rule directly under it
                self._read_paragraph(node.children[0].content, lines[0])
                self._rows_by_line[lines[-1]] = [SourceRow(self._sources[lines[-1]].text.lstrip("> "))]
            case "paragraph":
                self._read_paragraph(node.children[0].content, lines[0])

    def _read_paragraph(self, content: str, first_line: int) -> None:
        texts = content.split("\n")
        # The parser strips the indentation of the first line only.
        prefix = self._sources[first_line].text.partition(texts[0] or "\n")[0]
        indent = prefix.rpartition(">")[2].removeprefix(" ") if ">" in prefix else prefix
        callout = _CALLOUT.match(texts[0]) if ">" in prefix else None
        texts[0] = texts[0][callout.end() :] if callout else indent * indent.isspace() + texts[0]
        # In a line block, each line starts with "|", and an indented row continues the line above.
        is_line_block = texts[0] == "|" or texts[0].startswith("| ")
        continuations = {index for index, text in enumerate(texts) if is_line_block and text[:1].isspace()}
        if is_line_block:
            texts = [re.sub(r"^\|(?: |$)|\|$", "", text) for text in texts]
        line_rows = parse_inline(_create_parser(), "\n".join(texts), self._environment)
        last_rows: list[SourceRow] = []
        for index in range(len(texts)):
            rows = list(map(_convert_inline_extensions, line_rows[index])) if index < len(line_rows) else []
            if callout and not index:
                rows = [replace(row, heading_level=_CALLOUT_HEADING_LEVEL) for row in rows if not row.is_blank]
            if index in continuations and rows and last_rows:
                last_rows[-1] = last_rows[-1].append_row(rows[0].slice_text(rows[0].indent), " ")
                del rows[0]
            self._rows_by_line[first_line + index] = rows
            last_rows = rows or last_rows


def _get_line_range(node: SyntaxTreeNode) -> range:
    return range(*node.map or (0, 0))


def _get_callout_type(node: SyntaxTreeNode) -> str | None:
    paragraph = node.children[0] if node.type == "blockquote" and node.children else None
    callout = paragraph and paragraph.children and _CALLOUT.match(paragraph.children[0].content)
    return callout["type"].lower() if callout else None


def _convert_inline_extensions(row: SourceRow) -> SourceRow:
    """Reduce wiki links and highlights to their text, move trailing tags to the note, and convert entity indents."""
    for match in reversed(list(_ENCLOSED_TEXT.finditer(row.text))):
        start, end = match.span(match.lastindex) if match.lastindex else (match.end(), match.end())
        row = row.splice_text(end, match.end()).splice_text(match.start(), start)
    if (tags := _TRAILING_TAGS.search(row.text)) and not row.text.lstrip().lower().startswith(("#", "tags:")):
        row = row.slice_text(0, tags.start()).add_note(tags[0])
    indent = row.text[: row.indent]
    return row if indent.isascii() else row.splice_text(0, row.indent, indent.translate(_INDENT_SPACES))
