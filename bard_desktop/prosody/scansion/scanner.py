"""Line scansion: syllables, beats, spoken stress and the verdict against a meter."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from bard_desktop.prosody.meter import Meter
from bard_desktop.prosody.pronunciation.phones import Pronunciation
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.pronunciation.syllabification import compute_syllable_spans
from bard_desktop.prosody.scansion.annotation import (
    REGULAR_VARIATIONS,
    AlignedParse,
    Foot,
    describe_variations,
    divide_into_feet,
    find_caesura,
    format_conjunction_list,
)
from bard_desktop.prosody.scansion.classification import (
    Verdict,
    find_metrical_parse,
    find_natural_parse,
    is_truncated,
    is_unfinished,
)
from bard_desktop.prosody.scansion.diagnostics import describe_length, describe_missing_syllables, diagnose_line
from bard_desktop.prosody.scansion.features import classify_syllables, get_natural_beats, is_promoted
from bard_desktop.prosody.scansion.loose_meter import find_loose_parse, is_loose_verse
from bard_desktop.prosody.scansion.meter_inference import infer_meters
from bard_desktop.prosody.scansion.parser import Parse, ScansionModel, SegmentOption, load_scansion_model
from bard_desktop.prosody.scansion.segmentation import Correction, WordSegment, split_segments
from bard_desktop.prosody.scansion.stress import predict_spoken_stress
from bard_desktop.prosody.tokenizer import normalize_word, split_words

__all__ = [
    "Correction",
    "Foot",
    "Scansion",
    "Syllable",
    "compute_word_costs",
    "infer_meters",
    "is_loose_verse",
    "scan_line",
]

OFF_COST = 20.0  # minimum cost of a line that is off or unfinished
_UNSPOKEN_ELISIONS = ("clipped", "run on")  # prefixes of Pronunciation.change
_MAX_WORD_COST = 6.0
_POLYSYLLABLE_COST_SCALE = 0.4  # secondary syllables matter little once the primary stress is on a beat
_CLIPPED_FORM_COST = 1.5  # a contraction such as "heav'n" is metrical but archaic


@dataclass(frozen=True, slots=True)
class Syllable:
    """One syllable, at characters `start` to `end` of the line."""

    start: int
    end: int
    word_index: int  # index into split_words(text)
    stressed: bool
    beat: bool
    fault: bool = False
    promoted: bool = False  # unstressed in speech, but on a metrical beat


@dataclass(frozen=True, slots=True)
class Scansion:
    """The analysis of one line. `beats` (metrical) and `stress` (spoken) have one digit per syllable."""

    text: str
    meter: Meter | None
    syllables: tuple[Syllable, ...] = ()
    beats: str = ""
    stress: str = ""
    verdict: Verdict = Verdict.UNFINISHED
    notes: tuple[str, ...] = ()  # names of the metrical variations
    cost: float = OFF_COST  # near 0 for the most regular lines
    guessed_word_indices: tuple[int, ...] = ()  # words whose pronunciation is guessed
    feet: tuple[Foot, ...] = ()
    caesura: int | None = None  # number of syllables before the caesura
    explanation: str = ""
    suggested_fix: str = ""
    pronunciations: tuple[Pronunciation, ...] = ()  # one per segment, so one per part of a hyphenated word

    def find_boundaries(self) -> list[tuple[int, int, bool]]:
        """Return (start, end, is_caesura) for the gap in `text` at each inner foot boundary and at the caesura."""
        return [
            (self.syllables[index - 1].end, self.syllables[index].start, index == self.caesura)
            for index in sorted({foot.start for foot in self.feet} | {self.caesura or 0})
            if 0 < index < len(self.syllables)
        ]


def _restore_syllables(segments: tuple[WordSegment, ...], parse: Parse, pronouncer: Pronouncer) -> Parse:
    """Return `parse` with a slack syllable for each elision that the meter allows but that is not pronounced.

    For example, "heaven" and "the expense" are parsed as "heav'n" and "th' expense", but all their syllables are
    annotated.
    """
    options = list(parse.options)
    for index, option in enumerate(options):
        if option.pronunciation.change.startswith(_UNSPOKEN_ELISIONS):
            word = segments[index].context.word
            for full in pronouncer.get_pronunciations(word):
                if not full.change and len(full.stress) == len(option.beats) + 1:
                    options[index] = SegmentOption(
                        option.beats + "0", option.cost, full, classify_syllables(word, full.stress)
                    )
                    break
    return parse._replace(options=tuple(options))


def _build_scansion(
    text: str, segments: tuple[WordSegment, ...], parse: Parse, meter: Meter | None, model: ScansionModel
) -> tuple[AlignedParse, Scansion]:
    beats, stress = parse.beats, predict_spoken_stress(segments, parse, model)
    syllables: list[Syllable] = []
    segment_indices: list[int] = []
    for segment_index, (segment, option) in enumerate(zip(segments, parse.options, strict=True)):
        spans = compute_syllable_spans(text[segment.start : segment.end], option.pronunciation.phones)
        for (start, end), kind, beat in zip(spans, option.kinds, option.beats, strict=True):
            flags = stress[len(segment_indices)] == "1", beat == "1", False, is_promoted(kind, beat)
            syllables.append(Syllable(segment.start + start, segment.start + end, segment.word_index, *flags))
            segment_indices.append(segment_index)
    aligned = AlignedParse(
        text, segments, parse, stress, segment_indices, [(syllable.start, syllable.end) for syllable in syllables]
    )
    pronunciations = tuple(option.pronunciation for option in parse.options)
    guessed_word_indices = {
        segment.word_index: None
        for segment, pronunciation in zip(segments, pronunciations, strict=True)
        if pronunciation.guessed
    }
    return aligned, Scansion(
        text,
        meter,
        tuple(syllables),
        beats,
        stress,
        guessed_word_indices=tuple(guessed_word_indices),
        caesura=find_caesura(aligned),
        pronunciations=pronunciations,
    )


def _annotate_metrical_line(aligned: AlignedParse, scansion: Scansion, meter: Meter) -> Scansion:
    feet = divide_into_feet(scansion.beats, scansion.stress, meter.foot)
    variations = describe_variations(aligned, feet, meter)
    names = tuple(dict.fromkeys(name for name, _ in variations))
    is_regular = all(name in REGULAR_VARIATIONS for name in names)
    summary = f"Regular {meter.name}." if is_regular else f"{meter.name.capitalize()}, varied."
    return replace(
        scansion,
        verdict=Verdict.REGULAR if is_regular else Verdict.VARIED,
        notes=names,
        cost=max(aligned.parse.cost, 0.0),
        feet=feet,
        explanation=" ".join([summary, *(sentence for _, sentence in variations)]),
    )


def _annotate_unmetrical_line(
    aligned: AlignedParse, scansion: Scansion, meter: Meter, pronouncer: Pronouncer
) -> Scansion:
    if is_unfinished(aligned.text, aligned.segments, aligned.parse, meter, pronouncer):
        return replace(scansion, explanation=describe_missing_syllables(scansion.beats, meter))
    fault_indices, explanation, suggested_fix = diagnose_line(aligned, meter)
    syllables = tuple(
        replace(syllable, fault=True) if index in fault_indices else syllable
        for index, syllable in enumerate(scansion.syllables)
    )
    return replace(
        scansion, syllables=syllables, verdict=Verdict.OFF, explanation=explanation, suggested_fix=suggested_fix
    )


def _append_unknown_word_notice(scansion: Scansion) -> Scansion:
    if not scansion.guessed_word_indices:
        return scansion
    words = split_words(scansion.text)
    quoted_words = format_conjunction_list([f"“{words[index].text}”" for index in scansion.guessed_word_indices])
    return replace(scansion, explanation=f"{scansion.explanation} The sound of {quoted_words} is a guess.")


@lru_cache(maxsize=1 << 12)
def scan_line(
    text: str,
    meter: Meter | None,
    pronouncer: Pronouncer,
    corrections: tuple[Correction, ...] = (),
    model: ScansionModel | None = None,
    is_loose: bool = False,
) -> Scansion:
    """Scan `text` against `meter`, or as free verse if `meter` is None.

    A line that does not fit is annotated with its natural parse. `corrections` override the stress of individual words,
    and `model` defaults to the bundled weights. With `is_loose` (see `is_loose_verse`), only the beat count must match.
    """
    model = model or load_scansion_model()
    segments = split_segments(text, pronouncer, corrections)
    if not segments:
        return Scansion(text, meter, verdict=Verdict.UNFINISHED if meter else Verdict.FREE)
    parse = find_metrical_parse(segments, meter, pronouncer, model) if meter else None
    if meter and is_loose and not parse:
        parse = find_loose_parse(segments, meter, pronouncer, model)
    if meter and parse and not is_truncated(text, segments, parse, meter, is_loose):
        aligned, scansion = _build_scansion(
            text, segments, _restore_syllables(segments, parse, pronouncer), meter, model
        )
        return _append_unknown_word_notice(_annotate_metrical_line(aligned, scansion, meter))
    parse = find_natural_parse(segments, pronouncer, model, meter)
    aligned, scansion = _build_scansion(text, segments, parse, meter, model)
    if meter:
        return _append_unknown_word_notice(_annotate_unmetrical_line(aligned, scansion, meter, pronouncer))
    explanation = f"Free verse: {describe_length(scansion.beats)}."
    return _append_unknown_word_notice(replace(scansion, verdict=Verdict.FREE, cost=0.0, explanation=explanation))


def compute_word_costs(word: str, pronouncer: Pronouncer) -> Mapping[str, float]:
    """Return the cost of each beat pattern that `word` can fill, minus the minimum of those costs.

    The costs are for generation: they penalize non-default pronunciations, and exclude poetic licences and patterns
    that move a polysyllable's primary stress off the beat.
    """
    model, word = load_scansion_model(), normalize_word(word)
    ordinary_pronunciations = pronouncer.get_pronunciations(word)
    costs = {}
    for beats, cost, pronunciation, kinds in model.get_word_options(word, False, "", False, pronouncer):
        keeps_stress = "11" not in beats and ("1", "0") not in zip(pronunciation.stress, beats, strict=True)
        if pronunciation in ordinary_pronunciations and (
            len(beats) == 1 or keeps_stress or beats == get_natural_beats(kinds)
        ):
            # The neighboring words are unknown, so assume that they alternate regularly.
            before, after = ("slack" if beat == "1" else "strong" for beat in (beats[0], beats[-1]))
            scale = 1 if len(beats) == 1 else _POLYSYLLABLE_COST_SCALE
            strain = (cost + model.get_edge_cost(kinds, beats, before, after)) * scale
            costs[beats] = strain + pronunciation.cost + _CLIPPED_FORM_COST * (pronunciation.change == "clipped")
    min_cost = min(costs.values())
    return {beats: cost - min_cost for beats, cost in costs.items() if cost - min_cost < _MAX_WORD_COST}
