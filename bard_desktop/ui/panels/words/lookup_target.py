"""Determines the word and stress pattern that the Words panel looks up for the caret position."""

from bisect import bisect_left
from dataclasses import dataclass

from bard_desktop.poem.analysis.analyzer import PoemAnalysis
from bard_desktop.poem.analysis.windowed import LONG_POEM_ROW_COUNT
from bard_desktop.poem.rhyme_partners import find_rhyme_partners
from bard_desktop.prosody.scansion.classification import Verdict, has_closing_punctuation
from bard_desktop.prosody.scansion.scanner import scan_line
from bard_desktop.prosody.tokenizer import WordSpan, split_words
from bard_desktop.prosody.words.stress_filter import StressFilter, build_stress_filter
from bard_desktop.ui.document.poem_document import PoemDocument


@dataclass(frozen=True)
class LookupTarget:
    """The span `start:end` of a row that a selected word replaces. It is empty for an insertion."""

    row_index: int
    start: int
    end: int
    word: str
    """The word in the span or, for an insertion at the end of the line, the rhyme partner's end word."""
    stress_filter: StressFilter | None
    partner_line_number: int | None = None
    """The 1-based number of the verse line that ends in `word`, if that is a rhyme partner."""

    def format_replacement(self, word: str, text: str) -> str:
        """Return `word` with the capitalization and spacing that this span of `text` requires."""
        replaced_text, before, after = text[self.start : self.end], text[: self.start], text[self.end :]
        if len(replaced_text) > 1 and replaced_text.isupper():
            word = word.upper()
        elif (replaced_text[:1].isupper() and replaced_text != "I") or (
            not replaced_text.islower() and not before.strip()
        ):
            word = word[0].upper() + word[1:]
        if replaced_text:
            return word
        return " " * before.endswith((*",.;:!?",)) + word + " " * after[:1].isalnum()


def find_lookup_target(document: PoemDocument) -> LookupTarget:
    row_index, start, end = document.get_caret_span()
    text = document.get_poem().lines[row_index].text
    words = split_words(text)
    analysis = document.analysis.get_analysis_for_row(row_index)
    word = _find_word_at(words, start, end)
    start, end = (word.start, word.end) if word else (end, end)
    # In an open form, an empty row is not a verse line. This is its index once it has text.
    line_index = bisect_left(analysis.verse_rows, row_index)
    row_analysis = analysis.rows[row_index]
    scansion = (
        row_analysis.scansion
        if row_analysis
        else scan_line(text, analysis.form.get_meter(line_index), document.pronouncer)
    )
    is_at_end = not words or words[-1].end <= start
    is_complete = has_closing_punctuation(text) and scansion.verdict != Verdict.UNFINISHED
    if not word and is_at_end and words and (is_complete or not build_stress_filter(scansion, start, end)):
        # At the end of a complete line, target its last word.
        word = words[-1]
        start, end = word.start, word.end
    if word:
        return LookupTarget(row_index, start, end, word.text, build_stress_filter(scansion, start, end))
    partner_word, partner_line_number = (
        _find_rhyme_partner(analysis, row_index, line_index) if is_at_end else ("", None)
    )
    return LookupTarget(
        row_index,
        start,
        end,
        partner_word,
        build_stress_filter(scansion, start, end, ends_line=bool(partner_word)),
        partner_line_number,
    )


def _find_word_at(words: list[WordSpan], start: int, end: int) -> WordSpan | None:
    """Return the last word that overlaps `start:end` or, if the range is empty, the word adjacent to it."""
    if start < end:
        return next((word for word in reversed(words) if word.start < end and start < word.end), None)
    return next((word for word in words if word.start <= start <= word.end), None)


def _find_rhyme_partner(analysis: PoemAnalysis, row_index: int, line_index: int) -> tuple[str, int | None]:
    """Return the end word and 1-based number of the nearest finished rhyme partner, or ("", None)."""
    # An empty row of an open form is not a verse line yet, so it is inserted at `line_index`.
    first_index = max(line_index - LONG_POEM_ROW_COUNT, 0)
    nearby_rows = sorted({*analysis.verse_rows[first_index : line_index + LONG_POEM_ROW_COUNT], row_index})
    rows, get_label = dict(enumerate(nearby_rows, first_index)), analysis.form.get_rhyme_label
    for partner_index in find_rhyme_partners(line_index, rows, get_label(line_index), get_label):
        row_analysis = analysis.rows[rows[partner_index]]
        if row_analysis and row_analysis.end_word and row_analysis.scansion.verdict != Verdict.UNFINISHED:
            return row_analysis.end_word.text, bisect_left(analysis.verse_rows, rows[partner_index]) + 1
    return "", None
