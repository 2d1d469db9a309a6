"""Classification of a line against a meter, from the strain of its best parse and the cost of competing parses."""

import re
from enum import StrEnum

from bard_desktop.prosody.meter import FOOT_PATTERNS, Meter
from bard_desktop.prosody.pronunciation import corpus_statistics
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.scansion.features import is_function_word
from bard_desktop.prosody.scansion.parser import TRIPLE_FEET, Parse, ScansionModel
from bard_desktop.prosody.scansion.segmentation import WordSegment
from bard_desktop.prosody.scansion.verdict_model import STRICT_BEATS, is_classified_unmetrical

# Strain below which a parse skips the classifier: if it is strictly regular or too short to classify, and if it varies
# only at its opening or after a pause.
_MAX_CLEAR_FIT_STRAIN, _MAX_CLEAR_VARIATION_STRAIN = 4.0, 2.0
# Maximum cost advantage of a parse with another beat count: when the syllable count is off by one, when it is off by
# more, and in a triple meter.
_ONE_SYLLABLE_MARGIN, _MULTI_SYLLABLE_MARGIN, _TRIPLE_METER_MARGIN = 3.5, 1.0, 5.0
_METER_PRIOR_BONUS = 3.0  # cost reduction for matching the expected foot, and again for matching its beat count
_DANGLING_WORDS = frozenset(
    {"the", "a", "an", "my", "thy", "your", "our", "their", "its", "of", "and", "or", "nor", "than"}
)


class Verdict(StrEnum):
    """The classification of a scanned line. The values appear in JSON output."""

    REGULAR = "regular"
    VARIED = "varied"  # metrical, with at least one variation outside REGULAR_VARIATIONS
    OFF = "off"  # unmetrical
    UNFINISHED = "unfinished"  # does not fit, but could once more is typed
    FREE = "free"  # scanned without a meter

    @property
    def is_metrical(self) -> bool:
        """Whether the line fits its meter, with or without variations."""
        return self in (Verdict.REGULAR, Verdict.VARIED)


def find_natural_parse(
    segments: tuple[WordSegment, ...], pronouncer: Pronouncer, model: ScansionModel, meter: Meter | None = None
) -> Parse:
    """Return the lowest-cost parse of `segments` under any foot and beat count, with a bonus for matching `meter`."""
    parses = (parse for foot in FOOT_PATTERNS for parse in model.parse_line(segments, foot, pronouncer).values())
    if meter is None:
        return min(parses, key=lambda parse: parse.cost)
    return min(parses, key=lambda parse: parse.cost - _compute_meter_bonus(parse, meter))


def _compute_meter_bonus(parse: Parse, meter: Meter) -> float:
    kinds = [kind for option in parse.options for kind in option.kinds]
    if (
        parse.foot != meter.foot
        or parse.beats.endswith("000")
        or {("slack", "1"), ("article", "1")} & set(zip(kinds, parse.beats, strict=True))
    ):
        return 0.0
    return _METER_PRIOR_BONUS * (1 + (parse.beats.count("1") == meter.foot_count))


def count_required_syllables(meter: Meter) -> int:
    """Return the number of syllables in `meter.pattern` up to and including its last beat."""
    return len(meter.pattern.rstrip("0"))


def _normalize_common_inversions(segments: tuple[WordSegment, ...], parse: Parse) -> str:
    """Return the beats of the iambic `parse`, with an iamb for each trochee that starts the line or follows a pause."""
    beats, index = parse.beats, 0
    for segment, option in zip(segments, parse.options, strict=True):
        if index % 2 == 0 and (index == 0 or segment.context.follows_pause) and beats.startswith("1001", index):
            beats = f"{beats[:index]}01{beats[index + 2 :]}"
        index += len(option.beats)
    return beats


def is_low_strain_match(segments: tuple[WordSegment, ...], parse: Parse, meter: Meter) -> bool:
    """Return whether `parse` matches `meter` or a common variation, with strain below the classifier bypass limit."""
    beats, pattern = parse.beats.rstrip("0"), meter.pattern.rstrip("0")
    if beats == pattern or meter.foot_count < 3:
        return parse.strain < _MAX_CLEAR_FIT_STRAIN
    if meter.foot in TRIPLE_FEET:
        is_usual_variation = STRICT_BEATS[True].fullmatch(beats) is not None
    else:
        is_usual_variation = (
            meter.foot == "iambic" and _normalize_common_inversions(segments, parse).rstrip("0") == pattern
        )
    return is_usual_variation and parse.strain < _MAX_CLEAR_VARIATION_STRAIN


def _has_reversed_rising_word(parse: Parse) -> bool:
    """Return whether `parse` starts an iambic word such as "forget" at an odd syllable index, against the meter.

    In pentameter, foot inversion is common for a trochaic word such as "open", but rare for an iambic word.
    """
    syllable_index = 0
    for beats, _, pronunciation, kinds in parse.options:
        if beats == "01" and kinds == ("slack", "main") and syllable_index % 2 and not pronunciation.guessed:
            return True
        syllable_index += len(beats)
    return False


