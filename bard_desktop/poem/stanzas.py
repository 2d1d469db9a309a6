"""Stanza boundaries, and their conversion when the form changes."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from bard_desktop.poem.authorship import slice_version
from bard_desktop.poem.forms import Form, get_form
from bard_desktop.poem.model import STEP_SEPARATOR, Line, LineVersion, Poem, RowKind

_BLOCK_KINDS = frozenset({RowKind.DEDICATION, RowKind.EPIGRAPH, RowKind.DATE})


def split_stanzas(poem: Poem, form_gaps: bool = True) -> list[list[int]]:
    """Return the non-blank verse rows of each stanza. Blank rows define the breaks if present.

    Otherwise the breaks are those of `poem.form`, or there are none if `form_gaps` is False.
    """
    row_indices = [row for row, line in enumerate(poem.lines) if line.is_verse]
    written_rows = [index for index, row in enumerate(row_indices) if poem.lines[row].text.strip()]
    form = get_form(poem.form) if poem.form else None
    has_blank_rows = bool(written_rows) and written_rows[-1] - written_rows[0] >= len(written_rows)
    if form and has_blank_rows and len(written_rows) >= (form.length or 0):
        form = None  # The poem is complete without its blank rows, so they are stanza breaks.
    # Leading blank rows, as below an epigraph, are unwritten lines only in an incomplete fixed-length form.
    first_row = written_rows[0] if written_rows and form and len(written_rows) >= (form.length or 0) else 0
    groups: list[list[int]] = []
    for row in written_rows:
        rows_since_previous = range(groups[-1][-1] + 1 - first_row, row + 1 - first_row) if groups else ()
        has_break = (
            form_gaps and any(map(form.is_stanza_start, rows_since_previous)) if form else len(rows_since_previous) > 1
        )
        if has_break or not groups:
            groups.append([])
        groups[-1].append(row)
    return [[row_indices[index] for index in group] for group in groups]


def find_gap_rows(lines: Sequence[Line], stanza_start_rows: Iterable[int]) -> frozenset[int]:
    """Return the rows that need a gap above them, given the verse rows that start a stanza.

    A stanza's gap precedes its heading or speaker. A dedication, an epigraph or a date is a separate block.
    """
    gap_rows = set()
    for row in stanza_start_rows:
        while row and not lines[row - 1].is_verse:
            row -= 1
        gap_rows.add(row)
    for row, (upper, lower) in enumerate(pairwise(lines), 1):
        if upper.kind != lower.kind and (lower.kind == RowKind.HEADING or _BLOCK_KINDS & {upper.kind, lower.kind}):
            gap_rows.add(row)
    return frozenset(gap_rows - {0})


def split_printed_blocks(poem: Poem, form_gaps: bool = True) -> list[list[int]]:
    """Return the stanzas of `split_stanzas`, with the non-blank rows that are not verse among and between them."""
    lines = poem.lines
    gap_rows = find_gap_rows(lines, [stanza[0] for stanza in split_stanzas(poem, form_gaps)[1:]])
    blocks: list[list[int]] = []
    for row, line in enumerate(lines):
        if not line.text.strip():
            continue
        previous_row = blocks[-1][-1] if blocks else None
        if (
            previous_row is None
            or not gap_rows.isdisjoint(range(previous_row + 1, row + 1))
            or (row - previous_row > 1 and not (line.is_verse and lines[previous_row].is_verse))
        ):
            blocks.append([])
        blocks[-1].append(row)
    return blocks


def split_footer(poem: Poem) -> tuple[Poem, tuple[Line, ...]]:
    """Return `poem` without the dates that follow its verse, and those rows, so that lines can be added above them.

    In a form without a fixed length, the footer includes the stanza break before it.
    """
    lines, written_rows = poem.lines, poem.written_rows
    start = written_rows[-1] + 1 if written_rows else len(lines)
    date_row = next((row for row in range(start, len(lines)) if lines[row].kind == RowKind.DATE), len(lines))
    if date_row < len(lines) and not (poem.form and get_form(poem.form).length):
        while lines[date_row - 1] == Line():
            date_row -= 1
    return replace(poem, lines=lines[:date_row]), lines[date_row:]


def split_steps(version: LineVersion) -> list[LineVersion]:
    """Return the printed rows of a line: one, or one for each step of a stepped line."""
    steps, start = [], 0
    for text in version.text.split(STEP_SEPARATOR):
        steps.append(slice_version(version, start, start + len(text)))
        start += len(text) + len(STEP_SEPARATOR)
    return steps


def flatten_steps(text: str) -> str:
    """Replace the break and indentation before each step of a stepped line with one space."""
    return re.sub(rf"{STEP_SEPARATOR}\s*", " ", text)


def apply_form(poem: Poem, form: Form) -> Poem:
    """Return `poem` with `form`. A fixed-length form drops stanza breaks, which would become unwritten lines."""
    had_length = poem.form is not None and get_form(poem.form).length is not None
    lines = poem.lines
    # Blank rows are placeholders for missing lines if they complete `form.length` and are not at stanza starts.
    starts = accumulate(len(stanza) for stanza in split_stanzas(replace(poem, form=None))[:-1])
    has_placeholders = sum(line.is_verse for line in lines) == form.length and not all(
        map(form.is_stanza_start, starts)
    )
    if form.length is not None and not had_length and not has_placeholders:
        lines = tuple(line for line in lines if line.text.strip() or line.versions or line.starred or line.note)
    return replace(poem, form=form.name, lines=lines)
