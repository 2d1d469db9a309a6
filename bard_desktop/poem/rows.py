"""Immutable editor rows, and the edit operations on them.

In a fixed-length form, a blank row is an unwritten line. Insertions consume such rows and deletions restore them, so
the row count stays constant and a final couplet that was written first stays last. Rows that are not verse are
not counted.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from bard_desktop.poem.authorship import concatenate_versions, slice_version
from bard_desktop.poem.forms import Form
from bard_desktop.poem.model import Line, LineVersion, RowKind
from bard_desktop.poem.stanzas import find_gap_rows
from bard_desktop.poem.versions import archive_version, set_current_version

# In a repeating form each inserted line moves all later stanza gaps, and relayout of a longer poem is too slow.
_MAX_ROWS_WITH_GAPS = 200
_COMPARED_SLICE_LENGTH = 512
_row_ids = count()


class TextPosition(NamedTuple):
    row: int
    column: int


class PoemRow(NamedTuple):
    """A line with an ID that is stable across edits and moves."""

    row_id: int
    line: Line

    @property
    def is_blank(self) -> bool:
        return not self.line.text.strip()

    @property
    def is_unwritten(self) -> bool:
        return self.is_blank and self.line.is_verse

    def replace_line(self, line: Line) -> PoemRow:
        return PoemRow(self.row_id, line)


def create_rows(lines: Iterable[Line]) -> list[PoemRow]:
    return [PoemRow(next(_row_ids), line) for line in lines]


def replace_lines(rows: Sequence[PoemRow], lines: Mapping[int, Line]) -> list[PoemRow]:
    """Return `rows` with `lines`, which are keyed by row index. Row IDs are preserved."""
    new_rows = list(rows)
    for index, line in lines.items():
        new_rows[index] = rows[index].replace_line(line)
    return new_rows


def pad_rows(rows: Sequence[PoemRow], length: int | None) -> list[PoemRow]:
    """Return `rows` extended with blank rows to `length` verse rows, or to one if `length` is None.

    Blank rows are inserted before any trailing date rows.
    """
    index = _find_footer_index(rows)
    return [*rows[:index], *create_rows([Line()] * ((length or 1) - count_verse_rows(rows))), *rows[index:]]


def resize_rows(rows: Sequence[PoemRow], length: int | None) -> list[PoemRow]:
    """Return `rows` without the empty rows that follow the verse, and then padded to `length`."""
    rows = trim_rows(rows, 1)
    index = _find_footer_index(rows)
    return pad_rows([*trim_rows(rows[:index], 1), *rows[index:]], length)


def count_verse_rows(rows: Iterable[PoemRow]) -> int:
    return sum(row.line.is_verse for row in rows)


def restore_line_count(rows: Sequence[PoemRow], length: int, start: int, shift_lines: bool) -> list[PoemRow]:
    """Return `rows` with unwritten lines added or removed, from index `start`, to approach `length` verse rows.

    They are added at `start` unless `shift_lines` is true, in which case the next written lines move up.
    """
    preceding_rows, following_rows = list(rows[:start]), list(rows[start:])
    surplus = count_verse_rows(rows) - length
    if not count_verse_rows(following_rows):
        return pad_rows(rows, length)
    _merge_blank_rows(preceding_rows, following_rows, min(surplus, start))
    index = _find_padding_index(following_rows) if shift_lines else 0
    return [*preceding_rows, *following_rows[:index], *create_rows([Line()] * -surplus), *following_rows[index:]]


def trim_rows(rows: Sequence[PoemRow], min_count: int) -> Sequence[PoemRow]:
    """Return `rows` without trailing rows that have no text or metadata, keeping at least `min_count` rows."""
    stop = len(rows)
    while stop > min_count and rows[stop - 1].line == Line():
        stop -= 1
    return rows[:stop]


def splice_rows(
    rows: Sequence[PoemRow],
    start: TextPosition,
    end: TextPosition,
    new_lines: Sequence[Line],
    length: int | None,
    collapse_rows: bool = False,
) -> tuple[list[PoemRow], TextPosition]:
    """Replace the text from `start` to `end` with `new_lines`. Return the new rows and the position after the new text.

    `length` is the form's fixed length, or None. In a fixed-length form, cleared rows stay in position as unwritten
    lines unless `collapse_rows` is True.
    """
    old_rows = rows[start.row : end.row + 1]
    head, tail = (
        slice_version(old_rows[0].line.current_version, 0, start.column),
        slice_version(old_rows[-1].line.current_version, end.column),
    )
    # A row's ID and version history follow the remainder of its text.
    owners: list[PoemRow | None] = [None] * len(new_lines)
    if tail.text and (not head.text or len(old_rows) > 1 < len(new_lines)):
        owners[-1] = old_rows[-1]
    if owners[0] is None and old_rows[0] is not owners[-1]:
        owners[0] = old_rows[0]
    versions = [new_line.current_version for new_line in new_lines]
    versions[0] = concatenate_versions(head, versions[0])
    end_position = TextPosition(start.row + len(new_lines) - 1, len(versions[-1].text))
    versions[-1] = concatenate_versions(versions[-1], tail)

    unused_rows = [row for row in old_rows if row not in owners and row.line.is_verse]
    new_rows = []
    for owner, new_line, version in zip(owners, new_lines, versions, strict=True):
        row = owner or (_clear_row(unused_rows.pop(0)) if unused_rows else create_rows([Line()])[0])
        new_rows.append(row.replace_line(_merge_metadata(row.line.replace_version(version), new_line)))
    # A row that keeps none of its text takes the kind of its new line, unless text was typed or pasted into it.
    for index, new_line in enumerate(new_lines):
        keeps_text = (index == 0 and head.text) or (index == len(new_lines) - 1 and tail.text)
        if not keeps_text and (len(old_rows) > 1 or not new_line.is_verse):
            new_rows[index] = new_rows[index].replace_line(replace(new_rows[index].line, kind=new_line.kind))
    if tail.text and owners[-1] is None:  # Both parts of a split row have its kind.
        new_rows[-1] = new_rows[-1].replace_line(replace(new_rows[-1].line, kind=old_rows[-1].line.kind))
    if tail.text and owners[-1] is not old_rows[-1]:
        # After a split, stress corrections follow the tail. After a join, the lower line's metadata is merged.
        source = old_rows[-1].line if len(old_rows) > 1 else Line(corrections=old_rows[-1].line.corrections)
        new_rows[-1] = new_rows[-1].replace_line(_merge_metadata(new_rows[-1].line, source))
        unused_rows = [row for row in unused_rows if row is not old_rows[-1]]

    following_rows = list(rows[end.row + 1 :])
    surplus = 0 if length is None else count_verse_rows([*rows[: start.row], *new_rows, *following_rows]) - length
    if surplus > 0:
        _merge_blank_rows(
            new_rows, following_rows, min(surplus, count_verse_rows(new_rows) - count_verse_rows(old_rows))
        )
    elif surplus < 0:
        in_place = not (tail.text or collapse_rows)
        cleared_rows = [_clear_row(row) for row in unused_rows[:-surplus]] if in_place else []
        insert_index = 0 if in_place else _find_padding_index(following_rows)
        following_rows[insert_index:insert_index] = pad_rows(cleared_rows, -surplus)
    return [*rows[: start.row], *new_rows, *following_rows], end_position


def find_stanza_range(rows: Sequence[PoemRow], row: int, form: Form) -> range:
    """Return the row indices of the stanza that contains `row`. A stanza break counts as a one-row stanza."""
    if form.length is None:
        breaks = [index for index, poem_row in enumerate(rows) if poem_row.is_blank]
        starts = {*breaks, *(index + 1 for index in breaks)}
    else:
        starts = set()
    starts |= {0, len(rows), *find_stanza_starts([poem_row.line for poem_row in rows], form)}
    return range(max(index for index in starts if index <= row), min(index for index in starts if index > row))


def swap_ranges(rows: Sequence[PoemRow], upper: range, lower: range) -> list[PoemRow]:
    """Return `rows` with the ranges `upper` and `lower` swapped. The order of all other rows is preserved."""
    parts = (0, upper.start), (lower.start, lower.stop), (upper.stop, lower.start), (upper.start, upper.stop)
    return [row for start, stop in (*parts, (lower.stop, len(rows))) for row in rows[start:stop]]


def find_stanza_starts(lines: Sequence[Line], form: Form) -> frozenset[int]:
    """Return the rows that start a stanza of `form` or a non-verse block, and do not follow a stanza-break row."""
    if form.length is None and len(lines) > _MAX_ROWS_WITH_GAPS:
        return frozenset()
    verse_rows = [row for row, line in enumerate(lines) if line.is_verse]
    break_rows = {
        row for row in verse_rows if form.length is None and row < len(lines) - 1 and not lines[row].text.strip()
    }
    line_rows = [row for row in verse_rows if row not in break_rows]
    start_rows = [row for line_index, row in enumerate(line_rows) if form.is_stanza_start(line_index)]
    return frozenset(row for row in find_gap_rows(lines, start_rows) if break_rows.isdisjoint((row - 1, row)))


def find_changed_range(old: Sequence[object], new: Sequence[object]) -> tuple[int, int, int]:
    """Return `(start, old_stop, new_stop)`, the smallest slices outside which `old` and `new` are equal.

    `old` and `new` must have the same type, because their slices are compared.
    """
    prefix_length = _count_equal_items(old, new, min(len(old), len(new)))
    if prefix_length == len(old) == len(new):
        return 0, 0, 0
    suffix_length = _count_equal_items(old, new, min(len(old), len(new)) - prefix_length, from_end=True)
    return prefix_length, len(old) - suffix_length, len(new) - suffix_length


def merge_notes(*notes: str) -> str:
    """Return the distinct non-empty `notes`, separated by line breaks."""
    return "\n".join(filter(None, dict.fromkeys(notes)))


def _count_equal_items(old: Sequence[object], new: Sequence[object], max_count: int, from_end: bool = False) -> int:
    """Return the length of the common prefix or suffix, up to `max_count`. Slices are compared, for speed."""
    equal_count, step = 0, _COMPARED_SLICE_LENGTH
    while step and equal_count < max_count:
        stop = min(equal_count + step, max_count)
        part = slice(-stop, -equal_count or None) if from_end else slice(equal_count, stop)
        if old[part] == new[part]:
            equal_count = stop
        else:
            step = (stop - equal_count) // 2
    return equal_count


def _find_footer_index(rows: Sequence[PoemRow]) -> int:
    """Return the start index of the trailing date rows, or `len(rows)` if there are none or no verse precedes them."""
    index = len(rows)
    while index and rows[index - 1].line.kind == RowKind.DATE:
        index -= 1
    return index if count_verse_rows(rows[:index]) else len(rows)


def _find_padding_index(following_rows: Sequence[PoemRow]) -> int:
    """Return the index at which unwritten lines are added to `following_rows`, which come after an edit."""
    index = next((index for index, row in enumerate(following_rows) if row.is_unwritten), None)
    if index is not None:
        return index
    return _find_footer_index(following_rows) if count_verse_rows(following_rows) else 0


def _merge_blank_rows(new_rows: list[PoemRow], following_rows: list[PoemRow], max_count: int) -> None:
    """Remove the first `max_count` blank rows from `following_rows`, and merge their metadata into `new_rows`."""
    blank_indices = [index for index, row in enumerate(following_rows) if row.is_unwritten][: max(max_count, 0)]
    for offset, index in enumerate(reversed(blank_indices), 1):
        new_rows[-offset] = new_rows[-offset].replace_line(
            _merge_metadata(new_rows[-offset].line, following_rows.pop(index).line)
        )


def _clear_row(row: PoemRow) -> PoemRow:
    return row.replace_line(set_current_version(row.line, LineVersion("")))


def _merge_metadata(line: Line, source: Line) -> Line:
    """Return `line` with the corrections, versions, stars, note, lock and unlinked flag of `source` added."""
    if not (source.corrections or source.versions or source.starred or source.locked or source.note or source.unlinked):
        return line
    for version in source.versions:
        line = archive_version(line, version)
    return replace(
        line,
        corrections=tuple(dict.fromkeys(line.corrections + source.corrections)),
        starred=tuple(dict.fromkeys(line.starred + source.starred)),
        locked=line.locked or source.locked,
        note=merge_notes(line.note, source.note),
        unlinked=line.unlinked or source.unlinked,
    )
