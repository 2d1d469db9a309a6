"""Diagnosis of an unmetrical line: the unmetrical syllables, an explanation and a suggested fix."""

import re
from typing import NamedTuple

from bard_desktop.prosody.meter import FOOT_PATTERNS, Meter
from bard_desktop.prosody.scansion.annotation import AlignedParse, spell_number, spell_quantity
from bard_desktop.prosody.scansion.classification import count_required_syllables
from bard_desktop.prosody.scansion.features import PROMINENCE_BY_KIND

# Severity of a syllable of each prominence on a beat ("1") or off a beat ("0").
_CLASH_SEVERITY = {("slack", "1"): 4, ("strong", "0"): 2, ("weak", "1"): 1, ("mid", "0"): 0.5}


class Diagnosis(NamedTuple):
    fault_indices: list[int]  # syllable indices
    explanation: str
    suggested_fix: str


def describe_length(beats: str) -> str:
    return f"{spell_quantity(beats.count('1'), 'beat')} in {spell_quantity(len(beats), 'syllable')}"


def describe_missing_syllables(beats: str, meter: Meter) -> str:
    missing_count = max(count_required_syllables(meter) - len(beats), 1)
    return (
        f"{spell_quantity(len(beats), 'syllable').capitalize()} so far: {meter.name} has room for "
        f"{spell_number(missing_count)} more."
    )


def _diagnose_slack_runs(aligned: AlignedParse, meter: Meter, extra_syllable_count: int) -> Diagnosis | None:
    """Diagnose any slack runs that are longer than `meter` allows, except the run after an initial trochee."""
    beats = aligned.parse.beats
    runs = [run.span() for run in re.finditer(f"0{{{len(FOOT_PATTERNS[meter.foot])},}}(?=1)", beats)]
    if meter.foot == "iambic" and beats.startswith("1001"):
        runs = runs[1:]
    if not runs:
        return None
    words = aligned.quote_words(*runs[0])
    fault_indices = [index for run in runs[:extra_syllable_count] for index in range(*run)]
    preposition = "starting at" if extra_syllable_count > 1 else "at"
    suggested_fix = f"Cut {spell_quantity(extra_syllable_count, 'light syllable')}, {preposition} {words}."
    return Diagnosis(fault_indices, f"It hurries through {words}.", suggested_fix)


def _diagnose_stress_clash(aligned: AlignedParse, meter: Meter) -> Diagnosis:
    """Diagnose the one or two syllables whose prominence conflicts most with `meter.pattern`."""
    beats, pattern = aligned.parse.beats, meter.pattern
    if meter.foot == "iambic" and beats.startswith("1001"):
        pattern = "10" + pattern[2:]
    prominences = [PROMINENCE_BY_KIND[kind] for kind in aligned.kinds]
    severities = [
        _CLASH_SEVERITY.get((prominence, expected_beat), 0)
        + (beat != expected_beat)
        + (prominence == "strong" and expected_beat == "0" and aligned.is_in_polysyllable(index))
        for index, (prominence, beat, expected_beat) in enumerate(zip(prominences, beats, pattern, strict=False))
    ]
    worst_index, *other_indices = sorted(range(len(severities)), key=lambda index: -severities[index])
    fault_indices, word = (
        [worst_index, *(index for index in other_indices[:1] if severities[index] >= 4)],
        aligned.quote_words(worst_index),
    )
    if not severities[worst_index]:
        last_index = len(beats) - 1
        return Diagnosis(
            [last_index],
            "The line trails on after its last beat.",
            f"End on a stronger word than {aligned.quote_words(last_index)}.",
        )
    if aligned.is_in_polysyllable(worst_index):
        explanation = f"The stress of {word} falls against the beat."
        return Diagnosis(
            fault_indices, explanation, f"Move {word} by one syllable, or use a word that is stressed another way."
        )
    if pattern[worst_index] == "1":
        explanation = f"A beat falls on {word}, which is too light to carry it."
        return Diagnosis(
            fault_indices, explanation, f"Put a stressed syllable where {word} stands, or move it by one syllable."
        )
    explanation = f"{word} is stressed, but stands between the beats."
    return Diagnosis(
        fault_indices, explanation, f"Add or cut a light syllable before {word}, to bring it onto the beat."
    )


def diagnose_line(aligned: AlignedParse, meter: Meter) -> Diagnosis:
    """Return the main reason that the natural parse `aligned` does not fit `meter`."""
    beats = aligned.parse.beats
    length = len(beats.rstrip("0")) or len(beats)
    extra_beat_count, extra_syllable_count = (
        beats.count("1") - meter.foot_count,
        length - count_required_syllables(meter),
    )
    if meter.foot == "iambic" and beats == "10" * meter.foot_count:
        explanation = f"The line falls (DUM-da) where {meter.name} rises (da-DUM)."
        return Diagnosis([0], explanation, f"Put a light syllable before {aligned.quote_words(0)}.")
    diagnosis = (
        _diagnose_slack_runs(aligned, meter, extra_syllable_count)
        if extra_syllable_count > 0 and extra_beat_count <= 0
        else None
    )
    if extra_syllable_count > 0 and not diagnosis:
        overflow_indices = list(range(count_required_syllables(meter), length))
        diagnosis = Diagnosis(
            overflow_indices, "The line runs long.", f"Cut {spell_quantity(extra_syllable_count, 'syllable')}."
        )
    diagnosis = diagnosis or _diagnose_stress_clash(aligned, meter)
    if not extra_beat_count and 0 in (extra_syllable_count, len(beats) - len(meter.pattern)):
        return diagnosis
    expected_length = f"{meter.name} has {spell_number(meter.foot_count)} in {spell_number(len(meter.pattern))}"
    return diagnosis._replace(
        explanation=f"{diagnosis.explanation} It reads as {describe_length(beats)}; {expected_length}."
    )
