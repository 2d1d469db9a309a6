"""Computes the analysis of one immutable poem on first use."""

from functools import cached_property

from bard_desktop.poem.analysis.analyzer import PoemAnalysis, analyze_poem
from bard_desktop.poem.analysis.windowed import LONG_POEM_ROW_COUNT, WindowedAnalyzer
from bard_desktop.poem.forms import Form
from bard_desktop.poem.model import Poem
from bard_desktop.poem.refrains import find_linked_rows, find_refrain_groups
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer

_DEFERRED_TAIL_LENGTH = 60  # in characters


class AnalysisCache:
    """Caches the analysis of `poem` in `form`. A `PoemDocument` creates a new cache after every change.

    Only the last words of `deferred_row` are analyzed, so its rhyme is valid but its scansion and offsets are not.
    """

    def __init__(self, poem: Poem, form: Form, pronouncer: Pronouncer, deferred_row: int | None = None) -> None:
        self._poem, self._form, self._pronouncer = poem, form, pronouncer
        self.deferred_row = deferred_row
        self._is_windowed = len(poem.lines) > LONG_POEM_ROW_COUNT and form.length is None

    @cached_property
    def whole_poem(self) -> PoemAnalysis:
        corrections = [line.corrections for line in self._poem.lines]
        return analyze_poem(self._analyzed_texts, self._form, self._pronouncer, corrections=corrections)

    def get_analysis_for_row(self, row: int) -> PoemAnalysis:
        """Return an analysis that covers `row`. In a long poem of an open form, it covers only nearby rows."""
        return self._windowed_analyzer.get_window_analysis(row) if self._is_windowed else self.whole_poem

    @property
    def resolved_form(self) -> Form:
        """The scheme variant that best matches the lines. A windowed analysis selects none."""
        return self.whole_poem.form if self._form.variants and not self._is_windowed else self._form

    @cached_property
    def refrain_groups(self) -> list[list[int]]:
        return find_refrain_groups(self._poem.lines, self._form)

    @cached_property
    def linked_repeat_rows(self) -> frozenset[int]:
        """The rows that are linked to the first occurrence of their refrain."""
        return frozenset(
            row for group in self.refrain_groups for row in find_linked_rows(self._poem.lines, group, group[0])
        )

    @cached_property
    def _windowed_analyzer(self) -> WindowedAnalyzer:
        return WindowedAnalyzer(self._poem, self._analyzed_texts, self._form, self._pronouncer)

    @cached_property
    def _analyzed_texts(self) -> tuple[str | None, ...]:
        texts, row = self._poem.verse_texts, self.deferred_row
        if row is None or not (text := (texts[row] or "").rstrip()):
            return texts
        return (*texts[:row], text[-_DEFERRED_TAIL_LENGTH:], *texts[row + 1 :])
