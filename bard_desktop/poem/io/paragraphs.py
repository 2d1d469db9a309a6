"""The paragraph model that the DOCX and ODT readers share, and its conversion to rows."""

import re
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median_low

from bard_desktop.common.errors import BardError
from bard_desktop.poem.io.heading import UNTITLED
from bard_desktop.poem.io.structure.footnotes import SUPERSCRIPT_DIGITS
from bard_desktop.poem.io.structure.source_row import BOLD_HEADING_LEVEL, SourceDocument, SourceRow
from bard_desktop.poem.model import RowKind
from bard_desktop.poem.spans import normalize_spans

# Styles in Bard's exports, which identify each paragraph's role without heuristics.
BYLINE_STYLE, CONTACT_STYLE, VERSE_STYLE = "Byline", "Contact Block", "Bard Verse"
MAX_XML_TAGS = 1_000_000
MAX_PARAGRAPHS = 100_000
PAGE_BREAK = "\f"
ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, SyntaxError, RuntimeError)

_POINTS_PER_SPACE = 9  # half an inch is four spaces
_MEASUREMENT = re.compile(r"([-+]?\d*\.?\d+(?:[eE][-+]?\d+)?)(mm|cm|in|pt|pc|pi)?")
_POINTS_PER_UNIT = {"mm": 72 / 25.4, "cm": 72 / 2.54, "in": 72, "pt": 1, "pc": 12, "pi": 12}
_MAX_POINTS = 1584  # Word's limit of 22 inches
_ROW_BREAK = re.compile(r"\n?\f+\n?|\n")
_HEADING_STYLE = re.compile(r"(?:poem )?(?:title|heading ?(?P<level>[1-7])?)\b", re.IGNORECASE)
_SUBTITLE_LEVEL = BOLD_HEADING_LEVEL - 1


@dataclass(frozen=True)
class Run:
    text: str  # a line break is "\n", and a page or column break is PAGE_BREAK
    is_italic: bool = False
    is_bold: bool = False
    is_struck: bool = False
    is_superscript: bool = False
    font_size: float = 12
    note: str = ""  # the text of a comment or footnote that is anchored here


@dataclass(frozen=True)
class Paragraph:
    """A paragraph with its effective formatting. Lengths are in points."""

    runs: Sequence[Run]
    style: str = ""
    left_indent: float = 0
    first_line_indent: float = 0
    space_before: float = 0
    space_after: float = 0
    has_contextual_spacing: bool = False
    follows_break: bool = False
    starts_section: bool = False

    @property
    def text(self) -> str:
        return "".join(run.text for run in self.runs)

    @property
    def visible_runs(self) -> list[Run]:
        return [run for run in self.runs if run.text.strip() and not run.is_superscript]


def parse_points(value: str, units_per_point: int = 20) -> float:
    """Convert a measurement, which may be fractional or have a unit, to points. Return 0 for an invalid `value`."""
    if not (match := _MEASUREMENT.fullmatch(value.strip())):
        return 0.0
    points = float(match[1]) * _POINTS_PER_UNIT[match[2]] if match[2] else float(match[1]) / units_per_point
    return max(-_MAX_POINTS, min(_MAX_POINTS, points))


def check_archive_size(archive: zipfile.ZipFile, name: str, limit: int) -> None:
    """Raise BardError for an oversized archive before parsing: parsed XML needs about 20 times its size in memory."""
    if sum(member.file_size for member in archive.infolist()) > limit:
        raise BardError(f"{name} is too large: it unpacks to over {limit:,} bytes.")
    tag_count = 0
    for member in archive.infolist():
        if member.filename.lower().endswith((".xml", ".rels")):
            with archive.open(member) as stream:
                while chunk := stream.read(1 << 20):
                    tag_count += chunk.count(b"<")
                    if tag_count > MAX_XML_TAGS:
                        raise BardError(f"{name} is too large: the limit is {MAX_XML_TAGS:,} XML tags.")


def check_paragraph_count(paragraph_count: float, name: str) -> None:
    if paragraph_count > MAX_PARAGRAPHS:
        raise BardError(f"{name} is too long: the limit is {MAX_PARAGRAPHS:,} paragraphs.")


def convert_paragraphs(paragraphs: Sequence[Paragraph]) -> list[SourceDocument]:
    """Return one document, or one verbatim document per section if Bard exported `paragraphs`."""
    if not any(paragraph.style == VERSE_STYLE for paragraph in paragraphs):
        return [_convert_section(paragraphs, is_verbatim=False)]
    starts = [index for index, paragraph in enumerate(paragraphs) if paragraph.starts_section or not index]
    return [_convert_section(paragraphs[start:end], True) for start, end in pairwise([*starts, len(paragraphs)])]


