"""Loose meter, in which the beat count of a line is fixed and the number of slack syllables between beats varies."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import cycle, islice

from bard_desktop.prosody.meter import FOOT_PATTERNS, PENTAMETER, Meter
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.scansion.parser import Parse, ScansionModel, load_scansion_model
from bard_desktop.prosody.scansion.segmentation import WordSegment, split_segments

_SAMPLE_LINE_COUNT = 32
_MIN_LOOSE_LINE_COUNT = 2
_MIN_LOOSE_LINE_FRACTION, _MIN_LOOSE_PENTAMETER_FRACTION = 0.12, 0.3
_MAX_SUBSTITUTED_FOOT_FRACTION = 0.55  # above this, the poem is in the other foot size
# Maximum cost disadvantage against the best parse of any beat count: as evidence of loose meter, and within it.
_EVIDENCE_MARGIN, _LOOSE_MARGIN = 2.0, 6.0
_MAX_LOOSE_STRAIN = 10.0


@lru_cache(maxsize=1 << 12)
def _count_substitutions(text: str, meter: Meter, pronouncer: Pronouncer, model: ScansionModel) -> int:
    """Return the number of feet after the first with an extra or missing syllable, or 0 if the beat count differs."""
    segments = split_segments(text, pronouncer)
    parses = model.parse_line(segments, meter.foot, pronouncer)
    parse = parses.get(meter.foot_count)
    if parse is None:
        return 0
    beats, pattern = parse.beats.rstrip("0"), meter.pattern.rstrip("0")
    if len(FOOT_PATTERNS[meter.foot]) == 3:
        beats, pattern = beats.lstrip("0"), pattern.lstrip("0")  # strict triple meter also varies its opening
    elif len(beats) < len(pattern) and "11" not in beats:
        return 0  # a headless line
    substitution_count = abs(len(beats) - len(pattern))
    if substitution_count and parse.cost < min(other.cost for other in parses.values()) + _EVIDENCE_MARGIN:
        return substitution_count
    return 0


def is_loose_verse(
    texts: Sequence[str],
    meters: Sequence[Meter | None],
    pronouncer: Pronouncer,
    is_meter_explicit: bool = False,
    model: ScansionModel | None = None,
) -> bool:
    """Return whether enough of `texts` have extra or missing slack syllables to classify the poem as loose verse.

    `meters` repeats if it is shorter than `texts`. With `is_meter_explicit`, the result is always False for iambic
    pentameter, so that extra syllables are reported as errors.
    """
    is_pentameter = PENTAMETER in meters[:2]
    if is_pentameter and is_meter_explicit:
        return False
    model = model or load_scansion_model()
    lines = [
        (text, meter) for text, meter in islice(zip(texts, cycle(meters)), _SAMPLE_LINE_COUNT) if meter and text.strip()
    ]
    counts = [count for text, meter in lines if (count := _count_substitutions(text, meter, pronouncer, model))]
    min_fraction = _MIN_LOOSE_PENTAMETER_FRACTION if is_pentameter else _MIN_LOOSE_LINE_FRACTION
    has_enough_lines = len(counts) >= max(_MIN_LOOSE_LINE_COUNT, min_fraction * len(lines))
    foot_count = sum(meter.foot_count for _, meter in lines)
    return has_enough_lines and (not is_meter_explicit or sum(counts) < _MAX_SUBSTITUTED_FOOT_FRACTION * foot_count)


def find_loose_parse(
    segments: tuple[WordSegment, ...], meter: Meter, pronouncer: Pronouncer, model: ScansionModel
) -> Parse | None:
    """Return the best parse under any foot that has the beat count of `meter`, or None if its cost is too high."""
    parses_by_foot = [model.parse_line(segments, foot, pronouncer) for foot in FOOT_PATTERNS]
    cost_limit = min(parse.cost for parses in parses_by_foot for parse in parses.values()) + _LOOSE_MARGIN
    candidates = [
        parse
        for parses in parses_by_foot
        if (parse := parses.get(meter.foot_count))
        and parse.cost < cost_limit
        and parse.strain < _MAX_LOOSE_STRAIN
        and "0000" not in parse.beats
        and not parse.beats.endswith("000")
    ]
    return min(candidates, key=lambda parse: parse.cost, default=None)
