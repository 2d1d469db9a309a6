"""A poem as a sequence of verse lines in a form, including the lines that are not yet written."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain, filterfalse, pairwise

from bard_desktop.generation.plan_layout import PlanSection, build_plan_sections
from bard_desktop.generation.punctuation import has_sentence_end
from bard_desktop.poem.analysis.analyzer import analyze_poem, detect_form
from bard_desktop.poem.forms import Form, get_form
from bard_desktop.poem.model import Line, LineVersion, Poem
from bard_desktop.poem.rhyme_partners import find_rhyme_partners
from bard_desktop.prompts import format_note, format_plan_note, format_stanza_cue, normalize_typography
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.tokenizer import extract_normalized_words, normalize_word, split_words
from bard_desktop.prosody.words.vocabulary import load_vocabulary

CONTEXT_LINE_COUNT = 24
"""Lines on each side of a line that can affect its prompt, constraints and score."""
MAX_CONTEXT_LINE_LENGTH = 300
"""In characters. A longer line is truncated in prompts, and is never continued."""
_ADJACENT_USER_WORD_COUNT = 3


@lru_cache(maxsize=256)
def has_optional_capital(text: str) -> bool | None:
    """Return whether `text` starts in upper case, or None if its first word, such as "I", is always capitalized."""
    first_word = next((word.text.lstrip("'’") for word in split_words(text)), "")
    if first_word[:1].islower():
        return False
    entry = load_vocabulary().get(normalize_word(first_word))
    return True if entry and entry.word.islower() else None


@dataclass(frozen=True)
class PoemView:
    """A `line_index` counts verse lines from 0. A `row` indexes `Poem.lines`, which includes stanza breaks."""

    form: Form
    lines: tuple[Line, ...]
    """The verse lines. An unwritten line has empty text."""
    rows: tuple[int, ...]
    """The row of each of `lines`."""
    non_verse_rows: frozenset[int] = frozenset()
    """Rows such as epigraphs, which are neither lines nor stanza breaks."""
    plan_sections: tuple[PlanSection, ...] = ()
    """Empty if every item of the poem's plan is blank."""

    @classmethod
    def from_poem(cls, poem: Poem, row: int, pronouncer: Pronouncer) -> PoemView:
        """Return the view of `poem` in its selected or detected form. `row` is a verse line even if it is empty.

        If `row` is not verse, the next verse row replaces it, or else the previous one.
        """
        non_verse_rows = frozenset(index for index, text in enumerate(poem.verse_texts) if text is None)
        if row in non_verse_rows:
            candidates = chain(range(row, len(poem.lines)), reversed(range(row)))
            row = next(filterfalse(non_verse_rows.__contains__, candidates), len(poem.lines))
        selected_form = get_form(poem.form) if poem.form else None
        form = selected_form or detect_form(poem.verse_texts, pronouncer)
        verse_rows: Sequence[int] = poem.written_rows
        # A form without a fixed length needs no full analysis, which keeps long poems fast.
        if form.length:
            analysis = analyze_poem(poem.verse_texts, selected_form, pronouncer)
            form, verse_rows = analysis.form, analysis.verse_rows
        rows = sorted({*verse_rows, row})
        if form.length and row >= len(poem.lines):
            rows = sorted({*rows, *range(len(poem.lines), row)})
        lines = tuple(poem.lines[index] if index < len(poem.lines) else Line() for index in rows)
        plan_sections = build_plan_sections(poem, form, poem.brief.plan) if any(map(str.strip, poem.brief.plan)) else ()
        return cls(form, lines, tuple(rows), non_verse_rows, plan_sections).pad_lines(form.length or 0)

    @property
    def planned_line_count(self) -> int:
        """The number of lines that the plan covers, or 0 if there is no plan."""
        return self.plan_sections[-1].line_indices.stop if self.plan_sections else 0

    def get_line_index(self, row: int) -> int:
        """Return the index of the line in `row`, which is resolved as in `from_poem` if it is not verse."""
        return min(bisect_left(self.rows, row), len(self.rows) - 1)

    def pad_lines(self, line_count: int) -> PoemView:
        """Return a view with at least `line_count` lines. Without a fixed length, each stanza break takes a row."""
        rows = list(self.rows)
        for line_index in range(len(rows), line_count):
            last_row = max((rows[-1], *self.non_verse_rows))
            rows.append(last_row + 1 + (self.form.length is None and self.form.is_stanza_start(line_index)))
        return replace(self, lines=self.lines + (Line(),) * (len(rows) - len(self.rows)), rows=tuple(rows))

    def replace_texts(self, texts: Mapping[int, str]) -> PoemView:
        """Return a view with `texts`, which are keyed by line index, marked as model-written."""
        return replace(
            self,
            lines=tuple(
                line.replace_version(LineVersion(texts[index], ((0, len(texts[index])),))) if index in texts else line
                for index, line in enumerate(self.lines)
            ),
        )

    @cached_property
    def texts(self) -> tuple[str, ...]:
        """The text of each line. Whitespace-only text becomes the empty string."""
        return tuple(line.text if line.text.strip() else "" for line in self.lines)

    def get_context_lines(self, line_index: int) -> list[int]:
        """Return the indices of the other non-empty lines within `CONTEXT_LINE_COUNT` of `line_index`."""
        window = range(max(0, line_index - CONTEXT_LINE_COUNT), min(len(self.lines), line_index + CONTEXT_LINE_COUNT))
        return [index for index in window if index != line_index and self.texts[index]]

    def get_context_texts(self, line_index: int) -> list[str]:
        return [self.texts[index] for index in self.get_context_lines(line_index)]

    def get_rhyme_partners(self, line_index: int) -> list[int]:
        """Return the lines, written or not, that must rhyme with `line_index`, nearest first.

        Other occurrences of the same refrain are excluded.
        """
        form, window_end = self.form, line_index + CONTEXT_LINE_COUNT
        window = range(max(0, line_index - CONTEXT_LINE_COUNT), min(form.length or window_end, window_end))
        refrain_source = form.get_refrain_source(line_index)
        source_index = line_index if refrain_source is None else refrain_source
        partners = find_rhyme_partners(line_index, window, form.get_rhyme_index(line_index), form.get_rhyme_index)
        return [index for index in partners if source_index not in (index, form.get_refrain_source(index))]

    def get_required_end_word(self, line_index: int) -> str:
        """Return the normalized end word that the form requires at `line_index`, or "" if it is undetermined."""
        source_index = self.form.get_end_word_source(line_index)
        if source_index is None or not self.is_written(source_index):
            return ""
        return extract_normalized_words(self.texts[source_index])[-1]

    def is_written(self, line_index: int) -> bool:
        return line_index < len(self.lines) and bool(split_words(self.texts[line_index]))

    def is_stanza_start(self, line_index: int) -> bool:
        if self.form.length is None and 0 < line_index < len(self.rows):
            return not self.non_verse_rows.issuperset(range(self.rows[line_index - 1] + 1, self.rows[line_index]))
        return self.form.is_stanza_start(line_index)

    def is_last_line(self, line_index: int) -> bool:
        return line_index == len(self.lines) - 1

    def format_line_prefix(self, line_index: int, with_cues: bool) -> str:
        """Return the prompt text before a line: a stanza break, with its cue if `with_cues`, or the empty string."""
        if with_cues and self.form.length:
            return format_stanza_cue(self.form, line_index)
        return "\n" * self.is_stanza_start(line_index)

    def format_line(self, line_index: int) -> str:
        """Return the text of a line, truncated and normalized for a prompt."""
        return normalize_typography(self.texts[line_index][:MAX_CONTEXT_LINE_LENGTH])

    def format_context(self, first_index: int, line_index: int, with_cues: bool) -> str:
        """Return the prompt text from line `first_index` up to the first word of `line_index`, without empty lines.

        If `with_cues`, the note of each plan section precedes the first of its lines that the text includes.
        """
        indices = [*(index for index in range(first_index, line_index) if self.texts[index]), line_index]
        parts = []
        for previous_index, index in pairwise([-1, *indices]):
            parts.append(self.format_line_prefix(index, with_cues))
            parts += (
                format_plan_note(item)
                for item, line_indices in self.plan_sections
                if with_cues and index in line_indices and previous_index not in line_indices
            )
            if index != line_index:
                parts.append(self.format_line(index) + "\n")
        return "".join(parts)

    def format_notes(self, line_index: int) -> str:
        """Return the prompt notes for the following line and the end word of the nearest non-empty rhyme partner."""
        next_text = self.texts[line_index + 1][:MAX_CONTEXT_LINE_LENGTH] if self.is_written(line_index + 1) else ""
        partners = filter(self.is_written, self.get_rhyme_partners(line_index))
        rhyme_word = next((extract_normalized_words(self.texts[index])[-1] for index in partners), "")
        return format_note("next", next_text) + format_note("rhyme", rhyme_word[:MAX_CONTEXT_LINE_LENGTH])

    def is_capitalized(self, line_index: int) -> bool:
        """Return whether to capitalize line `line_index`, judged by context lines with equal `_is_sentence_start`."""
        is_sentence_start = self._is_sentence_start(line_index)
        cases = self._get_initial_cases(line_index, is_sentence_start)
        if not cases and not is_sentence_start:
            cases = self._get_initial_cases(line_index, is_sentence_start=True)
        return 2 * sum(cases) > len(cases) or not cases

    def has_sentence_case(self, line_index: int) -> bool:
        """Return whether the lines around `line_index` have an initial capital only where a sentence starts."""
        return all(self._get_initial_cases(line_index, True)) and not all(self._get_initial_cases(line_index, False))

    def _is_sentence_start(self, line_index: int) -> bool:
        return line_index == 0 or has_sentence_end(self.texts[line_index - 1])

    def _get_initial_cases(self, line_index: int, is_sentence_start: bool) -> list[bool]:
        """Return `has_optional_capital` of each informative context line that matches `is_sentence_start`."""
        return [
            is_capital
            for index in self.get_context_lines(line_index)
            if self._is_sentence_start(index) == is_sentence_start
            and (is_capital := has_optional_capital(self.texts[index])) is not None
            and not (is_capital and index and not self.texts[index - 1])
        ]

    def get_indent(self, line_index: int) -> str:
        text = self.lines[line_index].text
        return text[: len(text) - len(text.lstrip())]

    def match_apostrophes(self, text: str, line_index: int) -> str:
        """Return `text` with curly apostrophes if the line and its context lines contain only that kind."""
        existing_text = "".join([self.texts[line_index], *self.get_context_texts(line_index)])
        return text.replace("'", "’") if "’" in existing_text and "'" not in existing_text else text

    def get_adjacent_texts(self, line_index: int) -> tuple[str, str]:
        """Return the preceding and following text with which the line could form a training n-gram.

        Only the nearest words of a user-written line are included. Otherwise a replacement line in a training poem
        could not start or end with the same word as the original line.
        """

        def get_adjacent_text(index: int, user_words: slice) -> str:
            if not 0 <= index < len(self.lines):
                return ""
            text = self.texts[index]
            return text if self.lines[index].model_spans else " ".join(text.split()[user_words])

        return (
            get_adjacent_text(line_index - 1, slice(-_ADJACENT_USER_WORD_COUNT, None)),
            get_adjacent_text(line_index + 1, slice(_ADJACENT_USER_WORD_COUNT)),
        )
