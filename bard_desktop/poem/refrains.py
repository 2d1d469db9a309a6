"""Linked refrains: an edit of one occurrence of a refrain is applied to the others.

Two occurrences are linked if neither has `Line.unlinked` and they have the same wording. A refrain that already varies,
as in an imported poem, is therefore never overwritten. Indentation and end punctuation are not part of the wording.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from bard_desktop.poem.authorship import concatenate_versions, slice_version
from bard_desktop.poem.forms import Form
from bard_desktop.poem.model import Line, LineVersion
from bard_desktop.poem.versions import archive_version, set_current_version

_WORDING = re.compile(r"\s*+(.*\w)")


def get_wording(text: str) -> str:
    """Return `text` without its indentation and end punctuation."""
    return text[slice(*_find_wording_span(text))]


@lru_cache(maxsize=64)
def has_refrains(form: Form) -> bool:
    return any(form.get_refrain_source(line_index) is not None for line_index in range(2 * form.period))


def find_refrain_groups(lines: Sequence[Line], form: Form) -> list[list[int]]:
    """Return the rows of the occurrences of each refrain of `form`, in order."""
    if not has_refrains(form):
        return []
    verse_rows = [row for row, line in enumerate(lines) if line.is_verse]
    written_rows = [row for row in verse_rows if lines[row].text.strip()]
    if form.length is None:  # Blank rows are stanza breaks, except the last row, which is the next line.
        verse_rows = sorted({*written_rows, *verse_rows[-1:]})
    elif len(written_rows) >= form.length:
        verse_rows = written_rows
    groups: defaultdict[int, list[int]] = defaultdict(list)
    for line_index, row in enumerate(verse_rows):
        while (source_index := form.get_refrain_source(line_index)) is not None:
            line_index = source_index
        groups[line_index].append(row)
    return [rows for rows in groups.values() if len(rows) > 1]


def find_linked_rows(lines: Sequence[Line], group: Sequence[int], row: int) -> list[int]:
    """Return the other rows of the refrain `group` to which an edit of `row` propagates.

    Blank occurrences are linked to the first non-blank one.
    """
    rows = [other_row for other_row in group if not lines[other_row].unlinked]
    if row not in rows:
        return []
    wordings = {get_wording(lines[row].text)}
    is_first = row == next((other_row for other_row in rows if lines[other_row].text.strip()), row)
    return [
        other_row
        for other_row in rows
        if other_row != row
        and (get_wording(lines[other_row].text) in wordings or (is_first and not lines[other_row].text.strip()))
    ]


def propagate_edits(
    old_lines: Sequence[Line], new_lines: Sequence[Line], form: Form, skip_locked: bool = False
) -> dict[int, Line]:
    """Return the linked lines, by row, that change because `old_lines` were edited in place to `new_lines`."""
    updated_lines = {}
    for group in find_refrain_groups(old_lines, form):
        edited_rows = [row for row in group if _get_shared_state(old_lines[row]) != _get_shared_state(new_lines[row])]
        for edited_row in reversed(edited_rows):  # If several were edited, the first one takes precedence.
            old, new = old_lines[edited_row], new_lines[edited_row]
            for row in find_linked_rows(old_lines, group, edited_row):
                if row not in edited_rows and not (skip_locked and new_lines[row].locked):
                    updated_lines[row] = _apply_edit(new_lines[row], old, new, is_source=edited_row == group[0])
    return updated_lines


def fill_blank_repeats(lines: Sequence[Line], form: Form, source_rows: range) -> dict[int, Line]:
    """Return the blank repeats, by row, filled with the refrains that start in `source_rows`."""
    return {
        row: lines[row].replace_version(lines[group[0]].current_version)
        for group in find_refrain_groups(lines, form)
        if group[0] in source_rows and lines[group[0]].text.strip()
        for row in find_linked_rows(lines, group, group[0])
        if not lines[row].text.strip()
    }


def link_line(line: Line, source: Line) -> Line:
    """Return `line` with `unlinked` cleared and the wording of `source`. Its previous text is archived."""
    version = _copy_wording(line, source, copy_ending=not line.text.strip())
    return replace(set_current_version(line, version), unlinked=False)


def _get_shared_state(line: Line) -> tuple[object, ...]:
    return line.current_version, line.corrections


def _find_wording_span(text: str) -> tuple[int, int]:
    match = _WORDING.match(text)
    return match.span(1) if match else (0, 0)


def _get_end_punctuation(line: Line) -> str:
    return line.text[_find_wording_span(line.text)[1] :]


def _apply_edit(line: Line, old: Line, new: Line, is_source: bool) -> Line:
    """Return `line` after the edit of a linked line from `old` to `new`.

    A change of only the end punctuation is propagated only if `is_source`, because each repeat ends a different
    sentence.
    """
    shares_ending = _get_end_punctuation(line) == _get_end_punctuation(old) and (
        is_source or get_wording(old.text) != get_wording(new.text)
    )
    if new.versions[-1:] != old.versions[-1:] and new.versions:
        line = archive_version(line, new.versions[-1])
    if new.corrections != old.corrections:
        line = replace(line, corrections=new.corrections)
    return line.replace_version(_copy_wording(line, new, copy_ending=shares_ending or not line.text.strip()))


def _copy_wording(line: Line, source: Line, copy_ending: bool) -> LineVersion:
    """Return the text of `line` with the wording of `source` and, if `copy_ending`, its end punctuation."""
    (start, end), (source_start, source_end) = _find_wording_span(line.text), _find_wording_span(source.text)
    if start == end or source_start == source_end:
        return source.current_version
    return concatenate_versions(
        slice_version(line.current_version, 0, start),
        slice_version(source.current_version, source_start, None if copy_ending else source_end),
        LineVersion("") if copy_ending else slice_version(line.current_version, end),
    )
