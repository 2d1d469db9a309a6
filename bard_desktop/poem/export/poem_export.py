"""The format-independent content of one exported poem."""

import re
from dataclasses import dataclass, field

from bard_desktop.common.formatting import format_quantity
from bard_desktop.poem.model import Poem, RowKind, Spans

STRESSED, UNSTRESSED = "/", "˘"
FOOT_BOUNDARY, CAESURA = "|", "||"
BLANK, NO_RHYME = "____", "–"

_MAX_CONTENTS_LABEL_LENGTH = 200
# Characters that are unprintable and invalid in XML.
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class StressMark:
    start: int
    end: int
    symbol: str


@dataclass(frozen=True)
class ExportRow:
    text: str
    number: int  # the verse line number, or 0 if the row is not verse
    marks: tuple[StressMark, ...] = ()
    rhyme: str = ""
    note: str = ""  # the scansion remark, never the private `Line.note`
    italic_spans: Spans = ()
    kind: RowKind = RowKind.VERSE
    boundaries: tuple[StressMark, ...] = ()  # foot boundaries and the caesura; each spans the gap between two syllables

    @property
    def is_verse(self) -> bool:
        return self.kind == RowKind.VERSE

    @property
    def introduces_next_row(self) -> bool:
        """True if a page must not end after this row."""
        return self.kind in (RowKind.HEADING, RowKind.SPEAKER)


@dataclass(frozen=True)
class PoemExport:
    """The export content of one poem. Each poem starts on a new page."""

    title: str
    byline: str
    stanzas: tuple[tuple[ExportRow, ...], ...] = ()
    contact: tuple[str, ...] = ()  # the manuscript contact block, starting with the name
    caption: str = ""  # under the heading of a scansion sheet or disclosure
    prose: tuple[str, ...] = ()  # paragraphs after the verse; "" is a blank line
    source: Poem = field(default=Poem(), repr=False, compare=False)  # for validation; never exported
    instructions: tuple[str, ...] = ()  # paragraphs between the caption and the verse
    answer_key: PoemExport | None = None
    is_answer_key: bool = False

    @property
    def line_count_label(self) -> str:
        return format_quantity(max((row.number for stanza in self.stanzas for row in stanza), default=0), "line")

    @property
    def endnotes(self) -> tuple[str, ...]:
        """`prose` followed by the row notes, for formats without margin notes."""
        notes = [f"Line {row.number}: {row.note}." for stanza in self.stanzas for row in stanza if row.note]
        return (*self.prose, "", " ".join(notes)) if notes else self.prose

    @property
    def contents_label(self) -> str:
        """The title, or else the first line in quotation marks, truncated to `_MAX_CONTENTS_LABEL_LENGTH`."""
        text = self.title or sanitize_text(self.source.verse[0].text).strip().rstrip(",;:")
        text = " ".join(text.split())
        text = text[:_MAX_CONTENTS_LABEL_LENGTH] + "…" * (len(text) > _MAX_CONTENTS_LABEL_LENGTH)
        return (text if self.title else f"“{text}”") + " (answer key)" * self.is_answer_key

    @property
    def running_head(self) -> str:
        """The header text of manuscript pages after the first: the byline and up to six words of the title."""
        words = (self.title or next(row.text for stanza in self.stanzas for row in stanza if row.is_verse)).split()
        short_title = " ".join(words[:6]).rstrip(",;:") + "…" * (len(words) > 6)
        return f"{self.byline} / {short_title}" if self.byline else short_title


def sanitize_text(text: str) -> str:
    """Replace each line break and unprintable character in `text` with one character, so that offsets stay valid."""
    return _UNPRINTABLE.sub("\ufffd", re.sub("[\n\r\v\f\x85\u2028\u2029]", " ", text))
