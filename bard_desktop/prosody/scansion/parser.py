"""The weighted parser: a beam search for the lowest-cost assignment of beats to a line, for each beat count."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache, lru_cache
from itertools import product
from math import inf
from operator import itemgetter
from typing import NamedTuple

from bard_desktop.common.errors import BardError
from bard_desktop.common.json_files import read_json
from bard_desktop.common.paths import RESOURCES_DIRECTORY
from bard_desktop.prosody.pronunciation.derivation import drop_syllable
from bard_desktop.prosody.pronunciation.phones import Pronunciation, apply_stress
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.scansion.feature_names import find_unknown_features
from bard_desktop.prosody.scansion.features import (
    LINE_EDGE,
    Features,
    classify_syllables,
    extract_context_features,
    extract_ending_features,
    extract_gap_features,
    extract_opening_features,
    extract_pronunciation_features,
    extract_strain_features,
    extract_word_features,
    get_natural_beats,
)
from bard_desktop.prosody.scansion.segmentation import SegmentContext, WordSegment, classify_corrected_syllables

WEIGHTS_FILE = RESOURCES_DIRECTORY / "ear" / "weights.json"
TRIPLE_FEET = ("anapestic", "dactylic")

_MAX_GAP = 4  # each further slack syllable adds a "long gap" feature
_BEAM_MARGIN = 8.5
_MAX_PATHS = 24
_MAX_OPTIONS = 6
_MAX_ENUMERATED_SYLLABLES = 6  # a longer word gets only stress-based and alternating patterns
_SOFT_OVERRIDE_COST, _HARD_OVERRIDE_COST = 1.5, 30.0  # costs of a beat that contradicts a user's stress correction
_ELIDED_WORDS = ("th'", "th", "t'")  # spelled without their vowel


class SegmentOption(NamedTuple):
    """One pronunciation of a segment, with its beat pattern, cost and syllable kinds."""

    beats: str
    cost: float
    pronunciation: Pronunciation
    kinds: tuple[str, ...]


class Parse(NamedTuple):
    """An option for each segment of a line, and the total `cost` under `foot`."""

    cost: float
    foot: str
    options: tuple[SegmentOption, ...]  # one per segment

    @property
    def beats(self) -> str:
        return "".join([option.beats for option in self.options])

    @property
    def strain(self) -> float:
        """The sum of the option costs, which measures the departure from natural pronunciation."""
        return sum([option.cost for option in self.options])


# (gap before the last beat, slack syllables since that beat, whether a pause has occurred since that beat)
ParserState = tuple[str, int, bool]
INITIAL_STATE: ParserState = ("^", 0, False)
_GAPS = range(_MAX_GAP + 1)
_STATES: list[ParserState] = list(product(["^", *map(str, _GAPS), *(f"^{gap}" for gap in _GAPS)], _GAPS, (False, True)))


def advance_state(foot: str, state: ParserState, beats: str, has_pause: bool) -> tuple[ParserState, Features]:
    """Return the state after consuming `beats` from `state`, and the features of that transition."""
    previous_gap, gap, is_pause_pending = state
    is_pause_pending = is_pause_pending or has_pause
    features = []
    for beat in beats:
        if beat == "1":
            features += extract_gap_features(foot, previous_gap, gap, is_pause_pending)
            previous_gap, gap, is_pause_pending = f"^{gap}" if previous_gap == "^" else str(gap), 0, False
        elif gap < _MAX_GAP:
            gap += 1
        else:
            features.append(("long gap", 1.0))
    return (previous_gap, gap, is_pause_pending), features


@cache
def _enumerate_beat_patterns(kinds: tuple[str, ...]) -> list[str]:
    """Return the candidate beat patterns for a word whose syllables have these `kinds`."""
    if len(kinds) > _MAX_ENUMERATED_SYLLABLES:
        stressed = "".join("1" if kind.endswith(("main", "far second", "stress")) else "0" for kind in kinds)
        return [
            stressed,
            stressed.replace("000", "010"),
            ("01" * len(kinds))[: len(kinds)],
            ("10" * len(kinds))[: len(kinds)],
        ]
    is_slack = [kind.endswith("slack") for kind in kinds]
    return [
        beats
        for beats in map("".join, product("01", repeat=len(kinds)))
        if "0000" not in beats
        and not any(
            beats[index : index + 2] == "11" and (is_slack[index] or is_slack[index + 1])
            for index in range(len(kinds) - 1)
        )
    ]


def _score_corrected_patterns(kinds: tuple[str, ...]) -> list[tuple[str, float]]:
    """Return (beats, cost) for a word with a user's stress correction, encoded in `kinds`.

    A correction specifies stress, not beats: spondees and promotions have a low cost, and reversing a polysyllable has
    a high cost.
    """
    corrected_beats = "".join("1" if kind == "given stress" else "0" for kind in kinds)
    allows_spondee = len(kinds) == 1 or corrected_beats.count("1") > 1
    costs = {
        "given far slack": _SOFT_OVERRIDE_COST,
        "given slack": _HARD_OVERRIDE_COST,
        "given stress": _SOFT_OVERRIDE_COST if allows_spondee else _HARD_OVERRIDE_COST,
    }
    return [
        (beats, sum(costs[kind] for index, kind in enumerate(kinds) if beats[index] != corrected_beats[index]))
        for beats in sorted({*_enumerate_beat_patterns(kinds), corrected_beats})
    ]


def _iterate_run_on_forms(word: str, default: Pronunciation) -> Iterator[Pronunciation]:
    """Yield the form of `word` whose final vowel is elided before a following vowel: "th' expense", "many a"."""
    if word in _ELIDED_WORDS:
        yield Pronunciation(default.phones[:1], "")
    elif word in ("the", "to"):
        yield Pronunciation(default.phones[:1], "", change=f"run on {word}")
    elif default.stress.endswith("10") and default.phones[-1] in ("IY0", "OW0"):
        phones = drop_syllable(default.phones, len(default.stress) - 1)
        yield replace(
            default, phones=phones, stress=default.stress[:-1], change="run on many" if word == "many" else "run on"
        )


def _iterate_pronunciations(
    word: str, before_vowel: bool, corrected_stress: str, pronouncer: Pronouncer
) -> Iterator[tuple[Pronunciation, tuple[str, ...]]]:
    pronunciations = pronouncer.get_verse_pronunciations(word)
    if corrected_stress:
        closest = min(pronunciations, key=lambda pronunciation: abs(len(pronunciation.stress) - len(corrected_stress)))
        yield (
            Pronunciation(apply_stress(closest.phones, corrected_stress), corrected_stress),
            classify_corrected_syllables(corrected_stress),
        )
        return
    seen_kinds = set()
    for pronunciation in pronunciations:
        if (kinds := classify_syllables(word, pronunciation.stress)) not in seen_kinds:
            seen_kinds.add(kinds)
            yield pronunciation, kinds
    if before_vowel or word in _ELIDED_WORDS:
        for pronunciation in _iterate_run_on_forms(word, pronunciations[0]):
            yield pronunciation, classify_syllables(word, pronunciations[0].stress)[: len(pronunciation.stress)]


def _extract_edge_features(kinds: tuple[str, ...], beats: str, before: str, after: str) -> Features:
    natural = get_natural_beats(kinds)
    if len(kinds) < 2:
        return extract_context_features(kinds[0], before, after, True) if beats != natural else []
    first_features = extract_context_features(kinds[0], before, "", False) if beats[0] != natural[0] else []
    return first_features + (extract_context_features(kinds[-1], "", after, False) if beats[-1] != natural[-1] else [])


def _extract_pattern_features(kinds: tuple[str, ...], beats: str, is_triple: bool) -> Features:
    features = [("no beat in word", 1.0)] * (len(beats) > 1 and "1" not in beats)
    for index, (beat, natural) in enumerate(zip(beats, get_natural_beats(kinds), strict=True)):
        if beat != natural:
            features += extract_strain_features(kinds, index, is_triple)
    return features


def _is_strained_monosyllable(kinds: tuple[str, ...], beats: str) -> bool:
    return len(beats) == 1 and beats != get_natural_beats(kinds)


def extract_option_features(context: SegmentContext, option: SegmentOption, is_triple: bool) -> Features:
    """Return every feature that `ScansionModel.get_segment_options` sums into the cost of `option`, for training."""
    beats, _, pronunciation, kinds = option
    features = extract_pronunciation_features(pronunciation, is_triple)
    features += _extract_pattern_features(kinds, beats, is_triple)
    if _is_strained_monosyllable(kinds, beats):
        features += extract_word_features(context.word)
        if context.before == LINE_EDGE:
            features += extract_opening_features(context.word)
    return features + _extract_edge_features(kinds, beats, context.before, context.after)


class ScansionModel:
    """Feature `weights`, and the parser methods that are memoized for them. A feature with no weight scores 0."""

    def __init__(self, weights: Mapping[str, float]) -> None:
        self.weights = weights
        self.get_word_options = lru_cache(maxsize=1 << 16)(self._compute_word_options)
        self.get_segment_options = lru_cache(maxsize=1 << 14)(self._compute_segment_options)
        self.parse_line = lru_cache(maxsize=1 << 12)(self._parse_line)
        self.get_edge_cost = cache(lambda *context: self.score_features(_extract_edge_features(*context)))
        self._get_ending_cost = cache(
            lambda foot, state: self.score_features(extract_ending_features(foot, *_STATES[state][:2]))
        )
        self._get_pattern_costs = cache(self._compute_pattern_costs)
        self._get_transitions = cache(self._build_transitions)

    def score_features(self, features: Features) -> float:
        get_weight = self.weights.get
        return sum([get_weight(name, 0.0) * value for name, value in features])

    def _compute_word_options(
        self, word: str, before_vowel: bool, corrected_stress: str, is_triple: bool, pronouncer: Pronouncer
    ) -> list[SegmentOption]:
        cheapest: dict[str, SegmentOption] = {}
        for pronunciation, kinds in _iterate_pronunciations(word, before_vowel, corrected_stress, pronouncer):
            base_cost = self.score_features(extract_pronunciation_features(pronunciation, is_triple))
            for beats, cost in (
                _score_corrected_patterns(kinds) if corrected_stress else self._get_pattern_costs(kinds, is_triple)
            ):
                cost += base_cost
                if not corrected_stress and _is_strained_monosyllable(kinds, beats):
                    cost += self.score_features(extract_word_features(word))
                if beats not in cheapest or cost < cheapest[beats].cost:
                    cheapest[beats] = SegmentOption(beats, cost, pronunciation, kinds)
        options = sorted(cheapest.values(), key=itemgetter(1))[:_MAX_OPTIONS]
        return [option for option in options if option.cost < options[0].cost + _BEAM_MARGIN]

    def _compute_pattern_costs(self, kinds: tuple[str, ...], is_triple: bool) -> list[tuple[str, float]]:
        pattern_costs = [
            (beats, self.score_features(_extract_pattern_features(kinds, beats, is_triple)))
            for beats in _enumerate_beat_patterns(kinds)
        ]
        return sorted(pattern_costs, key=itemgetter(1))[:_MAX_OPTIONS]

    def _compute_segment_options(
        self, context: SegmentContext, is_triple: bool, pronouncer: Pronouncer
    ) -> tuple[SegmentOption, ...]:
        """Return the options for a segment in `context` that are within the beam margin, by ascending cost."""
        word, before, after, before_vowel, corrected_stress = context
        options = []
        for beats, cost, pronunciation, kinds in self.get_word_options(
            word, before_vowel, corrected_stress, is_triple, pronouncer
        ):
            if not corrected_stress:
                cost += self.get_edge_cost(kinds, beats, before, after)
                if before == LINE_EDGE and _is_strained_monosyllable(kinds, beats):
                    cost += self.score_features(extract_opening_features(word))
            options.append(SegmentOption(beats, cost, pronunciation, kinds))
        options.sort(key=itemgetter(1))
        while options[-1].cost > options[0].cost + _BEAM_MARGIN:
            options.pop()
        return tuple(options)

    def score_transition(self, foot: str, state: ParserState, beats: str, has_pause: bool) -> tuple[ParserState, float]:
        next_state, features = advance_state(foot, state, beats, has_pause)
        return next_state, self.score_features(features)

    def _build_transitions(self, foot: str, beats: str, has_pause: bool) -> _TransitionTable:
        return _TransitionTable(lambda state: self.score_transition(foot, state, beats, has_pause), beats.count("1"))

    def _parse_line(self, segments: tuple[WordSegment, ...], foot: str, pronouncer: Pronouncer) -> dict[int, Parse]:
        """Return the lowest-cost parse of `segments` under `foot`, for each beat count that remains after pruning."""
        is_triple = foot in TRIPLE_FEET
        # A path is (cost, position, last option, previous path): a plain tuple, because this is the innermost loop.
        # Its position is beat count * len(_STATES) + state index.
        paths: list[tuple] = [(0.0, _STATES.index(INITIAL_STATE), None, None)]
        state_count = len(_STATES)
        for segment in segments:
            has_pause = segment.context.follows_pause
            best_paths: dict[int, tuple] = {}
            cost_limit = inf
            for option in self.get_segment_options(segment.context, is_triple, pronouncer):
                base_cost, transitions = option.cost, self._get_transitions(foot, option.beats, has_pause)
                for path in paths:
                    offset, cost = transitions[path[1] % state_count]
                    cost += path[0] + base_cost
                    if cost < cost_limit:
                        position = path[1] + offset
                        if position not in best_paths or cost < best_paths[position][0]:
                            best_paths[position] = (cost, position, option, path)
                            if cost + _BEAM_MARGIN < cost_limit:
                                cost_limit = cost + _BEAM_MARGIN
            paths = [path for path in best_paths.values() if path[0] < cost_limit]
            if len(paths) > _MAX_PATHS:
                paths = sorted(paths, key=itemgetter(0))[:_MAX_PATHS]
        final_paths: dict[int, tuple[float, tuple]] = {}
        for path in paths:
            beat_count, state_index = divmod(path[1], state_count)
            cost = path[0] + self._get_ending_cost(foot, state_index)
            if beat_count not in final_paths or cost < final_paths[beat_count][0]:
                final_paths[beat_count] = cost, path
        return {
            beat_count: Parse(cost, foot, _backtrack_options(path)) for beat_count, (cost, path) in final_paths.items()
        }


class _TransitionTable(dict[int, tuple[int, float]]):
    """Maps a state index to (position offset, cost) for one beat pattern. Entries are computed on first access."""

    def __init__(self, score_transition: Callable[[ParserState], tuple[ParserState, float]], beat_count: int) -> None:
        self._score_transition, self._beat_count = score_transition, beat_count

    def __missing__(self, state_index: int) -> tuple[int, float]:
        next_state, cost = self._score_transition(_STATES[state_index])
        self[state_index] = self._beat_count * len(_STATES) + _STATES.index(next_state) - state_index, cost
        return self[state_index]


def _backtrack_options(path: tuple) -> tuple[SegmentOption, ...]:
    options = []
    while path[2] is not None:
        options.append(path[2])
        path = path[3]
    return tuple(reversed(options))


@cache
def load_scansion_model() -> ScansionModel:
    """Return the model with the bundled weights. Raises BardError if a feature name in WEIGHTS_FILE is unknown."""
    weights = read_json(WEIGHTS_FILE, dict[str, float])
    if unknown_names := find_unknown_features(weights):
        raise BardError(f'{WEIGHTS_FILE}: unknown feature "{unknown_names[0]}": refit the weights or reinstall Bard')
    return ScansionModel(weights)
