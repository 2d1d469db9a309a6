"""The row type that every reader produces, and queries on row sequences."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from statistics import median

from bard_desktop.poem.authorship import concatenate_versions, replace_range, slice_version
from bard_desktop.poem.model import Line, LineVersion, RowKind, Spans

BOLD_HEADING_LEVEL = 10
"""The `heading_level` of a row that only its font marks as a heading. It ranks below every outline level."""

_MIN_EVEN_LENGTH = 24  # characters


@dataclass(frozen=True, slots=True)
class SourceRow:
    """A row of an imported file, with the formatting that indicates its role."""

    text: str = ""
    italic_spans: Spans = ()
    kind: RowKind = RowKind.VERSE
    note: str = ""
    poem_note: str = ""  # private text that belongs to the poem that contains this row
    heading_level: int = 0  # 0 if the row is not a heading
    is_quoted: bool = False
    follows_break: bool = False  # True after a page break

    @property
    def is_blank(self) -> bool:
        return not self.text or self.text.isspace()

    @property
    def is_verse(self) -> bool:
        return self.kind == RowKind.VERSE and not self.is_blank

    @property
    def indent(self) -> int:
        return len(self.text) - len(self.text.lstrip())

    @property
    def is_italic(self) -> bool:
        """Whether most characters are italic. A majority suffices because a quoted title may be upright."""
        return sum(end - start for start, end in self.italic_spans) > 0.7 * len(self.text.strip())

    def slice_text(self, start: int, end: int | None = None) -> SourceRow:
        if not start and (end is None or end >= len(self.text)):
            return self
        return self._replace_version(slice_version(self._get_version(), start, end))

    def splice_text(self, start: int, end: int, replacement: str = "") -> SourceRow:
        return self._replace_version(replace_range(self._get_version(), start, end, replacement))

    def strip_trailing_whitespace(self) -> SourceRow:
        return self.slice_text(0, len(self.text.rstrip()))

    def append_row(self, other: SourceRow, separator: str = "") -> SourceRow:
        version = concatenate_versions(self._get_version(), LineVersion(separator), other._get_version())
        return self._replace_version(version).add_note(other.note).add_poem_note(other.poem_note)

    def add_note(self, text: str) -> SourceRow:
        return replace(self, note=join_notes([self.note, text])) if text else self

    def add_poem_note(self, text: str) -> SourceRow:
        return replace(self, poem_note=join_notes([self.poem_note, text])) if text else self

    def replace_kind(self, kind: RowKind) -> SourceRow:
        return replace(self, kind=kind)

    def to_line(self) -> Line:
        return Line(self.text, italic_spans=self.italic_spans, kind=self.kind, note=self.note)

    def _get_version(self) -> LineVersion:
        return LineVersion(self.text, italic_spans=self.italic_spans)

    def _replace_version(self, version: LineVersion) -> SourceRow:
        return replace(self, text=version.text, italic_spans=version.italic_spans)


@dataclass(frozen=True)
class SourceDocument:
    """The output of a reader. The string fields are values from file metadata, which override detected ones."""

    rows: Sequence[SourceRow]
    title: str = ""
    byline: str = ""
    note: str = ""
    status: str = ""
    is_verbatim: bool = False  # True if `rows` are the exact lines of one poem


def join_notes(texts: Iterable[str]) -> str:
    return "\n".join(filter(None, map(str.strip, texts)))


def group_stanzas(rows: Sequence[SourceRow]) -> list[list[int]]:
    """Return the indices of each run of non-blank `rows`."""
    return [
        list(run) for is_blank, run in groupby(range(len(rows)), lambda index: rows[index].is_blank) if not is_blank
    ]


def measure_median_length(rows: Iterable[SourceRow]) -> float:
    """Return the median character count of the verse in `rows`, without indentation, or 0 if there is none."""
    return median([len(row.text.strip()) for row in rows if row.is_verse] or [0])


def has_even_lengths(rows: Iterable[SourceRow], min_share: float) -> bool:
    """Return whether `min_share` of the verse in `rows` is within 25% of a median of at least `_MIN_EVEN_LENGTH`."""
    lengths = [len(row.text.strip()) for row in rows if row.is_verse]
    median_length = median(lengths or [0])
    even_count = sum(abs(length - median_length) <= 0.25 * median_length for length in lengths)
    return median_length >= _MIN_EVEN_LENGTH and even_count >= max(2, min_share * len(lengths))


def move_rows_to_note(rows: Sequence[SourceRow], texts: dict[int, str]) -> list[SourceRow]:
    """Remove the rows at the keys of `texts`, and add its values to the `poem_note` of the preceding non-blank row.

    The blank rows around a removed stanza are reduced to the wider of the two gaps.
    """
    if not texts:
        return list(rows)
    kept_rows: list[SourceRow] = []
    notes: dict[int, list[str]] = {}
    anchor_index, skip_count = -1, 0
    for index, row in enumerate(rows):
        if index in texts:
            notes.setdefault(anchor_index, []).extend((texts[index], row.note, row.poem_note))
            skip_count = len(kept_rows) - anchor_index - 1
        elif row.is_blank and skip_count and not row.poem_note:
            skip_count -= 1
        else:
            kept_rows.append(row)
            if not row.is_blank:
                anchor_index, skip_count = len(kept_rows) - 1, 0
    if leading_note := join_notes(notes.pop(-1, ())):
        kept_rows.insert(0, SourceRow(poem_note=leading_note))
        notes = {index + 1: note_texts for index, note_texts in notes.items()}
    for index, note_texts in notes.items():
        kept_rows[index] = kept_rows[index].add_poem_note(join_notes(note_texts))
    return kept_rows
