"""The verdict classifier: one logistic model for each meter group and each alternative explanation of a line.

The alternatives are "prose", "size" (feet of the other size, duple or triple) and "length" (a trochaic line with the
same syllable count). They are separate models because their feature values are opposite: prose has a high parse cost
under every foot, and another meter has a low cost under one. tools/scansion/fit_verdict.py fits them.
"""

import re
from functools import lru_cache
from itertools import pairwise

from bard_desktop.prosody.meter import FOOT_PATTERNS, PENTAMETER, Meter
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.scansion.features import LINE_EDGE, PROMINENCE_BY_KIND, Features
from bard_desktop.prosody.scansion.parser import TRIPLE_FEET, Parse, ScansionModel
from bard_desktop.prosody.scansion.segmentation import WordSegment

ALTERNATIVES_BY_GROUP = {"pentameter": ("prose", "size", "length"), "duple": ("prose", "size"), "triple": ("size",)}
_COST_SCALE = 1 / 3  # gives costs about the same range as counts, so that one regularization coefficient suits both
_PRUNED_COST = 12.0  # replaces the cost of a parse that the beam search pruned
# Beat patterns without any substitution, by whether the foot is triple.
STRICT_BEATS = {True: re.compile("0{0,2}(100)+10{0,2}"), False: re.compile("0?(10)+10?")}


def get_meter_group(meter: Meter) -> str:
    """Return the key of ALTERNATIVES_BY_GROUP for `meter`."""
    return "pentameter" if meter == PENTAMETER else "triple" if meter.foot in TRIPLE_FEET else "duple"


def _count_elidable_syllables(segments: tuple[WordSegment, ...], parse: Parse, pronouncer: Pronouncer) -> int:
    """Return the number of additional syllables in `parse` that could be elided at low cost."""
    elidable_count = 0
    for segment, option in zip(segments, parse.options, strict=True):
        word = segment.context.word
        if len(option.beats) > 1:
            has_shorter_form = any(
                len(pronunciation.stress) < len(option.beats)
                and (pronunciation.rarity < 2 or pronunciation.change == "clipped")
                for pronunciation in pronouncer.get_pronunciations(word)
            )
            elidable_count += has_shorter_form or (word == "many" and segment.context.before_vowel)
        else:
            elidable_count += word in ("the", "to") and segment.context.before_vowel and bool(option.beats)
    return elidable_count


def _extract_competing_parse_features(
    segments: tuple[WordSegment, ...], parse: Parse, meter: Meter, pronouncer: Pronouncer, model: ScansionModel
) -> Features:
    """Return the features that compare `parse` with the parses of the other foot size and of adjacent beat counts."""
    is_rival_triple = meter.foot not in TRIPLE_FEET
    rivals = sorted(
        (
            rival
            for foot in FOOT_PATTERNS
            if (foot in TRIPLE_FEET) == is_rival_triple
            for rival in model.parse_line(segments, foot, pronouncer).values()
        ),
        key=lambda rival: rival.cost,
    )
    best = rivals[0]
    strict = next((rival for rival in rivals if STRICT_BEATS[is_rival_triple].fullmatch(rival.beats)), None)
    strict_cost = min(strict.cost, _PRUNED_COST) if strict else _PRUNED_COST
    costs = {
        "other size": min(max(parse.cost - best.cost, -5), 12),
        "smooth in other size": max(6 - best.cost, 0),
        "rival strain": min(best.strain, 8),
        "rival cost": min(best.cost, 10),
        "strict rival cost": strict_cost,
        "strict rival margin": min(max(parse.cost - strict_cost, -5), 10),
    }
    parses_by_beat_count = model.parse_line(segments, meter.foot, pronouncer)
    for name, offset in (("fewer beats", -1), ("more beats", 1)):
        other = parses_by_beat_count.get(meter.foot_count + offset)
        costs[name] = min(max(parse.cost - other.cost, -5), 6) if other else -5
    return [
        *((name, cost * _COST_SCALE) for name, cost in costs.items()),
        (f"rival|{best.foot}", 1.0),
        (f"rival|{best.beats.count('1') - meter.foot_count}", 1.0),
        ("rival|strict", float(best is strict)),
    ]


