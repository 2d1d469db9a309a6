"""Annotation of a parsed line: feet, caesura and metrical variations, with user-facing descriptions."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from bard_desktop.prosody.meter import FOOT_PATTERNS, Meter
from bard_desktop.prosody.pronunciation.phones import Pronunciation
from bard_desktop.prosody.pronunciation.variants import ELISIONS
from bard_desktop.prosody.scansion.features import is_promoted
from bard_desktop.prosody.scansion.parser import TRIPLE_FEET, Parse
from bard_desktop.prosody.scansion.segmentation import WordSegment

_FOOT_NAMES = {
    "01": "iamb", "10": "trochee", "11": "spondee", "00": "pyrrhic", "001": "anapest", "100": "dactyl",
    "010": "amphibrach", "101": "cretic", "011": "bacchius", "110": "antibacchius", "111": "molossus",
    "000": "tribrach", "1": "lone beat", "0": "slack",
}  # fmt: skip
_NUMBER_WORDS = (
    "no",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
)
# Variations that do not change the verdict from regular to varied.
REGULAR_VARIATIONS = ("elision", "promotion", "expansion", "catalexis")
_MAX_REGULAR_ELISION_RARITY = 2.0


@dataclass(frozen=True, slots=True)
class Foot:
    """Syllables `start` to `end` (exclusive) of a line. `name` is determined by their spoken stress."""

    start: int
    end: int
    name: str

    def to_dict(self) -> dict[str, object]:
        """Return the JSON object that `bard scan --feet` prints."""
        return {"start": self.start, "end": self.end, "name": self.name}


@dataclass(frozen=True, slots=True)
class AlignedParse:
    """A parse with per-syllable spoken `stress`, segment indices and character `spans`."""

    text: str
    segments: tuple[WordSegment, ...]
    parse: Parse
    stress: str
    segment_indices: Sequence[int]  # for each syllable, an index into `segments`
    spans: Sequence[tuple[int, int]]

    @property
    def kinds(self) -> list[str]:
        return [kind for option in self.parse.options for kind in option.kinds]

    def is_in_polysyllable(self, syllable_index: int) -> bool:
        """Return whether the syllable at `syllable_index` belongs to a segment with several syllables."""
        return len(self.parse.options[self.segment_indices[syllable_index]].beats) > 1

    def quote_foot(self, foot: Foot) -> str:
        """Return the text of `foot` in quotation marks, with a hyphen on each side where it splits a word."""
        start, end = self.spans[foot.start][0], self.spans[foot.end - 1][1]
        starts_mid_word = start > self.segments[self.segment_indices[foot.start]].start
        ends_mid_word = end < self.segments[self.segment_indices[foot.end - 1]].end
        return f"“{'-' * starts_mid_word}{self.text[start:end]}{'-' * ends_mid_word}”"

    def quote_words(self, start: int, end: int | None = None) -> str:
        """Return, in quotation marks, the words that contain syllables `start` to `end` (by default, only `start`)."""
        first_index, last_index = self.segment_indices[start], self.segment_indices[start if end is None else end - 1]
        return f"“{self.text[self.segments[first_index].start : self.segments[last_index].end]}”"


def spell_number(number: int) -> str:
    return _NUMBER_WORDS[number] if number < len(_NUMBER_WORDS) else str(number)


def spell_quantity(number: int, noun: str) -> str:
    return f"{spell_number(number)} {noun}{'s' * (number != 1)}"


def _find_rising_boundaries(beats: str, is_duple: bool) -> list[int]:
    boundaries = [0]
    while "1" in (remaining_beats := beats[boundaries[-1] : boundaries[-1] + 12]):
        if is_duple and remaining_beats.startswith("0011"):
            boundaries += [boundaries[-1] + 2, boundaries[-1] + 4]
        elif is_duple and (remaining_beats.startswith("100") or (remaining_beats == "10" and len(boundaries) > 1)):
            boundaries.append(boundaries[-1] + 2)
        else:
            boundaries.append(boundaries[-1] + remaining_beats.index("1") + 1)
    return boundaries


def divide_into_feet(beats: str, stress: str, foot: str) -> tuple[Foot, ...]:
    """Split `beats` into feet of type `foot`, named by `stress`. Slack syllables at either end may be omitted."""
    if FOOT_PATTERNS[foot].endswith("1"):
        boundaries = _find_rising_boundaries(beats, foot not in TRIPLE_FEET)
    else:
        boundaries = [index for index, beat in enumerate(beats) if beat == "1"] + [len(beats)]
    return tuple(
        Foot(start, end, _FOOT_NAMES.get(stress[start:end], "long foot")) for start, end in pairwise(boundaries)
    )


def find_caesura(aligned: AlignedParse) -> int | None:
    """Return the number of syllables before the strongest pause (the most central on a tie), if there is one."""
    pauses = []
    for syllable_index, (previous_index, segment_index) in enumerate(pairwise(aligned.segment_indices), 1):
        if previous_index != segment_index and aligned.segments[segment_index].context.follows_pause:
            is_comma = (
                aligned.text[aligned.segments[segment_index - 1].end : aligned.segments[segment_index].start].strip(
                    " '\"‘’“”"
                )
                == ","
            )
            pauses.append((is_comma, abs(2 * syllable_index - len(aligned.segment_indices)), syllable_index))
    return min(pauses)[2] if pauses else None


def _describe_foot_variation(
    aligned: AlignedParse, beats: str, foot: Foot, is_last: bool, meter: Meter
) -> tuple[str, str] | None:
    foot_beats, regular_beats = beats[foot.start : foot.end], FOOT_PATTERNS[meter.foot]
    foot_stress = aligned.stress[foot.start : foot.end]
    has_offbeat_stress = ("0", "1") in zip(foot_beats, foot_stress, strict=True)
    if foot_beats == regular_beats and foot.name != "pyrrhic" and not has_offbeat_stress:
        return None
    words = aligned.quote_foot(foot)
    if len(foot_beats) == len(regular_beats) and foot.name == "spondee":
        return "spondee", f"{words} is a spondee: both syllables have weight."
    if len(foot_beats) == len(regular_beats) and foot.name == "pyrrhic":
        return "pyrrhic", f"{words} is a pyrrhic: both syllables pass lightly."
    if "10" in (foot_beats, foot_stress) and len(foot_beats) == 2 and meter.is_rising:
        verb_phrase = "opens the line with" if foot.start == 0 else "turns the foot round into"
        return "inversion", f"{words} {verb_phrase} a trochee, stress first."
    is_catalectic = is_last and not meter.is_rising and len(foot_beats) < len(regular_beats)
    if foot_beats == regular_beats or (is_catalectic and has_offbeat_stress):
        return "offbeat stress", f"{words} has a stress between the beats."
    if len(foot_beats) > len(regular_beats):
        name = {"001": "anapest", "100": "dactyl"}.get(foot_beats, "extra syllable")
        return name, f"{words} slips in an extra light syllable."
    if len(foot_beats) == len(regular_beats):
        return "inversion", f"{words} moves the beat within the foot."
    if foot.start == 0 and meter.is_rising:
        return (
            "headless line",
            f"The line is headless: it drops a light syllable before {aligned.quote_words(foot.end - 1)}.",
        )
    if is_catalectic:
        return "catalexis", "The last foot is cut short, as is usual in a falling meter."
    return "short foot", f"{words} is a light syllable short, which slows the line."


def format_conjunction_list(items: Sequence[str]) -> str:
    items = list(dict.fromkeys(items))
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _describe_promotions(aligned: AlignedParse) -> list[tuple[str, str]]:
    promoted_phrases = [
        f"{'a light syllable of ' * aligned.is_in_polysyllable(index)}{aligned.quote_words(index)}"
        for index, (kind, beat) in enumerate(zip(aligned.kinds, aligned.parse.beats, strict=True))
        # A light beat after a stressed offbeat is described as an inversion.
        if is_promoted(kind, beat) and aligned.stress[index - 1 : index + 1] != "10"
    ]
    return (
        [("promotion", f"The meter promotes {format_conjunction_list(promoted_phrases)} to carry a beat.")]
        if promoted_phrases
        else []
    )


def _is_forced_elision(pronunciation: Pronunciation) -> bool:
    """Return whether `pronunciation` has the change "swallowed" or a rarity above `_MAX_REGULAR_ELISION_RARITY`."""
    return pronunciation.change == "swallowed" or pronunciation.rarity > _MAX_REGULAR_ELISION_RARITY


def _describe_word_variations(aligned: AlignedParse) -> list[tuple[str, str]]:
    variations = []
    for index, (segment, option) in enumerate(zip(aligned.segments, aligned.parse.options, strict=True)):
        if not (change := option.pronunciation.change) and option.beats:
            continue
        word, length = f"“{aligned.text[segment.start : segment.end]}”", spell_quantity(len(option.beats), "syllable")
        if change in ELISIONS and _is_forced_elision(option.pronunciation):
            variations.append(("forced elision", f"{word} has to be compressed to {length}."))
        elif change in ELISIONS:
            variations.append(("elision", f"{word} is said in {length}."))
        elif change == "sounded":
            variations.append(("sounded -ed", f"{word} has to sound its -ed, as in older verse, to fill the line."))
        elif change in ("drawn", "stretched"):
            variations.append(("expansion", f"{word} is drawn out to {length}."))
        elif change in ("shifted", "converted"):
            variations.append(("shifted stress", f"{word} shifts its stress."))
        elif index + 1 < len(aligned.segments):
            next_segment = aligned.segments[index + 1]
            variations.append(("elision", f"{word} runs into “{aligned.text[next_segment.start : next_segment.end]}”."))
    return variations + _describe_promotions(aligned)


def describe_variations(aligned: AlignedParse, feet: tuple[Foot, ...], meter: Meter) -> list[tuple[str, str]]:
    """Return (name, user-facing sentence) for each departure of `aligned` from `meter`."""
    beats = aligned.parse.beats
    variations = []
    if feet[0].start:
        variations.append(("anacrusis", f"{aligned.quote_words(0, feet[0].start)} leads in before the first beat."))
    variations += filter(
        None, (_describe_foot_variation(aligned, beats, foot, foot is feet[-1], meter) for foot in feet)
    )
    if feet[-1].end < len(beats):
        variations.append(
            (
                "feminine ending",
                f"{aligned.quote_words(len(beats) - 1)} falls away after the last beat: a feminine ending.",
            )
        )
    return variations + _describe_word_variations(aligned)
