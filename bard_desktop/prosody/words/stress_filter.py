"""Stress filters for word search, built from a span of a scanned line or from a pattern that the user typed."""

import re
from dataclasses import dataclass

from bard_desktop.common.errors import BardError
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.scansion.classification import Verdict
from bard_desktop.prosody.scansion.scanner import Scansion, compute_word_costs

# Cost limits that exclude strained pronunciations, which the scanner accepts but which make poor suggestions.
_MAX_PATTERN_COST = 1.8
_MAX_ELISION_COST = 1.0


@dataclass(frozen=True)
class StressFilter:
    """A set of `patterns`, one digit per syllable, of which a word must match at least one.

    They are compared with the word's dictionary stress if `uses_lexical_stress`, and otherwise with its metrical beats.
    """

    patterns: frozenset[str]
    uses_lexical_stress: bool = False

    @classmethod
    def from_pattern(cls, stress: str) -> StressFilter:
        """Return a lexical-stress filter for the digit string `stress`. Raises BardError if it is malformed."""
        if not re.fullmatch("[012]+", stress.strip()):
            raise BardError(f'"{stress}" is not a stress pattern: give one digit per syllable, as in 01 for "belief"')
        return cls(frozenset({stress.strip()}), uses_lexical_stress=True)

    def get_word_patterns(self, word: str, pronouncer: Pronouncer) -> set[str]:
        """Return every stress or beat pattern of `word` whose cost is acceptable."""
        if not self.uses_lexical_stress:
            costs = compute_word_costs(word, pronouncer)
            # Any monosyllable may be unstressed.
            return {beats for beats, cost in costs.items() if cost <= _MAX_PATTERN_COST or beats == "0"}
        stresses = [
            pronunciation.stress
            for pronunciation in pronouncer.get_pronunciations(word)
            if not pronunciation.change or pronunciation.cost <= _MAX_ELISION_COST
        ]
        # Secondary stress matches any digit.
        return {stress.replace("2", digit) for stress in stresses for digit in "012"}

    def match_word(self, word: str, pronouncer: Pronouncer) -> frozenset[str]:
        """Return the subset of `patterns` that `word` matches."""
        return self.patterns & self.get_word_patterns(word, pronouncer)


def has_feminine_ending(pattern: str) -> bool:
    """Return whether `pattern` has exactly one unstressed syllable after its last stress."""
    return pattern.endswith(("10", "20"))


def build_stress_filter(scansion: Scansion, start: int, end: int, ends_line: bool = False) -> StressFilter | None:
    """Return the filter for words that can replace the possibly empty span `scansion.text[start:end]`.

    With `ends_line`, the word is aligned to the end of the line, regardless of missing syllables before it. Returns
    None if the line has no meter or no remaining syllables.
    """
    if scansion.meter is None:
        return None
    count_before = sum(syllable.end <= start for syllable in scansion.syllables)
    count_after = sum(syllable.start >= end for syllable in scansion.syllables)
    span_beats = scansion.beats[count_before : len(scansion.beats) - count_after]
    pattern = scansion.meter.pattern
    open_beats = pattern[count_before : max(len(pattern) - count_after, 0)]
    # An empty span is sized by syllable count, because the scanner may accept a line that is one syllable short.
    if not open_beats or (span_beats and scansion.verdict.is_metrical):
        patterns = {span_beats}
    elif span_beats and scansion.verdict == Verdict.OFF:
        patterns = {open_beats}
    elif ends_line:
        patterns = {open_beats[index:] for index in range(len(open_beats))}
    else:
        patterns = {open_beats[: index + 1] for index in range(len(open_beats))}
    if not count_after:
        # The line may end on its last beat or on one extra unstressed syllable.
        final_patterns = {
            candidate.rstrip("0")
            for candidate in patterns
            if "1" in candidate and (ends_line or candidate in (span_beats, open_beats))
        }
        patterns |= final_patterns | {f"{candidate}0" for candidate in final_patterns}
    return StressFilter(frozenset(patterns - {""})) if any(patterns) else None
