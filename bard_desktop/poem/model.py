"""Immutable poem data: text, authorship, italics, row kinds, notes, versions and snapshots."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

lazy from bard_desktop.prosody.scansion.scanner import Correction

# A `type` alias is evaluated on demand, so `dataclass` does not trigger the lazy import of the scanner.
type Corrections = tuple[Correction, ...]

Spans = tuple[tuple[int, int], ...]
"""Half-open ranges of character offsets in a line, sorted and disjoint."""

STEP_SEPARATOR = "\u2028"
"""The line break inside a stepped line, which occupies several rows of the page and is scanned as one line."""


class RowKind(StrEnum):
    """The role of a row. Every kind is printed, but only `VERSE` is scanned and counted in the form."""

    VERSE = "verse"
    DEDICATION = "dedication"
    EPIGRAPH = "epigraph"
    HEADING = "heading"
    SPEAKER = "speaker"
    DATE = "date"
    OTHER = "other"


_ROW_NOUNS = {RowKind.VERSE: "line", RowKind.OTHER: "non-verse row"}


@dataclass(frozen=True)
class LineVersion:
    """One version of a line's text. `model_spans` covers the characters that the model generated."""

    text: str
    model_spans: Spans = ()
    italic_spans: Spans = ()


@dataclass(frozen=True)
class Line:
    """One editor row. An empty verse row is an unwritten line in a fixed-length form, otherwise a stanza break."""

    text: str = ""
    model_spans: Spans = ()
    corrections: Corrections = ()
    locked: bool = False
    versions: tuple[LineVersion, ...] = ()  # oldest first
    starred: tuple[LineVersion, ...] = ()
    italic_spans: Spans = ()
    kind: RowKind = RowKind.VERSE
    note: str = ""  # private: no export includes it
    unlinked: bool = False  # True if the row is excluded from the edits that its refrain's other rows share

    @property
    def is_verse(self) -> bool:
        return self.kind == RowKind.VERSE

    @property
    def current_version(self) -> LineVersion:
        return LineVersion(self.text, self.model_spans, self.italic_spans)

    def replace_version(self, version: LineVersion) -> Line:
        """Return the line with the text and spans of `version`. The previous text is not archived."""
        return replace(self, text=version.text, model_spans=version.model_spans, italic_spans=version.italic_spans)


class Person(StrEnum):
    """The grammatical person of a poem. The values are stored in files and appear in prompts."""

    ANY = ""
    FIRST = "first"
    SECOND = "second"
    THIRD = "third"
    FIRST_PLURAL = "we"
    NONE = "none"


MAX_TONE_LENGTH = 60
MAX_PLAN_ITEM_COUNT = 6
MAX_PLAN_ITEM_LENGTH = 200


@dataclass(frozen=True)
class Brief:
    """The generation context for the whole poem. `author` is the voice name."""

    theme: str = ""
    summary: str = ""
    author: str = ""
    person: Person = Person.ANY
    tone: str = ""
    plan: tuple[str, ...] = ()  # one item per section of the poem, in order; a blank item leaves its section unplanned


@dataclass(frozen=True)
class Snapshot:
    """A named copy of the poem's title, lines and form."""

    name: str
    timestamp: str  # ISO 8601, with the UTC offset
    title: str = ""
    lines: tuple[Line, ...] = ()
    form: str | None = None


@dataclass(frozen=True)
class Poem:
    title: str = ""
    byline: str = ""  # the author name, without "by"
    lines: tuple[Line, ...] = ()
    form: str | None = None  # the form name, or None to detect the form
    brief: Brief = Brief()
    british: bool = False
    snapshots: tuple[Snapshot, ...] = ()
    note: str = ""  # private: no export includes it
    status: str = ""  # free text, such as "draft"

    @cached_property
    def texts(self) -> tuple[str, ...]:
        return tuple([line.text for line in self.lines])

    @cached_property
    def verse_texts(self) -> tuple[str | None, ...]:
        """`texts` with None for each row that is not verse. This is the input of the analysis."""
        verse_kind = RowKind.VERSE
        return tuple([line.text if line.kind == verse_kind else None for line in self.lines])

    @cached_property
    def written_rows(self) -> tuple[int, ...]:
        """The row index of each non-blank verse line."""
        return tuple([row for row, text in enumerate(self.verse_texts) if text and not text.isspace()])

    def splice_lines(self, start: int, stop: int, lines: tuple[Line, ...]) -> Poem:
        """Return the poem with `lines` instead of the rows `start:stop`.

        The cached properties are updated from those of `self`, so that an edit does not visit every line.
        """
        inserted, shift = Poem(lines=lines), len(lines) - (stop - start)
        first, last = bisect_left(self.written_rows, start), bisect_left(self.written_rows, stop)
        inserted_rows, written_rows = tuple([row + start for row in inserted.written_rows]), self.written_rows
        if shift or inserted_rows != written_rows[first:last]:
            written_rows = (*written_rows[:first], *inserted_rows, *[row + shift for row in written_rows[last:]])
        poem = replace(self, lines=self.lines[:start] + lines + self.lines[stop:])
        vars(poem).update(
            texts=self.texts[:start] + inserted.texts + self.texts[stop:],
            verse_texts=self.verse_texts[:start] + inserted.verse_texts + self.verse_texts[stop:],
            written_rows=written_rows,
        )
        return poem

    def label_lines(self) -> dict[str, Line]:
        """Return each non-blank row, verse or not, keyed by a unique label such as "line 3" or "epigraph 1"."""
        counts = Counter[RowKind]()
        labelled_lines = {}
        for line in self.lines:
            if line.text.strip():
                counts[line.kind] += 1
                labelled_lines[f"{_ROW_NOUNS.get(line.kind, line.kind)} {counts[line.kind]}"] = line
        return labelled_lines

    @property
    def first_verse_row(self) -> int:
        """The index of the first verse row, written or not, or `len(lines)` if there is none."""
        return next((row for row, line in enumerate(self.lines) if line.is_verse), len(self.lines))

    @property
    def verse(self) -> tuple[Line, ...]:
        """The non-blank verse lines."""
        return tuple(self.lines[row] for row in self.written_rows)
