"""Meter, rhyme and form analysis of a whole poem.

Results are cached per line, so an edit rescans only changed lines.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import cycle, islice
from operator import call

from bard_desktop.poem.analysis.form_detection import (
    SAMPLE_LINE_COUNT,
    drop_optional_rhymes,
    infer_custom_form,
    match_builtin_form,
    match_irregular_sonnet,
    select_scheme_variant,
)
from bard_desktop.poem.analysis.rhymes import EMPTY_ENDING, ObservedScheme, RhymeAnnotation, annotate_rhymes
from bard_desktop.poem.analysis.syllabics import classify_syllable_count, match_syllabic_form
from bard_desktop.poem.forms import Form, get_form, load_builtin_forms, override_meters
from bard_desktop.prosody.meter import PENTAMETER, Meter
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.rhyme.classification import RhymeKind
from bard_desktop.prosody.rhyme.rimes import LineEnding, extract_line_ending
from bard_desktop.prosody.rhyme.scheme import detect_rhyme_scheme
from bard_desktop.prosody.scansion.classification import Verdict
from bard_desktop.prosody.scansion.scanner import Correction, Scansion, infer_meters, is_loose_verse, scan_line
from bard_desktop.prosody.tokenizer import WordSpan, split_words


@dataclass(frozen=True, slots=True)
class RowAnalysis:
    scansion: Scansion
    rhyme: str | None
    """The label shared by lines that rhyme. It equals `expected_rhyme` where they follow the form."""
    rhyme_kind: RhymeKind | None
    expected_rhyme: str | None
    """The rhyme label that the form specifies."""
    missed_rhyme: bool
    end_word: WordSpan | None
    missed_refrain: bool = False
    """True if the form specifies a refrain, an end word or a rentrement here, and the line does not repeat it."""


@dataclass(frozen=True)
class PoemAnalysis:
    form: Form
    """The explicit or detected form, with the scheme variant that best matches the lines."""
    meter: Meter | None
    rows: tuple[RowAnalysis | None, ...]
    """One entry per row; None for a row that is blank or is not verse."""
    verse_rows: tuple[int, ...] = ()
    """The row index of each verse line, written or unwritten. All other rows are stanza breaks or are not verse."""


def analyze_poem(
    rows: Sequence[str | None],
    form: Form | None,
    pronouncer: Pronouncer,
    meter: Meter | None = None,
    corrections: Sequence[tuple[Correction, ...]] = (),
) -> PoemAnalysis:
    """Return the scansion and rhymes of `rows`.

    If `form` is None it is detected. `meter` overrides the meters of the form. `corrections` is indexed by row. None in
    `rows` denotes a non-verse row, which counts as neither a line nor a stanza break.
    """
    texts = [text for text in rows if text is not None]
    if len(texts) == len(rows):
        return _analyze_verse(texts, form, pronouncer, meter, corrections)
    row_indices = [row for row, text in enumerate(rows) if text is not None]
    verse_corrections = [corrections[row] for row in row_indices if row < len(corrections)]
    analysis = _analyze_verse(texts, form, pronouncer, meter, verse_corrections)
    row_analyses = dict(zip(row_indices, analysis.rows, strict=True))
    return replace(
        analysis,
        rows=tuple(map(row_analyses.get, range(len(rows)))),
        verse_rows=tuple(row_indices[index] for index in analysis.verse_rows),
    )


def _analyze_verse(
    rows: Sequence[str],
    form: Form | None,
    pronouncer: Pronouncer,
    meter: Meter | None,
    corrections: Sequence[tuple[Correction, ...]],
) -> PoemAnalysis:
    is_form_explicit = form is not None
    form = form or detect_form(rows, pronouncer, meter=meter)
    verse_rows = _find_verse_rows(rows, form, is_form_explicit)
    texts = [rows[row] for row in verse_rows]
    padded_corrections = [*corrections, *[()] * (len(rows) - len(corrections))]
    line_corrections = [padded_corrections[row] for row in verse_rows]

    is_meter_explicit = is_form_explicit or meter is not None
    meters: Sequence[Meter | None]
    if meter:
        meters = [meter]
    elif is_form_explicit or form.syllable_counts:
        meter, meters = form.meter, form.meters or [None]
    else:
        meter, meters = infer_meters(texts, pronouncer)
    is_loose = form.loose or is_loose_verse(texts, meters, pronouncer, is_meter_explicit)
    if form.rentrements:
        meters = [
            None if number in form.rentrements else item
            for number, item in enumerate(islice(cycle(meters), len(texts)), 1)
        ]
    line_caches = [_get_line_cache(line_meter, is_loose, pronouncer) for line_meter in meters]
    if form.syllable_counts and is_form_explicit and not meter:
        line_caches = [
            _get_line_cache(None, False, pronouncer, form.get_syllable_count(line)) for line in range(len(texts))
        ]
    lines: list[_CachedLine] = list(map(call, cycle(line_caches), texts, line_corrections))

    # An unfinished line is matched only against the form. Otherwise each word typed would change the detected rhymes
    # and scheme variant.
    finished_endings = [line.ending if line.is_finished or not is_form_explicit else EMPTY_ENDING for line in lines]
    observed = _detect_observed_rhymes(texts, finished_endings, verse_rows, pronouncer)
    if form.variants:
        form = select_scheme_variant(
            form,
            replace(observed, endings=finished_endings[:SAMPLE_LINE_COUNT], links=observed.links[:SAMPLE_LINE_COUNT]),
        )
    observed = replace(observed, endings=[line.ending for line in lines])
    annotations = annotate_rhymes(observed, form, [line.is_finished for line in lines], is_form_explicit)
    row_analyses: list[RowAnalysis | None] = [None] * len(rows)
    for row, line, annotation in zip(verse_rows, lines, annotations, strict=True):
        last_annotation, last_row = line.last_result
        row_analyses[row] = last_row if annotation == last_annotation else line.build_row_analysis(annotation)
    return PoemAnalysis(form, meter, tuple(row_analyses), tuple(verse_rows))


def detect_form(
    rows: Sequence[str | None], pronouncer: Pronouncer, is_fragment: bool = False, meter: Meter | None = None
) -> Form:
    """Return the built-in form that `rows` match, or else a custom form inferred from them.

    With `is_fragment`, `rows` may be the start of a longer poem. Entries of None, which are not verse, are skipped.
    """
    texts = [text for text in rows if text is not None]
    written_rows = _find_written_rows(texts)
    sample = texts[: written_rows[SAMPLE_LINE_COUNT - 1] + 1] if len(written_rows) > SAMPLE_LINE_COUNT else texts
    return _detect_sample_form(tuple(sample), pronouncer, is_fragment, meter)


@lru_cache(maxsize=64)
def _detect_sample_form(rows: tuple[str, ...], pronouncer: Pronouncer, is_fragment: bool, meter: Meter | None) -> Form:
    def build_observed_scheme(verse_rows: Sequence[int]) -> ObservedScheme:
        texts = [rows[row] for row in verse_rows]
        meters = [meter] * len(texts) if meter else infer_meters(texts, pronouncer)[1]
        meters = [line_meter if text.strip() else None for text, line_meter in zip(texts, meters, strict=True)]
        return replace(
            _detect_observed_rhymes(texts, list(map(extract_line_ending, texts)), verse_rows, pronouncer), meters=meters
        )

    written_rows = _find_written_rows(rows)
    if not written_rows:
        return load_builtin_forms()[0]
    observed = build_observed_scheme(written_rows)
    # A metrical poem is syllabic only if its counts are exact.
    if not meter and (form := match_syllabic_form(observed.texts, pronouncer, max_error=not any(observed.meters))):
        return form
    form = match_builtin_form(observed, is_fragment)
    # If the row count equals the length of a fixed form, blank rows other than stanza breaks may be unwritten lines.
    has_gaps = len(written_rows) < len(rows) and any(
        candidate_form.length == len(rows) for candidate_form in load_builtin_forms()
    )
    is_complete = form and _has_matching_stanza_breaks(written_rows, form) and rows[-1].strip()
    if has_gaps and not is_complete and (gapped_form := match_builtin_form(build_observed_scheme(range(len(rows))))):
        return gapped_form
    if not is_fragment and (sonnet := match_irregular_sonnet(observed, form)):
        return sonnet
    if (
        form
        and form.kind == "blank-verse"
        and form.meter != PENTAMETER
        and is_loose_verse(observed.texts, observed.meters, pronouncer)
    ):
        return override_meters(get_form("accentual"), form.meters)
    return drop_optional_rhymes(form or infer_custom_form(observed), observed)


def _find_written_rows(rows: Sequence[str]) -> list[int]:
    return [row for row, text in enumerate(rows) if text and not text.isspace()]


def _find_stanza_start_lines(verse_rows: Sequence[int]) -> list[int]:
    """Return the indices of the verse lines that follow a blank row."""
    if not verse_rows or verse_rows[-1] - verse_rows[0] < len(verse_rows):
        return []
    return [line for line in range(1, len(verse_rows)) if verse_rows[line] - verse_rows[line - 1] > 1]


def _has_matching_stanza_breaks(written_rows: Sequence[int], form: Form) -> bool:
    return all(form.is_stanza_start(line) for line in _find_stanza_start_lines(written_rows))


def _find_verse_rows(rows: Sequence[str], form: Form, is_form_explicit: bool) -> Sequence[int]:
    """Return the row index of each verse line. Blank rows count as lines only in an incomplete fixed-length form."""
    written_rows = _find_written_rows(rows)
    if form.length is None or (
        len(written_rows) >= form.length - form.envoi_length * (len(rows) != form.length)
        and (not is_form_explicit or _has_matching_stanza_breaks(written_rows, form))
    ):
        return written_rows
    return range(len(rows))


def _detect_observed_rhymes(
    texts: Sequence[str], endings: Sequence[LineEnding], verse_rows: Sequence[int], pronouncer: Pronouncer
) -> ObservedScheme:
    stanza_starts = _find_stanza_start_lines(verse_rows)
    return ObservedScheme(
        endings,
        detect_rhyme_scheme(endings, stanza_starts, pronouncer),
        pronouncer,
        stanza_starts=stanza_starts,
        texts=texts,
    )


class _CachedLine:
    """The part of a line's analysis that does not depend on other lines."""

    __slots__ = ("end_word", "ending", "is_finished", "last_result", "scansion")

    def __init__(
        self,
        meter: Meter | None,
        is_loose: bool,
        pronouncer: Pronouncer,
        syllable_count: int | None,
        text: str,
        corrections: tuple[Correction, ...],
    ) -> None:
        self.scansion = scan_line(text, meter, pronouncer, corrections, is_loose=is_loose) if text.strip() else None
        if self.scansion and syllable_count:
            self.scansion = classify_syllable_count(self.scansion, syllable_count, pronouncer, corrections)
        self.ending = extract_line_ending(text, corrections)
        self.end_word = split_words(text)[-1] if self.ending.word else None
        self.is_finished = bool(self.end_word and self.scansion and self.scansion.verdict != Verdict.UNFINISHED)
        # Most edits do not change this line's annotation, so the last result can be reused.
        self.last_result: tuple[RhymeAnnotation | None, RowAnalysis | None] = None, None

    def build_row_analysis(self, annotation: RhymeAnnotation) -> RowAnalysis | None:
        if self.scansion is None:
            return None
        rhyme, kind, expected, missed, missed_refrain = annotation
        row = RowAnalysis(self.scansion, rhyme, kind, expected, missed, self.end_word, missed_refrain)
        self.last_result = annotation, row
        return row


@lru_cache(maxsize=32)
def _get_line_cache(
    meter: Meter | None, is_loose: bool, pronouncer: Pronouncer, syllable_count: int | None = None
) -> Callable[[str, tuple[Correction, ...]], _CachedLine]:
    """Return a cached `_CachedLine` factory for `meter`. Hashing `meter` per line would cost more than the lookup."""
    return lru_cache(maxsize=1 << 16)(partial(_CachedLine, meter, is_loose, pronouncer, syllable_count))