def _convert_section(paragraphs: Sequence[Paragraph], is_verbatim: bool) -> SourceDocument:
    title = byline = ""
    body: list[Paragraph] = []
    has_text = False
    for paragraph in paragraphs:
        if paragraph.style in (BYLINE_STYLE, CONTACT_STYLE) and not (has_text or byline):
            byline = paragraph.text.partition("\t")[0].strip()
        elif is_verbatim and not (body or title) and paragraph.style == "Title":
            title = " ".join(paragraph.text.strip().splitlines())
        elif paragraph.style != CONTACT_STYLE and (body or paragraph.text.strip()):
            body.append(paragraph)
            has_text = has_text or not _HEADING_STYLE.match(paragraph.style)
    # A negative indent moves the margin left.
    margin = min([0.0, *(_measure_indent(paragraph, index) for paragraph in body for index in (0, 1))])
    body_runs = [runs[0] for paragraph in body if (runs := paragraph.visible_runs)] or [Run("")]
    body_format = Run(
        "",
        is_bold=median_low(run.is_bold for run in body_runs),
        font_size=median_low(run.font_size for run in body_runs),
    )
    blocks = [_convert_paragraph(paragraph, margin, body_format, is_verbatim) for paragraph in body]
    if is_verbatim:
        rows = [row for block in blocks for row in block]
        return SourceDocument(rows, "" if title == UNTITLED else title, byline, is_verbatim=True)
    # If most lines end in soft breaks, each paragraph is a stanza.
    soft_break_count = sum(paragraph.text.strip().count("\n") for paragraph in body)
    is_stanza_per_paragraph = 2 * soft_break_count >= sum(bool(paragraph.text) for paragraph in body)
    gaps = [_measure_gap(above, below) for above, below in pairwise(body)]
    # The lower quartile ignores a few unusually tight paragraphs, such as a byline.
    typical_gap = sorted(gaps)[len(gaps) // 4] if gaps else 0.0
    rows = blocks[0] if blocks else []
    for block, gap in zip(blocks[1:], gaps, strict=True):
        rows += [SourceRow(), *block] if is_stanza_per_paragraph or gap > typical_gap + 3 else block
    return SourceDocument(rows, byline=byline)


def _convert_paragraph(paragraph: Paragraph, margin: float, body_format: Run, is_verbatim: bool) -> list[SourceRow]:
    style = paragraph.style.lower()
    kind = next((kind for kind in RowKind if kind in style.split()), RowKind.VERSE)
    heading_level = 0 if is_verbatim else _get_heading_level(paragraph, body_format)
    rows = _split_runs(paragraph.runs)
    for index, row in enumerate(rows):
        if not row.is_blank:
            indent = " " * round((_measure_indent(paragraph, index) - margin) / _POINTS_PER_SPACE)
            rows[index] = replace(
                row.splice_text(0, 0, indent) if indent and kind == RowKind.VERSE else row,
                kind=RowKind.VERSE if heading_level and kind == RowKind.HEADING else kind,
                heading_level=0 if any(above.text.strip() for above in rows[:index][-1:]) else heading_level,
                is_quoted="quot" in style,
                follows_break=row.follows_break or (paragraph.follows_break and not index),
            )
    return rows


def _split_runs(runs: Sequence[Run]) -> list[SourceRow]:
    """Return a row for each line of `runs`. Strikethrough text, comments and footnotes become the row's note."""
    text, italic_spans, notes = "", [], []
    for run in runs:
        run_text = run.text
        if run.is_struck:
            notes.append((len(text), run_text))
            run_text = "\n" * run_text.count("\n")
        elif run.is_superscript and re.fullmatch(r"[\d\s,\[\]()]+", run_text):
            run_text = re.sub(r"[\[\]()]", "", run_text).translate(SUPERSCRIPT_DIGITS)
        if run.note:
            notes.append((len(text), run.note))
        if run.is_italic:
            italic_spans.append((len(text), len(text) + len(run_text)))
        text += run_text
    whole_row = SourceRow(text, normalize_spans(italic_spans))
    start, stop = len(text) - len(text.lstrip(PAGE_BREAK)), len(text.rstrip(PAGE_BREAK))
    breaks = [match.span() for match in _ROW_BREAK.finditer(text, start, stop)]
    rows: list[SourceRow] = []
    notes.reverse()
    previous_end = 0
    for end, next_start in [*breaks, (stop, len(text) + 1)]:
        row = whole_row.slice_text(start, end)
        while notes and notes[-1][0] < next_start:
            row = row.add_note(notes.pop()[1])
        rows.append(replace(row, follows_break=True) if PAGE_BREAK in text[previous_end:start] else row)
        previous_end, start = end, next_start
    return rows


def _get_heading_level(paragraph: Paragraph, body_format: Run) -> int:
    if heading := _HEADING_STYLE.match(paragraph.style):
        return 1 + int(heading["level"] or 0)
    if paragraph.style.lower() == "subtitle":
        return _SUBTITLE_LEVEL
    is_emphasized = "\n" not in paragraph.text and all(
        run.is_bold > body_format.is_bold or run.font_size > body_format.font_size for run in paragraph.visible_runs
    )
    return BOLD_HEADING_LEVEL if is_emphasized and paragraph.visible_runs else 0


def _measure_gap(above: Paragraph, below: Paragraph) -> float:
    """Return the vertical space between `above` and `below`, in points."""
    return sum(
        space
        for paragraph, space in ((above, above.space_after), (below, below.space_before))
        if not (above.style == below.style and paragraph.has_contextual_spacing)
    )


def _measure_indent(paragraph: Paragraph, row_index: int) -> float:
    return paragraph.left_indent + (0 if row_index else paragraph.first_line_indent)