def _list_syllable_feature_names(segments: tuple[WordSegment, ...], parse: Parse) -> list[str]:
    """Return the feature names for the kind, position and neighbor of each syllable. None of them is lexical."""
    names, encoded_syllables, pause_indices = [], [LINE_EDGE], set()
    index, syllable_count = 0, len(parse.beats)
    for segment, (beats, _, pronunciation, kinds) in zip(segments, parse.options, strict=True):
        if pronunciation.change:
            names.append(f"change|{pronunciation.change}")
        if segment.context.follows_pause:
            pause_indices.add(index)
            encoded_syllables.append("")
        for kind, beat in zip(kinds, beats, strict=True):
            position = min(index, 2) if index < syllable_count - 2 else index - syllable_count
            names += (kind + beat, f"{kind}{beat}|{position}")
            encoded_syllables.append((kind if len(kinds) > 1 else PROMINENCE_BY_KIND[kind]) + beat)
            index += 1
    # Pairs across a pause are omitted: the number of pauses would otherwise distinguish verse from single clauses.
    names += [f"{first}>{second}" for first, second in pairwise([*encoded_syllables, LINE_EDGE]) if first and second]
    gaps = list(map(len, parse.beats.split("1")))
    names += [f"{parse.foot}|gap {min(beat_index, 6)}|{min(gap, 4)}" for beat_index, gap in enumerate(gaps)]
    start = gaps[0] + 1
    for previous_gap, gap in pairwise(gaps[:-1]):
        if gap != 1:
            has_pause = not pause_indices.isdisjoint(range(start, start + gap + 1))
            names.append(f"gap|{min(previous_gap, 4)}|{min(gap, 4)}{'|pause' * has_pause}")
        start += gap + 1
    return names


def extract_verdict_features(
    segments: tuple[WordSegment, ...], parse: Parse, meter: Meter, pronouncer: Pronouncer, model: ScansionModel
) -> Features:
    """Return the features of `parse` in `meter`. All alternatives share them."""
    beats, strain = parse.beats, parse.strain
    body, pattern = beats.rstrip("0"), meter.pattern.rstrip("0")
    extra_syllable_count = len(body) - len(pattern)
    is_unelided = extra_syllable_count > 0 and extra_syllable_count > _count_elidable_syllables(
        segments, parse, pronouncer
    )
    names = [
        "bias",
        f"feet {min(meter.foot_count, 6)}",
        f"beats|{beats}",
        f"extra syllables|{extra_syllable_count}",
        *["unelided"] * is_unelided,
        *["strict"] * (body == pattern),
        *_list_syllable_feature_names(segments, parse),
    ]
    return [
        ("strain", strain * _COST_SCALE),
        ("worst strain", max([option.cost for option in parse.options]) * _COST_SCALE),
        ("irregularity", (parse.cost - strain) * _COST_SCALE),
        *[(name, 1.0) for name in names],
        *_extract_competing_parse_features(segments, parse, meter, pronouncer, model),
    ]


@lru_cache(maxsize=16)
def _get_alternative_weights(model: ScansionModel, group: str) -> list[dict[str, float]]:
    """Return the weights of each alternative of `group`, without their "off|group|alternative|" prefix."""
    return [
        {name.removeprefix(prefix): weight for name, weight in model.weights.items() if name.startswith(prefix)}
        for prefix in (f"off|{group}|{alternative}|" for alternative in ALTERNATIVES_BY_GROUP[group])
    ]


def is_classified_unmetrical(
    segments: tuple[WordSegment, ...], parse: Parse, meter: Meter, pronouncer: Pronouncer, model: ScansionModel
) -> bool:
    """Return whether any alternative to `meter` has positive log odds for `parse`."""
    features = extract_verdict_features(segments, parse, meter, pronouncer, model)
    return any(
        sum([weights.get(name, 0.0) * value for name, value in features]) > 0
        for weights in _get_alternative_weights(model, get_meter_group(meter))
    )
