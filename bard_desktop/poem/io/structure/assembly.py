"""Assemble poems from the rows of a reader, by applying the import passes in order."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import dropwhile, pairwise

from bard_desktop.poem.contacts import classify_contact
from bard_desktop.poem.io.heading import (
    LINE_COUNT_PATTERN,
    UNTITLED,
    VERBATIM_RULE,
    is_person_name,
    is_title_case,
    split_heading,
)
from bard_desktop.poem.io.structure.annotations import extract_annotations
from bard_desktop.poem.io.structure.boundaries import find_poem_starts
from bard_desktop.poem.io.structure.footnotes import convert_footnotes
from bard_desktop.poem.io.structure.labels import (
    classify_labels,
    classify_speakers,
    find_speakers,
    is_numbered_heading,
    is_section_label,
)
from bard_desktop.poem.io.structure.line_joins import join_stepped_rows, join_wrapped_rows
from bard_desktop.poem.io.structure.line_numbers import strip_isolated_line_numbers, strip_line_numbers
from bard_desktop.poem.io.structure.paratext import classify_paratext
from bard_desktop.poem.io.structure.private_notes import (
    extract_comments,
    extract_fields,
    extract_notes_sections,
    extract_trailing_comments,
)
from bard_desktop.poem.io.structure.source_row import BOLD_HEADING_LEVEL, SourceDocument, SourceRow, join_notes
from bard_desktop.poem.io.structure.spacing import collapse_blank_rows, dedent_rows, normalize_row
from bard_desktop.poem.italics import parse_underscores
from bard_desktop.poem.model import Line, Poem, RowKind

_RULE = re.compile(r"\s*([-=_*~#─—])(?: *\1){2,}")
_MAX_CONTACT_ROWS = 20
_BODY_PASSES = (
    classify_speakers,
    classify_labels,
    extract_annotations,
    classify_paratext,
    extract_trailing_comments,
    strip_isolated_line_numbers,
    dedent_rows,
    join_wrapped_rows,
    join_stepped_rows,
    strip_isolated_line_numbers,
)


def assemble_poems(document: SourceDocument, leading_rows: Sequence[SourceRow] = ()) -> list[Poem]:
    """Return the poems of `document`: at least one. `leading_rows` are inserted above the verse of the first."""
    if document.is_verbatim:
        return [_create_verbatim_poem(document.title, document.byline, document.rows)]
    rows = _validate_bold_headings(extract_comments(list(map(normalize_row, document.rows))))
    rows = convert_footnotes(extract_notes_sections(rows, include_unformatted=False))
    if starts := find_poem_starts(rows):
        # The title, byline and dedication of a collection precede its first poem.
        preamble = _parse_poem(rows[: starts[0]], document.title, document.byline, is_preamble=True)
        poems = [_parse_section(rows[start:end], "", "") for start, end in pairwise([*starts, len(rows)])]
        poems = [replace(poem, byline=poem.byline or preamble.byline) for poem in poems]
        title_lines = [Line(preamble.title, kind=RowKind.HEADING)] if preamble.title else []
        preamble_lines = [*title_lines, *(replace(line, kind=RowKind.OTHER) for line in preamble.lines if line.text)]
        preamble_lines += [Line()] * bool(preamble_lines)
        notes = [document.note, preamble.note]
    else:
        poems, preamble_lines, notes = [_parse_section(rows, document.title, document.byline)], [], [document.note]
    lines = (*preamble_lines, *(row.to_line() for row in leading_rows), *poems[0].lines)
    poems[0] = replace(poems[0], lines=lines, note=join_notes([*notes, poems[0].note]))
    return [replace(poem, status=document.status) for poem in poems]


def assemble_verbatim_poem(texts: Sequence[str]) -> Poem | None:
    """Return the poem if `VERBATIM_RULE` follows its optional manuscript header and heading, otherwise None."""
    byline = ""
    if VERBATIM_RULE not in texts[1:3] and (header := LINE_COUNT_PATTERN.fullmatch(texts[0])) and "" in texts:
        byline, texts = (header["name"] or "").strip(), list(dropwhile(lambda text: not text, texts[texts.index("") :]))
    if VERBATIM_RULE not in texts[1:3]:
        return None
    title, *credits = texts[: texts.index(VERBATIM_RULE, 1)]
    rows = [
        SourceRow(version.text, version.italic_spans) for version in map(parse_underscores, texts[len(credits) + 2 :])
    ]
    byline = credits[0].removeprefix("by ") if credits else byline
    return _create_verbatim_poem("" if title == UNTITLED else title, byline, rows)


def _create_verbatim_poem(title: str, byline: str, rows: Sequence[SourceRow]) -> Poem:
    rows = join_stepped_rows(_strip_edge_rows(rows, lambda row: not row.text))
    return Poem(title, byline, tuple(row.to_line() for row in rows))


def merge_poems(poems: Sequence[Poem]) -> Poem:
    """Return one poem with the rows of all `poems`. The title of each poem after the first becomes a heading row."""
    first, *rest = poems
    lines = list(first.lines)
    for poem in rest:
        heading = [Line(poem.title, kind=RowKind.HEADING)] if poem.title else []
        credit = [Line(f"by {poem.byline}", kind=RowKind.OTHER)] if poem.byline not in ("", first.byline) else []
        lines += [Line(), *heading, *credit, *poem.lines]
    return replace(first, lines=tuple(lines), note=join_notes(poem.note for poem in poems))


def _validate_bold_headings(rows: list[SourceRow]) -> list[SourceRow]:
    """Clear the heading level of bold rows that are verse, such as refrains."""
    indices = [index for index, row in enumerate(rows) if not row.is_blank]
    bold_counts = Counter(row.text for row in rows if row.heading_level == BOLD_HEADING_LEVEL)
    for index in indices if bold_counts else ():
        row = rows[index]
        if row.heading_level != BOLD_HEADING_LEVEL:
            continue
        is_isolated = rows[index - 1].is_blank and all(below.is_blank for below in rows[index + 1 : index + 2])
        is_title = index == indices[0] or (
            bold_counts[row.text] == 1
            and row.text[-1] not in ",;"
            and (is_title_case(row.text) or row.follows_break or (is_isolated and row.text[-1] != "."))
        )
        if not (is_title or is_section_label(row.text)) or bold_counts.total() > max(1, len(indices) / 2):
            rows[index] = replace(row, heading_level=0)
    return rows


def _strip_edge_rows(rows: Sequence[SourceRow], is_stripped: Callable[[SourceRow], bool]) -> Sequence[SourceRow]:
    indices = [index for index, row in enumerate(rows) if not is_stripped(row)]
    return rows[indices[0] : indices[-1] + 1] if indices else []


def _parse_section(rows: Sequence[SourceRow], title: str, byline: str) -> Poem:
    header = LINE_COUNT_PATTERN.fullmatch(rows[0].text) if rows else None
    poem = (
        _parse_manuscript(header, rows, title, byline)
        if header
        else _parse_poem_with_contact_block(rows, title, byline)
    )
    return poem or _parse_poem(rows, title, byline)


def _parse_poem_with_contact_block(rows: Sequence[SourceRow], title: str, byline: str) -> Poem | None:
    """Parse `rows` that start with a name and contact details into a poem with a byline and a note, or return None."""
    end = next((index for index, row in enumerate(rows[:_MAX_CONTACT_ROWS]) if row.is_blank), 0)
    block = [row.text.strip() for row in rows[:end]]
    if end < 2 or not (is_person_name(block[0], min_word_count=2) and _is_contact_block(block[1:])):
        return None
    poem = _parse_poem(rows[end:], title, byline or block[0])
    notes = [*block[1:], *(text for row in rows[:end] for text in (row.note, row.poem_note)), poem.note]
    return replace(poem, note=join_notes(notes)) if poem.title else None


def _is_contact_block(texts: Sequence[str]) -> bool:
    return any(map(classify_contact, texts)) and all(
        classify_contact(text) or is_person_name(text.replace(",", " ")) for text in texts
    )


def _parse_manuscript(header: re.Match[str], rows: Sequence[SourceRow], title: str, byline: str) -> Poem | None:
    """Parse `rows` whose first row ends in a line count. Return None if that count is part of the verse."""
    name, line_count = (header["name"] or "").strip(), int(header["count"].replace(",", ""))
    end = next((index for index, row in enumerate(rows[:_MAX_CONTACT_ROWS]) if row.is_blank), 0)
    if body := end and list(dropwhile(lambda row: row.is_blank, rows[end:])):
        block, poem = [row.text for row in rows[1:end]], _parse_poem(body, title, name or byline)
        has_title = bool(poem.title) or body[0].text == UNTITLED
        has_contact = any(map(classify_contact, block))
        # Rows are dropped only if the line count excludes them, or if each has the form of a contact line.
        is_contact_block = (len(poem.verse) == line_count and (has_title or has_contact)) or _is_contact_block(block)
        if is_contact_block or (not block and (has_title or is_person_name(name, min_word_count=2))):
            return poem
    poem = _parse_poem(rows[1:], title or name, byline)
    if len(poem.verse) == line_count and not title:
        return poem
    poem = _parse_poem([SourceRow(name), *rows[1:]], title, byline)
    return poem if len(poem.verse) == line_count or name in (poem.title, poem.byline) else None


def _parse_poem(rows: Sequence[SourceRow], title: str, byline: str, is_preamble: bool = False) -> Poem:
    """Parse `rows` as one poem. With `is_preamble`, the first row is the title and the last may be a byline."""
    rows = strip_line_numbers(extract_fields(extract_notes_sections(rows, include_unformatted=True)))
    notes = [text for row in rows for text in (row.poem_note, row.note if row.is_blank else "")]
    rows = _strip_rules(rows)
    heading = split_heading(
        [row.text for row in rows] + ["", "text", "text"] * (is_preamble and bool(rows)),
        title,
        byline,
        has_title_row=bool(rows) and bool(rows[0].heading_level or (is_preamble and not title)),
        body_start=_find_body_start(rows),
    )
    notes += [rows[index].note for index in sorted(heading.row_indices) if index < len(rows)]
    rows = collapse_blank_rows(
        _strip_rules([row for index, row in enumerate(rows) if index not in heading.row_indices])
    )
    for apply_pass in _BODY_PASSES:
        rows = apply_pass(rows)
    return Poem(heading.title, heading.byline, tuple(row.to_line() for row in rows), note=join_notes(notes))


def _find_body_start(rows: Sequence[SourceRow]) -> int | None:
    """Return the index of the first row that cannot be a title or a byline. A sole section label can be a title."""
    labels = [index for index, row in enumerate(rows) if is_section_label(row.text) or is_numbered_heading(row.text)]
    body_indices = [
        *find_speakers(rows),
        *(index for index in labels if len(labels) > 1 or rows[index].text.lstrip()[0] in "[("),
        *(index for index, row in enumerate(rows) if row.kind != RowKind.VERSE and not row.is_blank),
    ]
    return min(body_indices, default=None)


def _strip_rules(rows: Sequence[SourceRow]) -> Sequence[SourceRow]:
    """Remove blank rows and horizontal rules from both ends of `rows`, unless the result would be empty."""
    return _strip_edge_rows(rows, lambda row: row.is_blank or bool(_RULE.fullmatch(row.text))) or _strip_edge_rows(
        rows, lambda row: row.is_blank
    )
