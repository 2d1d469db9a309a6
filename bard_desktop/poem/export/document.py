"""The format-independent content of an export, shared by text, PDF, DOCX and printing."""

from dataclasses import dataclass, replace
from itertools import count

from bard_desktop.common.errors import BardError
from bard_desktop.poem.analysis.analyzer import PoemAnalysis, analyze_poem
from bard_desktop.poem.export.anonymity import check_anonymity, check_author_names, collect_labeled_texts
from bard_desktop.poem.export.disclosure import format_disclosure
from bard_desktop.poem.export.options import ExportOptions, Layout
from bard_desktop.poem.export.poem_export import (
    CAESURA,
    FOOT_BOUNDARY,
    NO_RHYME,
    STRESSED,
    UNSTRESSED,
    ExportRow,
    PoemExport,
    StressMark,
    sanitize_text,
)
from bard_desktop.poem.export.worksheet import build_worksheet
from bard_desktop.poem.forms import get_form
from bard_desktop.poem.model import Poem, RowKind
from bard_desktop.poem.spans import normalize_spans
from bard_desktop.poem.stanzas import split_printed_blocks, split_steps
from bard_desktop.poem.typography import convert_poem, convert_text
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.pronunciation.user_dictionary import load_user_dictionary
from bard_desktop.prosody.scansion.classification import Verdict

CONTENTS_HEADING = "Contents"
MAX_UNSPLIT_STANZA_LENGTH = 8  # in lines; longer stanzas may be split across pages

_SCANSION_LEGEND = (
    f"{STRESSED} marks a stressed syllable, and {UNSTRESSED} an unstressed one. Lines that share a letter rhyme."
)


@dataclass(frozen=True)
class RowFormat:
    """The formatting of a row kind, excluding italics, which are stored in `Line.italic_spans`."""

    scale: float = 1  # relative to the font size of verse
    indent: float = 0  # in points
    bold: bool = False  # DOCX only: Qt emboldens a variable font by drawing it twice, which doubles the text of a PDF


ROW_KIND_FORMATS = {
    RowKind.VERSE: RowFormat(),
    RowKind.DEDICATION: RowFormat(0.87, indent=24),
    RowKind.EPIGRAPH: RowFormat(0.87, indent=24),
    RowKind.HEADING: RowFormat(1.2, bold=True),
    RowKind.SPEAKER: RowFormat(0.87, bold=True),
    RowKind.DATE: RowFormat(0.87),
    RowKind.OTHER: RowFormat(0.87),
}


@dataclass(frozen=True)
class ExportDocument:
    poem_exports: tuple[PoemExport, ...]
    options: ExportOptions

    def __post_init__(self) -> None:
        """Raise BardError if one poem of a blind export has a name from another poem's byline."""
        poems = [poem_export.source for poem_export in self.poem_exports] if self.options.blind else []
        for number, poem in enumerate(poems, 1):
            texts = collect_labeled_texts(poem)
            bylines = [other.byline for other in poems if other.byline != poem.byline]
            check_author_names({f"{label} of poem {number}": text for label, text in texts.items()}, bylines)
        if poems and self.is_collection:
            try:
                check_anonymity(Poem(title=self.title), self.options)
                check_author_names({"the title": self.title}, [poem.byline for poem in poems])
            except BardError as error:
                raise BardError(f"The title page: {error}") from error

    @property
    def is_collection(self) -> bool:
        return bool(self.options.collection_title.strip())

    @property
    def body_poem_exports(self) -> tuple[PoemExport, ...]:
        """`poem_exports` followed by their answer keys.

        In a collection, the contact block and the repeated byline are omitted, because the title page has them.
        """
        poem_exports = (
            *self.poem_exports,
            *(poem_export.answer_key for poem_export in self.poem_exports if poem_export.answer_key),
        )
        if not self.is_collection:
            return poem_exports
        # A manuscript shows the byline only in its running head.
        keeps_byline = self.options.layout is Layout.MANUSCRIPT
        return tuple(
            replace(
                poem_export,
                contact=(),
                byline=poem_export.byline if keeps_byline or poem_export.byline != self.author else "",
            )
            for poem_export in poem_exports
        )

    @property
    def title_page_contact(self) -> tuple[str, ...]:
        return next((poem_export.contact for poem_export in self.poem_exports if poem_export.contact), ())

    @property
    def title(self) -> str:
        if self.is_collection:
            return _format_heading_field(self.options.collection_title, self.options)
        return self.poem_exports[0].title if len(self.poem_exports) == 1 else "Poems"

    @property
    def author(self) -> str:
        bylines = ", ".join(
            dict.fromkeys(poem_export.byline for poem_export in self.poem_exports if poem_export.byline)
        )
        return bylines or _format_heading_field(self.options.name, self.options) * (
            self.is_collection and not self.options.blind
        )


