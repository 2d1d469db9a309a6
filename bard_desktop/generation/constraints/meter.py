"""The constraints that bound the length of a line: a meter or, in free verse, a syllable range."""

from collections.abc import Hashable, Iterable, Iterator
from functools import cache, lru_cache

import numpy as np

from bard_desktop.generation.config import SCORING
from bard_desktop.generation.constraints.automaton import Constraint, Transition
from bard_desktop.generation.lexicon import Lexicon
from bard_desktop.prosody.meter import Meter
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.scansion.scanner import Correction, scan_line
from bard_desktop.prosody.tokenizer import split_words

_FILLER_WORDS = {"0": "the", "1": "day"}


def get_base_pattern(meter: Meter) -> str:
    """Return the beat pattern of `meter` up to its last beat. "1" is a beat and "0" an offbeat."""
    return meter.pattern.rstrip("0")


def build_beat_patterns(meter: Meter, feminine: bool, inversions: bool) -> frozenset[str]:
    """Return the beat patterns to generate for `meter`, optionally with `feminine` endings and initial `inversions`."""
    base_pattern = get_base_pattern(meter)
    patterns = {base_pattern}
    if meter.foot == "anapestic":
        patterns.add(base_pattern[1:])
    if inversions and meter.foot == "iambic" and meter.foot_count > 1:
        patterns.add("10" + base_pattern[2:])
    return frozenset(patterns | {pattern + "0" for pattern in patterns if feminine})


def count_syllables(text: str, pronouncer: Pronouncer) -> int:
    """Return the syllable count of `text`, using the primary pronunciation of each word."""
    return sum(len(pronouncer.get_pronunciations(word.text)[0].stress) for word in split_words(text))


def count_min_syllables(text: str, pronouncer: Pronouncer) -> int:
    """Return the syllable count of `text`, using the shortest pronunciation of each word."""
    return sum(
        min(len(pronunciation.stress) for pronunciation in pronouncer.get_pronunciations(word.text))
        for word in split_words(text)
    )


def has_unstressed_ending(text: str, pronouncer: Pronouncer) -> bool:
    """Return whether the last word of `text`, which must have one, can supply a feminine ending."""
    pronunciations = pronouncer.get_pronunciations(split_words(text)[-1].text)
    return any(pronunciation.stress.endswith(("10", "20", "12")) for pronunciation in pronunciations)


@lru_cache(maxsize=256)
def _compute_beat_gains(lexicon: Lexicon, beats: str) -> np.ndarray:
    return SCORING.syllable_reward * len(beats) - SCORING.beat_cost_weight * lexicon.beat_costs[beats]


def _get_shortest_pattern(patterns: frozenset[str]) -> str:
    return min(patterns, key=lambda pattern: (len(pattern), pattern))


@lru_cache(maxsize=1024)
def _list_beat_prefixes(state: frozenset[str]) -> list[tuple[str, frozenset[str]]]:
    """Return each beat pattern that is a valid next prefix in `state`, with the resulting state."""
    # A feminine ending must be the last syllable of a longer word, so no word follows a complete pattern.
    if "" in state:
        return []
    return [
        (beats, frozenset(suffix[len(beats) :] for suffix in state if suffix.startswith(beats)))
        for beats in sorted({suffix[:length] for suffix in state for length in range(1, len(suffix) + 1)})
    ]


def _iterate_literal_spans(state: frozenset[str], syllable_count: int) -> Iterator[tuple[str, frozenset[str]]]:
    """Yield the elements of `_list_beat_prefixes(state)` that a literal of `syllable_count` syllables might fill."""
    for beats, next_state in _list_beat_prefixes(state):
        if abs(len(beats) - syllable_count) <= 1 + syllable_count // 4:
            yield beats, next_state


