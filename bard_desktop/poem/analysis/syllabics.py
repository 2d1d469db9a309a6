"""Detection and verdicts for syllabic forms, which count syllables and ignore stress."""

from collections.abc import Sequence
from dataclasses import replace

from bard_desktop.poem.forms import Form, load_builtin_forms
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.scansion.classification import Verdict
from bard_desktop.prosody.scansion.scanner import Correction, Scansion
from bard_desktop.prosody.scansion.segmentation import split_segments


def compute_syllable_excess(
    text: str, expected_count: int, pronouncer: Pronouncer, corrections: tuple[Correction, ...] = ()
) -> int:
    """Return the syllable count of `text` minus `expected_count`, minimizing its magnitude over pronunciations."""
    min_count = max_count = 0
    for segment in split_segments(text, pronouncer, corrections):
        stresses = (
            [segment.context.corrected_stress]
            if segment.context.corrected_stress
            else [
                pronunciation.stress
                for pronunciation in pronouncer.get_pronunciations(segment.context.word)
                if pronunciation.change != "clipped"
            ]
        )
        min_count += min(map(len, stresses))
        max_count += max(map(len, stresses))
    return min(max(expected_count, min_count), max_count) - expected_count


def match_syllabic_form(texts: Sequence[str], pronouncer: Pronouncer, max_error: int) -> Form | None:
    """Return the syllabic form from which `texts` differ by at most `max_error` syllables in total, or None."""
    for form in load_builtin_forms():
        if len(form.syllable_counts) == len(texts):
            pairs = zip(texts, form.syllable_counts, strict=True)
            if sum(abs(compute_syllable_excess(text, count, pronouncer)) for text, count in pairs) <= max_error:
                return form
    return None


def classify_syllable_count(
    scansion: Scansion, expected_count: int, pronouncer: Pronouncer, corrections: tuple[Correction, ...]
) -> Scansion:
    """Return `scansion` with a verdict for `expected_count`. A short line with no final ".!?" is unfinished."""
    excess = compute_syllable_excess(scansion.text, expected_count, pronouncer, corrections)
    if not excess:
        return replace(scansion, explanation=f"{expected_count} syllables, as the form asks.")
    is_unfinished = excess < 0 and not scansion.text.rstrip().endswith((".", "!", "?"))
    return replace(
        scansion,
        verdict=Verdict.UNFINISHED if is_unfinished else Verdict.OFF,
        explanation=f"The form asks for {expected_count} syllables, and the line has {expected_count + excess}.",
        suggested_fix=f"{'Cut' if excess > 0 else 'Add'} {abs(excess)} syllable{'s' * (abs(excess) > 1)}.",
    )