def get_continuation_label(is_new_stanza: bool) -> str:
    return "begin new stanza" if is_new_stanza else "continue stanza"


def build_poem_export(poem: Poem, options: ExportOptions, pronouncer: Pronouncer | None = None) -> PoemExport:
    """Return the content of `poem` in `options.layout`. `pronouncer` is used only if the poem has stress marks.

    Raises BardError if `poem` is empty, or if it identifies its author and `options.blind` is set.
    """
    if not poem.verse:
        raise BardError("The poem has no lines to export.")
    is_worksheet = options.layout is Layout.WORKSHEET
    name = _format_heading_field(poem.byline.strip() or options.name * (options.layout is Layout.MANUSCRIPT), options)
    if options.blind:
        check_anonymity(poem, options)
        if is_worksheet:
            check_author_names({"the instructions field": options.worksheet.instructions}, [poem.byline, options.name])
    if options.smart_punctuation:
        poem = convert_poem(poem)
    poem_export = PoemExport(sanitize_text(poem.title.strip()), "" if options.blind else name, source=poem)
    if options.layout is Layout.DISCLOSURE:
        prose = tuple(map(sanitize_text, format_disclosure(poem).split("\n")))
        return replace(poem_export, caption="Statement of authorship", prose=prose)

    analysis = None
    if options.layout is Layout.SCANSION or (is_worksheet and options.worksheet.shows_answers):
        analysis = analyze_poem(
            poem.verse_texts,
            get_form(poem.form) if poem.form else None,
            pronouncer or Pronouncer(poem.british, load_user_dictionary()),
            corrections=[line.corrections for line in poem.lines],
        )
        poem_export = replace(poem_export, caption=_format_form_caption(analysis), prose=(_SCANSION_LEGEND,))
    elif options.layout is Layout.MANUSCRIPT and not options.blind:
        # The contact block keeps its punctuation, which can be part of an address.
        lines = [sanitize_text(line.strip()) for line in options.contact.splitlines()]
        lines = [name, *(line for line in lines if _format_heading_field(line, options) != name)]
        poem_export = replace(poem_export, contact=tuple(dict.fromkeys(filter(None, lines))))

    line_numbers = count(1)

    def build_row(index: int) -> ExportRow:
        line = poem.lines[index]
        text, number = sanitize_text(line.text.rstrip()), next(line_numbers) if line.is_verse else 0
        row = ExportRow(text, number, italic_spans=normalize_spans(line.italic_spans, len(text)), kind=line.kind)
        if row_analysis := analysis and analysis.rows[index]:
            scansion = row_analysis.scansion
            marks = tuple(
                StressMark(syllable.start, syllable.end, STRESSED if syllable.stressed else UNSTRESSED)
                for syllable in scansion.syllables
            )
            verdict = (scansion.verdict,) if scansion.verdict in (Verdict.OFF, Verdict.UNFINISHED) else ()
            note = "" if scansion.verdict == Verdict.REGULAR else ", ".join((*verdict, *scansion.notes))
            boundaries = tuple(
                StressMark(start, end, CAESURA if is_caesura else FOOT_BOUNDARY)
                for start, end, is_caesura in (scansion.find_boundaries() if is_worksheet else ())
            )
            return replace(row, marks=marks, boundaries=boundaries, rhyme=row_analysis.rhyme or NO_RHYME, note=note)
        return row

    def build_steps(index: int) -> list[ExportRow]:
        row = build_row(index)
        if options.layout in (Layout.SCANSION, Layout.WORKSHEET):
            return [row]
        return [
            replace(row, text=text, italic_spans=normalize_spans(step.italic_spans, len(text)))
            for step in split_steps(poem.lines[index].current_version)
            for text in [sanitize_text(step.text.rstrip())]
        ]

    blocks = split_printed_blocks(poem, options.form_gaps)
    stanzas = tuple(tuple(row for index in block for row in build_steps(index)) for block in blocks)
    poem_export = replace(poem_export, stanzas=stanzas)
    return build_worksheet(poem_export, options.worksheet) if is_worksheet else poem_export


def _format_heading_field(text: str, options: ExportOptions) -> str:
    """Return the name or title `text`, sanitized and with the punctuation style of `options`."""
    text = sanitize_text(text.strip())
    return convert_text(text) if options.smart_punctuation else text


def _format_form_caption(analysis: PoemAnalysis) -> str:
    label, meter = analysis.form.label, analysis.meter
    if label == analysis.form.name:  # A custom form, whose scheme is already shown by the rhyme labels.
        return meter.name.capitalize() if meter else "Free verse"
    return label if meter is None or meter.name in label.lower() else f"{label}, {meter.name}"