class MeterConstraint(Constraint):
    """Requires the line to fill one of `patterns`. The state is the set of pattern suffixes that can remain."""

    def __init__(
        self,
        meter: Meter,
        patterns: frozenset[str],
        lexicon: Lexicon,
        corrections: tuple[Correction, ...] = (),
        lenient: bool = False,
        is_exact_length: bool = False,
    ) -> None:
        """If `lenient`, literal text that does not scan is accepted and consumes its syllable count.

        Literal text may put an extra syllable into a foot only if it fits in no other way, and never if
        `is_exact_length`.
        """
        self.name, self.initial_state = meter.name, patterns
        self._meter, self._patterns, self._lexicon = meter, patterns, lexicon
        self._corrections, self._lenient, self._is_exact_length = corrections, lenient, is_exact_length
        self.consume_literal = cache(self._scan_literal)  # type: ignore[method-assign]

    def get_transitions(self, state: frozenset[str]) -> Iterable[Transition]:
        lexicon = self._lexicon
        for beats, next_state in _list_beat_prefixes(state):
            if beats in lexicon.by_beat_pattern:
                yield Transition(lexicon.by_beat_pattern[beats], next_state, _compute_beat_gains(lexicon, beats))

    def is_accepting(self, state: frozenset[str]) -> bool:
        return "" in state

    def bound_literal_states(self, state: frozenset[str], text: str) -> Iterable[Hashable]:
        if not (syllable_count := count_syllables(text, self._lexicon.pronouncer)):
            return [state]
        return [next_state for _, next_state in _iterate_literal_spans(state, syllable_count)]

    def _scan_literal(self, state: frozenset[str], text: str) -> list[tuple[Hashable, float]]:
        """Scan `text` at the position given by `state`, with filler words in the rest of the line."""
        pronouncer = self._lexicon.pronouncer
        syllable_count = count_syllables(text, pronouncer)
        if not syllable_count:
            return [(state, 0.0)]
        suffix = _get_shortest_pattern(state)
        preceding = min(pattern.removesuffix(suffix) for pattern in self._patterns if pattern.endswith(suffix))
        costs: dict[tuple[frozenset[str], int], float] = {}
        exact_costs = costs.copy()
        min_count, has_feminine_ending = count_min_syllables(text, pronouncer), has_unstressed_ending(text, pronouncer)
        for beats, next_state in _iterate_literal_spans(state, syllable_count):
            length_error, following = abs(len(beats) - syllable_count), _get_shortest_pattern(next_state)
            fillers_before, fillers_after = (map(_FILLER_WORDS.__getitem__, part) for part in (preceding, following))
            line = " ".join([*fillers_before, text.strip(), *fillers_after])
            scansion = scan_line(line, self._meter, pronouncer, self._corrections)
            is_aligned = scansion.beats.startswith(preceding) and scansion.beats.endswith(following)
            if scansion.verdict.is_metrical and is_aligned:
                costs[next_state, len(beats)] = scansion.cost + length_error
                expected_beats = preceding + beats + following
                has_same_length = len(scansion.beats.rstrip("0")) == len(expected_beats.rstrip("0"))
                if has_same_length and len(beats) >= min_count - (has_feminine_ending and not following):
                    exact_costs[next_state, len(beats)] = scansion.cost + length_error
        if exact_costs or self._is_exact_length:
            costs = exact_costs
        if not costs and self._lenient:
            costs = {
                (next_state, syllable_count): 0.0
                for beats, next_state in _list_beat_prefixes(state)
                if len(beats) == syllable_count
            }
        min_cost = min(costs.values(), default=0.0)
        return [
            (next_state, SCORING.syllable_reward * length - SCORING.beat_cost_weight * cost)
            for (next_state, length), cost in costs.items()
            if cost <= min_cost + SCORING.literal_cost_margin
        ]


class LengthConstraint(Constraint):
    """Requires `min_syllables` to `max_syllables` syllables, inclusive. The state is the syllable count so far."""

    def __init__(self, min_syllables: int, max_syllables: int, lexicon: Lexicon) -> None:
        self.name = f"{min_syllables}{f' to {max_syllables}' * (max_syllables > min_syllables)} syllables"
        self._min_syllables, self._max_syllables, self._lexicon = min_syllables, max_syllables, lexicon

    def get_transitions(self, state: int) -> Iterable[Transition]:
        lexicon = self._lexicon
        for beats, symbols in lexicon.by_beat_pattern.items():
            if state + len(beats) <= self._max_syllables:
                zero_cost_symbols = symbols & lexicon.pack_mask(lexicon.beat_costs[beats] == 0)
                yield Transition(zero_cost_symbols, state + len(beats), _compute_beat_gains(lexicon, beats))

    def is_accepting(self, state: int) -> bool:
        return state >= self._min_syllables

    def consume_literal(self, state: int, text: str) -> Iterable[tuple[Hashable, float]]:
        syllable_count = count_syllables(text, self._lexicon.pronouncer)
        if state + syllable_count <= self._max_syllables:
            yield state + syllable_count, SCORING.syllable_reward * syllable_count
