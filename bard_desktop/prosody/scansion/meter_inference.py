"""Inference of a poem's meter, and of the intended meter of each line."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from operator import eq, sub
from statistics import fmean, median
from typing import NamedTuple

from bard_desktop.prosody.meter import FOOT_PATTERNS, LENGTH_NAMES, Meter
from bard_desktop.prosody.pronunciation.phones import Phones, find_vowel_indices
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.scansion.features import Features
from bard_desktop.prosody.scansion.parser import TRIPLE_FEET, Parse, ScansionModel, load_scansion_model
from bard_desktop.prosody.scansion.segmentation import split_segments

_FOOT_SAMPLE_LINES = 32  # number of lines used to select the foot
_NON_IAMBIC_COST = 2.0  # added once per poem to every foot except the iamb
_PRUNED_LENGTH_COST = 14.0  # excess cost of a beat count that the beam search pruned
_MAX_STANZA_PERIOD = 12
_PERIOD_SAMPLE_LINES = 120
_MIN_RECURRING_FRACTION = 0.08  # of the lines, for a beat count that does not fit the period
_MAX_CONFIDENCE_LINES = 16
_MAX_RHYME_DISTANCE = 4  # in lines
# Beat counts of stanzas in which one line's length does not recur: short measure or the four-line limerick, and
# the Spenserian stanza.
_KNOWN_STANZAS = ((3, 3, 4, 3), (5, 5, 5, 5, 5, 5, 5, 5, 6))


class _LineFit(NamedTuple):
    beat_count: int  # of the cheapest parse
    cost: float
    excess_costs: dict[int, float]  # cost of each beat count, minus `cost`
    parse: Parse  # the cheapest
    end_word: str


@lru_cache(maxsize=1 << 14)
def _extract_rime(phones: Phones, beats: str) -> tuple[str, ...]:
    """Return the `phones` of a word from its last beat, or from its first vowel if `beats` has none."""
    start = next(iter(find_vowel_indices(phones)[max(beats.rfind("1"), 0) :]), 0)
    return tuple(phone.rstrip("012") for phone in phones[start:])


@lru_cache(maxsize=1 << 16)
def _compute_line_fit(text: str, foot: str, pronouncer: Pronouncer, model: ScansionModel) -> _LineFit | None:
    if not (segments := split_segments(text, pronouncer)):
        return None
    parses = model.parse_line(segments, foot, pronouncer)
    beat_count = min(parses, key=lambda count: parses[count].cost)
    best = parses[beat_count]
    excess_costs = {count: parse.cost - best.cost for count, parse in parses.items()}
    return _LineFit(beat_count, best.cost, excess_costs, best, segments[-1].context.word)


def _detect_period(lengths: list[int]) -> tuple[int, float]:
    """Return the period at which `lengths` repeat, and the fraction of lines that repeat at that period."""
    lengths = lengths[:_PERIOD_SAMPLE_LINES]
    match_rates = {
        period: sum(map(eq, lengths, lengths[period:], strict=False)) / (len(lengths) - period)
        for period in range(1, min(_MAX_STANZA_PERIOD, len(lengths) // 2) + 1)
    }
    # Longer periods are penalized, because fewer line pairs support them.
    period = max(
        match_rates,
        key=lambda period: match_rates[period] - 0.1 * (period > 1) - period / (2 * len(lengths)),
        default=1,
    )
    return period, match_rates.get(period, 1.0)


def _compute_foot_cost(foot: str, line_fits: list[_LineFit]) -> float:
    """Return the total cost of `line_fits` under `foot`, with a penalty for each line with an uncommon beat count."""
    length_counts = Counter(line_fit.beat_count for line_fit in line_fits)
    cost = _NON_IAMBIC_COST * (foot != "iambic")
    for line_fit in line_fits:
        likelihood = sum(
            count * math.exp(-line_fit.excess_costs.get(length, _PRUNED_LENGTH_COST))
            for length, count in length_counts.items()
        )
        cost += line_fit.cost - math.log(likelihood / len(line_fits))
    return cost


def _compute_rhymed_line_fraction(line_fits: list[_LineFit], skipped_phone_count: int) -> float:
    """Return the fraction of lines whose rime, after `skipped_phone_count` phones, recurs nearby in another word."""
    rhymed_indices = set()
    last_options = [line_fit.parse.options[-1] for line_fit in line_fits]
    rimes = [_extract_rime(last.pronunciation.phones, last.beats)[skipped_phone_count:] for last in last_options]
    for index, rime in enumerate(rimes):
        for other_index in range(max(index - _MAX_RHYME_DISTANCE, 0), index):
            if rime and rime == rimes[other_index] and line_fits[index].end_word != line_fits[other_index].end_word:
                rhymed_indices |= {index, other_index}
    return len(rhymed_indices) / len(line_fits)


def _extract_poem_features(foot: str, foot_costs: dict[str, float], line_fits: list[_LineFit]) -> Features:
    """Return the features whose weighted sum is the log odds that the poem with these `line_fits` is free verse."""
    line_count = len(line_fits)
    lengths = [line_fit.beat_count for line_fit in line_fits]
    syllable_counts = [len(line_fit.parse.beats.rstrip("0")) for line_fit in line_fits]
    counted_fits = list(zip(line_fits, syllable_counts, strict=True))
    period, periodicity = _detect_period(lengths)
    length_changes = map(sub, syllable_counts, syllable_counts[period:], strict=False)
    syllable_costs = [fit.cost / max(count, 4) for fit, count in counted_fits]
    is_triple = foot in TRIPLE_FEET
    rival_cost = min(cost for other, cost in foot_costs.items() if (other in TRIPLE_FEET) != is_triple)
    values = {
        "bias": 1.0,
        "triple": is_triple,
        "median cost": min(median(syllable_costs), 2.0),
        "mean cost": fmean([min(cost, 1.5) for cost in syllable_costs]),
        "strain": fmean([min(fit.parse.strain / max(count, 4), 1.0) for fit, count in counted_fits]),
        "smooth lines": fmean([fit.cost < 0.35 * count and fit.beat_count > 2 for fit, count in counted_fits]),
        "size margin": min((rival_cost - foot_costs[foot]) / max(sum(syllable_counts), 1), 1.0),
        "periodicity": periodicity,
        "syllable periodicity": _detect_period(syllable_counts)[1],
        "syllable deviation": fmean([min(abs(change), 4) / 4 for change in length_changes] or [0]),
        "common lengths": sum(count for _, count in Counter(lengths).most_common(2)) / line_count,
        "rhyme": min(_compute_rhymed_line_fraction(line_fits, 0), 0.6),
        "consonance": _compute_rhymed_line_fraction(line_fits, 1),
        "modal length": Counter(lengths).most_common(1)[0][1] / line_count,
        "monometer": fmean([length < 2 for length in lengths]),
        "dimeter": lengths.count(2) / line_count,
        "long lines": fmean([length > 5 for length in lengths]),
        "very long lines": fmean([length > 8 for length in lengths]),
    }
    # Each value is weighted twice, because a longer sample makes it stronger evidence.
    confidence = math.log(min(line_count, _MAX_CONFIDENCE_LINES))
    return [
        feature
        for name, value in values.items()
        for feature in ((f"free|{name}", float(value)), (f"free|{name}|confidence", value * confidence))
    ]


def fit_poem_meter(texts: Sequence[str], pronouncer: Pronouncer, model: ScansionModel) -> tuple[str, Features]:
    """Return the lowest-cost foot for a sample of `texts` and the free verse features. Each text must have a word."""
    half_size = _FOOT_SAMPLE_LINES // 2
    middle = max(half_size, len(texts) // 2)
    sample = (
        [*texts[:half_size], *texts[middle : middle + half_size]]
        if len(texts) > 4 * _FOOT_SAMPLE_LINES
        else texts[:_FOOT_SAMPLE_LINES]
    )
    fits_by_foot = {
        foot: [line_fit for text in sample if (line_fit := _compute_line_fit(text, foot, pronouncer, model))]
        for foot in FOOT_PATTERNS
    }
    foot_costs = {foot: _compute_foot_cost(foot, line_fits) for foot, line_fits in fits_by_foot.items()}
    foot = min(foot_costs, key=foot_costs.__getitem__)
    return foot, _extract_poem_features(foot, foot_costs, fits_by_foot[foot])


def _infer_intended_lengths(line_fits: list[_LineFit]) -> tuple[int, list[int]]:
    """Return the modal beat count, and the intended beat count of each of `line_fits`.

    A count that neither recurs nor fits the stanza's period is treated as an error, and replaced.
    """
    lengths = [min(max(line_fit.beat_count, 1), len(LENGTH_NAMES)) for line_fit in line_fits]
    length_counts = Counter(lengths)
    modal_length = max(length_counts, key=lambda length: (length_counts[length], length))
    if tuple(lengths) in _KNOWN_STANZAS:
        return modal_length, lengths
    period, periodicity = _detect_period(lengths)
    is_irregular = length_counts[modal_length] < 0.6 * len(line_fits) and len(line_fits) > 3
    priors = []
    for phase in range(period):
        phase_counts = Counter(lengths[phase::period])
        # The periodic distribution is weighted by how consistently it holds.
        phase_weight = periodicity**2 if period > 1 else 0.0
        shares = {
            length: phase_weight * phase_counts[length] / phase_counts.total()
            + (1 - phase_weight) * count / len(line_fits)
            for length, count in length_counts.items()
            if length == modal_length
            or is_irregular
            or (count > 2 and count >= _MIN_RECURRING_FRACTION * len(line_fits))
            or (count > 1 and max(count / len(line_fits), phase_counts[length] / phase_counts.total() / 3) >= 0.2)
        }
        priors.append({length: -math.log(share + 0.001) for length, share in shares.items()})
    intended_lengths = []
    for index, line_fit in enumerate(line_fits):
        prior, excess_costs = priors[index % period], line_fit.excess_costs
        intended_lengths.append(
            min(prior, key=lambda length: prior[length] + excess_costs.get(length, _PRUNED_LENGTH_COST))
            if len(prior) > 1
            else modal_length
        )
    return modal_length, intended_lengths


def infer_meters(
    texts: Sequence[str], pronouncer: Pronouncer, model: ScansionModel | None = None
) -> tuple[Meter | None, list[Meter | None]]:
    """Return the poem's meter (None for free verse) and one meter for each of `texts`.

    A line with no words is assigned the poem's meter. `model` defaults to the bundled weights.
    """
    model = model or load_scansion_model()
    verse_indices = [index for index, text in enumerate(texts) if _compute_line_fit(text, "iambic", pronouncer, model)]
    if not verse_indices:
        return None, [None] * len(texts)
    foot, features = fit_poem_meter([texts[index] for index in verse_indices], pronouncer, model)
    if model.score_features(features) > 0:
        return None, [None] * len(texts)
    line_fits = [
        line_fit for index in verse_indices if (line_fit := _compute_line_fit(texts[index], foot, pronouncer, model))
    ]
    modal_length, lengths = _infer_intended_lengths(line_fits)
    meters = {length: Meter(foot, length) for length in {modal_length, *lengths}}
    line_meters: list[Meter | None] = [meters[modal_length]] * len(texts)
    for index, length in zip(verse_indices, lengths, strict=True):
        line_meters[index] = meters[length]
    return meters[modal_length], line_meters