def _has_invalid_feminine_ending(parse: Parse, cost_gap: float) -> bool:
    """Return whether the syllables after the last beat of `parse` are too many or prominent for a feminine ending."""
    tail_length = len(parse.beats) - len(parse.beats.rstrip("0"))
    if tail_length == 0 or tail_length > 2 or parse.foot == "dactylic":
        return tail_length > 2
    return cost_gap > _MULTI_SYLLABLE_MARGIN and (
        tail_length == 2 or parse.options[-1].kinds[-1:] in (("content",), ("main",))
    )


def is_excluded_from_meter(parse: Parse, meter: Meter, parses_by_beat_count: dict[int, Parse]) -> bool:
    """Return whether a length or stress constraint excludes `parse` from `meter`, regardless of classifier score."""
    if meter.foot == "iambic" and meter.foot_count > 1 and parse.beats == "10" * meter.foot_count:
        return True  # a line that is both headless and feminine is trochaic
    extra_syllable_count = len(parse.beats.rstrip("0")) - count_required_syllables(meter)
    cost_gap = parse.cost - min([rival.cost for rival in parses_by_beat_count.values()])
    if _has_invalid_feminine_ending(parse, cost_gap):
        return True
    if not extra_syllable_count:
        return meter.foot == "iambic" and meter.foot_count > 4 and _has_reversed_rising_word(parse)
    if extra_syllable_count > max(2, (meter.foot_count + 1) // 2):
        return True
    if meter.foot in TRIPLE_FEET:
        return cost_gap > _TRIPLE_METER_MARGIN
    return extra_syllable_count < -1 or cost_gap > (
        _ONE_SYLLABLE_MARGIN if abs(extra_syllable_count) == 1 else _MULTI_SYLLABLE_MARGIN
    )


def find_metrical_parse(
    segments: tuple[WordSegment, ...], meter: Meter, pronouncer: Pronouncer, model: ScansionModel
) -> Parse | None:
    """Return the best parse of `segments` in `meter`, or None if the line is unmetrical."""
    parses_by_beat_count = model.parse_line(segments, meter.foot, pronouncer)
    parse = parses_by_beat_count.get(meter.foot_count)
    if parse is None or is_excluded_from_meter(parse, meter, parses_by_beat_count):
        return None
    if is_low_strain_match(segments, parse, meter) or not is_classified_unmetrical(
        segments, parse, meter, pronouncer, model
    ):
        return parse
    return None


def has_closing_punctuation(text: str) -> bool:
    """Return whether `text` ends in punctuation that can close a line."""
    return re.search(r"[,;:.!?—–…)]\W*$", text[-40:]) is not None


def is_truncated(text: str, segments: tuple[WordSegment, ...], parse: Parse, meter: Meter, is_loose: bool) -> bool:
    """Return whether `parse`, though acceptable with a missing syllable, is more likely an incomplete line."""
    if (
        has_closing_punctuation(text)
        or meter.foot in TRIPLE_FEET
        or len(parse.beats) >= count_required_syllables(meter)
    ):
        return False
    is_headless = ("10" * meter.foot_count).startswith(parse.beats)
    return not (is_headless or is_loose) or segments[-1].context.word in _DANGLING_WORDS


def _has_partial_last_word(text: str, last_segment: WordSegment, pronouncer: Pronouncer) -> bool:
    """Return whether `text` ends in an unattested word, which may be the prefix of a word that is being typed."""
    word, default = last_segment.context.word, pronouncer.get_pronunciations(last_segment.context.word)[0]
    is_rare_fragment = (len(default.stress) == 1 or len(word) < 4) and not (
        is_function_word(word) or corpus_statistics.is_attested(word)
    )
    return last_segment.end == len(text) and (default.guessed or is_rare_fragment)


def is_unfinished(
    text: str, segments: tuple[WordSegment, ...], natural_parse: Parse, meter: Meter, pronouncer: Pronouncer
) -> bool:
    """Return whether `text`, which does not fit `meter`, could be the prefix of a line that does."""
    beats, required_count = natural_parse.beats, count_required_syllables(meter)
    if has_closing_punctuation(text):
        # A line in a triple meter may reach its beat count with fewer syllables.
        return len(beats) < required_count and (beats.count("1") < meter.foot_count or meter.foot not in TRIPLE_FEET)
    if segments[-1].context.word in _DANGLING_WORDS or _has_partial_last_word(text, segments[-1], pronouncer):
        segments = segments[:-1]
    elif len(beats) >= required_count and beats.count("1") >= meter.foot_count:
        return False
    min_syllable_count = sum(
        min(len(pronunciation.stress) for pronunciation in pronouncer.get_pronunciations(segment.context.word))
        for segment in segments
    )
    return min(min_syllable_count, len(beats)) < required_count
