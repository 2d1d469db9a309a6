"""Comparison of a user's stress pattern with the best parse of a line and with parses of similar cost."""

from collections.abc import Iterator
from operator import itemgetter

from bard_desktop.prosody.meter import FOOT_PATTERNS
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.scansion.features import extract_ending_features, is_promoted
from bard_desktop.prosody.scansion.parser import (
    INITIAL_STATE,
    TRIPLE_FEET,
    Parse,
    ParserState,
    ScansionModel,
    SegmentOption,
    load_scansion_model,
)
from bard_desktop.prosody.scansion.scanner import Scansion
from bard_desktop.prosody.scansion.segmentation import Correction, WordSegment, split_segments
from bard_desktop.prosody.scansion.stress import build_syllable_contexts, extract_stress_features, get_fixed_stress

_CLOSE_COST_MARGIN = 2.5  # a parse is close if its cost exceeds that of Bard's parse by less than this
_UNCERTAIN_LOG_ODDS = 1.5  # a syllable whose stress has smaller absolute log odds may be marked either way
_MAX_PATH_COUNT = 128


def find_stress_errors(
    answer: str, scansion: Scansion, pronouncer: Pronouncer, corrections: tuple[Correction, ...] = ()
) -> list[int]:
    """Return the indices at which `answer` differs from the nearest accepted pattern, or [] if it is accepted.

    `answer` has one digit per syllable of `scansion`. Within one low-cost parse, a syllable may be marked by its beat
    or by its spoken stress, and a promoted syllable may be unstressed.
    """
    return min(
        (
            [index for index, (digit, allowed) in enumerate(zip(answer, reading, strict=True)) if digit not in allowed]
            for reading in _iterate_allowed_digits(scansion, pronouncer, corrections)
        ),
        key=len,
    )


def _iterate_allowed_digits(
    scansion: Scansion, pronouncer: Pronouncer, corrections: tuple[Correction, ...]
) -> Iterator[list[str]]:
    """Yield the allowed digits of each syllable, for `scansion` and then for each parse of similar cost."""
    yield ["01" if item.promoted or item.beat != item.stressed else "01"[item.beat] for item in scansion.syllables]
    model, segments = load_scansion_model(), split_segments(scansion.text, pronouncer, corrections)
    syllable_counts = [len(pronunciation.stress) for pronunciation in scansion.pronunciations]
    meter = scansion.meter if scansion.verdict.is_metrical else None
    parses = [
        parse
        for foot in ([meter.foot] if meter else FOOT_PATTERNS)
        for parse in _enumerate_parses(segments, syllable_counts, foot, pronouncer, model)
        if meter is None or parse.beats.count("1") == meter.foot_count
    ]
    reference_parses = [parse for parse in parses if parse.beats == scansion.beats] or parses
    max_cost = min((parse.cost for parse in reference_parses), default=0) + _CLOSE_COST_MARGIN
    for parse in parses:
        if parse.cost < max_cost:
            reading = []
            for beat, context in zip(parse.beats, build_syllable_contexts(segments, parse), strict=True):
                log_odds = model.score_features(extract_stress_features(context))
                is_uncertain = abs(log_odds) < _UNCERTAIN_LOG_ODDS or is_promoted(*context[1:3])
                predicted = "01" if is_uncertain else "01"[log_odds > 0]
                reading.append(beat + (get_fixed_stress(context) or predicted))
            yield reading


def _enumerate_parses(
    segments: tuple[WordSegment, ...],
    syllable_counts: list[int],
    foot: str,
    pronouncer: Pronouncer,
    model: ScansionModel,
) -> list[Parse]:
    """Return the lowest-cost parses with the given `syllable_counts`. Unlike `parse_line`, this merges no paths."""
    paths: list[tuple[float, ParserState, tuple[SegmentOption, ...]]] = [(0.0, INITIAL_STATE, ())]
    for segment, syllable_count in zip(segments, syllable_counts, strict=True):
        extended_paths = []
        for option in model.get_segment_options(segment.context, foot in TRIPLE_FEET, pronouncer):
            if len(option.beats) == syllable_count:
                transitions = {
                    state: model.score_transition(foot, state, option.beats, segment.context.follows_pause)
                    for state in {state for _, state, _ in paths}
                }
                extended_paths += [
                    (cost + option.cost + transitions[state][1], transitions[state][0], (*options, option))
                    for cost, state, options in paths
                ]
        paths = sorted(extended_paths, key=itemgetter(0))[:_MAX_PATH_COUNT]
    return [
        Parse(cost + model.score_features(extract_ending_features(foot, *state[:2])), foot, options)
        for cost, state, options in paths
    ]
