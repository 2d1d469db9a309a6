"""Analysis of a long poem in overlapping windows, so that keystroke and load times do not depend on its length."""

from bisect import bisect_left
from dataclasses import replace
from math import ceil, lcm

from bard_desktop.poem.analysis.analyzer import PoemAnalysis, RowAnalysis, analyze_poem
from bard_desktop.poem.forms import Form
from bard_desktop.poem.model import Poem
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.rhyme.scheme import format_rhyme_label

LONG_POEM_ROW_COUNT = 300
_CONTEXT_LINE_COUNT = 12  # verse lines on each side of a window's core, which is twice this length


class WindowedAnalyzer:
    """Analyzes and caches the windows of one immutable state of a poem in a repeating form."""

    def __init__(self, poem: Poem, texts: tuple[str | None, ...], form: Form, pronouncer: Pronouncer) -> None:
        """`texts` is analyzed instead of `poem.verse_texts`. The two must have the same blank rows."""
        self.texts, self.lines, self.form, self.pronouncer = texts, poem.lines, form, pronouncer
        self.verse_rows = poem.written_rows
        # A multiple of the scheme and meter periods, so that each window starts at the start of the form.
        period = lcm(form.period, len(form.meters) or 1)
        self._context_line_count = ceil(_CONTEXT_LINE_COUNT / period) * period
        self._window_cache: dict[int, PoemAnalysis] = {}

    def get_window_analysis(self, row: int) -> PoemAnalysis:
        """Return an analysis with one entry per row of the poem, in which rows outside the window of `row` are None."""
        window_index = bisect_left(self.verse_rows, row) // (2 * self._context_line_count)
        if window_index not in self._window_cache:
            self._window_cache[window_index] = self._analyze_window(
                max(2 * window_index - 1, 0) * self._context_line_count,
                (2 * window_index + 3) * self._context_line_count,
            )
        return self._window_cache[window_index]

    def _analyze_window(self, start: int, stop: int) -> PoemAnalysis:
        form, rows = self.form, self.verse_rows[start:stop]
        row_analyses: list[RowAnalysis | None] = [None] * len(self.texts)
        if rows:
            span = slice(rows[0], rows[-1] + 1)
            corrections = [line.corrections for line in self.lines[span]]
            window_rows = analyze_poem(self.texts[span], form, self.pronouncer, corrections=corrections).rows
            # Labels in a window start at "a". A rhyme outside the scheme is labelled by the index of its first line.
            label_map = {form.get_rhyme_label(line): form.get_rhyme_label(start + line) for line in range(len(rows))}
            label_map[None] = None
            for line, row in enumerate(rows, start):
                if row_analysis := window_rows[row - rows[0]]:
                    rhyme = label_map.setdefault(
                        row_analysis.rhyme, format_rhyme_label(line % 26) + "′" * bool(form.get_rhyme_label(line))
                    )
                    row_analyses[row] = replace(
                        row_analysis, rhyme=rhyme, expected_rhyme=label_map[row_analysis.expected_rhyme]
                    )
        return PoemAnalysis(form, form.meter, tuple(row_analyses), self.verse_rows)
