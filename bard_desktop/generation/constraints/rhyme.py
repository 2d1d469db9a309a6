"""Construction of end-word constraints from the rhyme scheme."""

from collections.abc import Sequence
from functools import lru_cache
from math import log1p

import numpy as np

from bard_desktop.generation.config import RHYME
from bard_desktop.generation.constraints.lexical import EndWordConstraint, get_last_word
from bard_desktop.generation.lexicon import Lexicon, SymbolSet
from bard_desktop.generation.poem_view import PoemView
from bard_desktop.prosody.rhyme.classification import RhymeKind, classify_rhyme, compute_slant_keys, get_pair_count
from bard_desktop.prosody.rhyme.rimes import SCHWA, get_word_rimes
from bard_desktop.voices.bundled_poems import read_bundled_poems

# The vowels that a schwa can become on a beat, as in "wilderness" and "dress". `classify_rhyme` filters the matches.
_PROMOTED_SCHWA_VOWELS = ("EH", "IH", "AH", "AE", "AA", "AO", "EY", "ER")
_KIND_PENALTIES = {
    RhymeKind.PERFECT: 0.0,
    RhymeKind.HISTORICAL: RHYME.historical_penalty,
    RhymeKind.SLANT: RHYME.slant_penalty,
}
_OVERUSED_END_WORDS = "night light bright sight heart apart day away way air there me be"


def _find_rime_matches(word: str, lexicon: Lexicon) -> set[int]:
    """Return the symbols that share the stressed rime of `word` or, as for "memory", its promoted final rime."""
    rimes = get_word_rimes(word, lexicon.pronouncer)
    # The other pronunciations of a very common word are weak forms, such as "bun" for "been", which cannot end a line.
    if word in lexicon.symbol_ids and lexicon.repetition_weight[lexicon.symbol_ids[word]] < 1:
        rimes = (rimes[0], *(rime for rime in rimes if rime.lag))
    keys = [
        " ".join((vowel, *rime.sounds[1:]))
        for rime in rimes
        if rime.lag != 1
        for vowel in (_PROMOTED_SCHWA_VOWELS if rime.sounds[0] == SCHWA else rime.sounds[:1])
    ]
    return {symbol for key in keys for symbol in lexicon.by_rime.get(key, ())}


@lru_cache(maxsize=256)
def find_rhyme_gains(text: str, lexicon: Lexicon, allows_slant: bool) -> dict[int, float]:
    """Return the rhyme score of each symbol that rhymes with the last word of `text`."""
    word, pronouncer = get_last_word(text), lexicon.pronouncer
    symbols = _find_rime_matches(word, lexicon)
    if allows_slant:
        matches = {symbol for key in compute_slant_keys(word, pronouncer) for symbol in lexicon.by_slant.get(key, ())}
        symbols |= {symbol for symbol in matches if lexicon.zipf[symbol] >= RHYME.common_word_zipf}
    gains = {}
    for symbol in symbols:
        kind = classify_rhyme(word, lexicon.keys[symbol], pronouncer)
        if kind in _KIND_PENALTIES:
            pair_count = min(get_pair_count(word, lexicon.keys[symbol]), RHYME.max_pair_count)
            gains[symbol] = RHYME.pair_reward * log1p(pair_count) - _KIND_PENALTIES[kind]
    return gains


def _compute_rhymability(lexicon: Lexicon) -> np.ndarray:
    """Return, per symbol, how often bundled lines end in another word with the same rime, scaled to (0, 1].

    Words above `RHYME.filler_word_zipf` are not counted.
    """
    end_words = [get_last_word(line.rpartition(" ")[2]) for poem in read_bundled_poems() for line in poem.splitlines()]
    end_symbols = [lexicon.symbol_ids[word] for word in end_words if word in lexicon.symbol_ids]
    word_counts = np.bincount(end_symbols, minlength=lexicon.size) * (lexicon.zipf < RHYME.filler_word_zipf)
    _, rime_ids = np.unique(lexicon.rime_ids, return_inverse=True)
    other_counts = np.bincount(rime_ids, word_counts)[rime_ids] - word_counts
    return other_counts.clip(*RHYME.rhymability_range) / RHYME.rhymability_range[1]


class EndWordConstraintBuilder:
    """Stores the end-word tables of one lexicon, and builds the `EndWordConstraint` of any line."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        # A line ends on a stressed syllable, or on the syllable after one.
        has_final_stress = np.zeros(lexicon.size, bool)
        for beats, costs in lexicon.beat_costs.items():
            if beats.endswith(("1", "10")) or beats == "0":
                has_final_stress |= lexicon.unpack_mask(lexicon.by_beat_pattern[beats]) & (costs == 0)
        self.valid_end_words: SymbolSet = lexicon.pack_mask(has_final_stress) & ~lexicon.dangling
        is_common = lexicon.unpack_mask(self.valid_end_words) & (lexicon.zipf >= RHYME.common_word_zipf)
        self._rhyme_counts = np.bincount(lexicon.rime_ids[is_common], minlength=lexicon.size + 1)[lexicon.rime_ids]
        """Per symbol, the number of common end words with the same rime."""
        is_overused = lexicon.unpack_mask(lexicon.look_up_symbols(_OVERUSED_END_WORDS.split()))
        self._penalties = RHYME.overused_word_penalty * is_overused.astype(np.float32)
        self._penalties += RHYME.filler_word_penalty * (lexicon.zipf >= RHYME.filler_word_zipf)
        ambiguous_symbols = [
            symbol
            for symbol, prosody in lexicon.pronunciations.items()
            if len(prosody.rimes) > 1 and lexicon.is_content[symbol]
        ]
        self._penalties[ambiguous_symbols] += RHYME.ambiguous_word_penalty
        log_rhymability = np.log(_compute_rhymability(lexicon)).astype(np.float32)
        self._new_rime_gain = RHYME.rhymability_weight * log_rhymability - self._penalties

    def build_constraint(
        self, view: PoemView, line_index: int, allows_slant: bool
    ) -> tuple[EndWordConstraint, list[int]]:
        """Return the end-word constraint of `line_index`, and the written lines with which it enforces a rhyme."""
        lexicon, form = self._lexicon, view.form
        if end_word := view.get_required_end_word(line_index):
            symbols = lexicon.look_up_symbols([end_word])
            return EndWordConstraint(
                f"the end word “{end_word}”", symbols, lambda text: get_last_word(text) == end_word
            ), []
        other_indices = [
            index for index in view.get_context_lines(line_index) if form.get_refrain_source(index) != line_index
        ]
        used_symbols = lexicon.encode_words(" ".join(get_last_word(view.texts[index]) for index in other_indices))
        available = self.valid_end_words & ~lexicon.pack_symbols(used_symbols)
        if form.end_words or (form.radif and line_index == 0):
            available &= lexicon.by_tag["NN"]  # A word that recurs must fit many sentences.
        partners = view.get_rhyme_partners(line_index)
        if written_partners := list(filter(view.is_written, partners)):
            return self._build_rhyme_constraint(view, written_partners, available, allows_slant)
        has_unused_rime = ~np.isin(lexicon.rime_ids, lexicon.rime_ids[used_symbols])
        if not partners:
            return EndWordConstraint("", available & lexicon.pack_mask(has_unused_rime)), []
        partner_count = len({form.get_refrain_source(index) or index for index in partners})
        rhymable = lexicon.pack_mask(has_unused_rime & (self._rhyme_counts > min(2 * partner_count + 1, 10)))
        return EndWordConstraint(
            "an end word that has enough rhymes", available & rhymable, gain=self._new_rime_gain
        ), []

    def _build_rhyme_constraint(
        self, view: PoemView, written_partners: Sequence[int], available: SymbolSet, allows_slant: bool
    ) -> tuple[EndWordConstraint, list[int]]:
        lexicon = self._lexicon
        end_words = {index: get_last_word(view.texts[index]) for index in written_partners}
        nearest = written_partners[0]
        # Partners that do not rhyme with the nearest one are ignored.
        consistent = [
            index
            for index, word in end_words.items()
            if index == nearest or classify_rhyme(end_words[nearest], word, lexicon.pronouncer)
        ]
        best_gains: dict[int, float] = {}
        partners = [nearest]
        relaxations = ((consistent, allows_slant), (consistent, True), ([nearest], allows_slant), ([nearest], True))
        for indices, includes_slant in relaxations:
            gains = self._find_shared_rhymes([end_words[index] for index in indices], includes_slant, available)
            if len(gains) > len(best_gains):
                best_gains, partners = gains, indices
            if len(gains) >= RHYME.min_rhyme_count:
                break
        gain = -self._penalties
        gain[list(best_gains)] += np.array(list(best_gains.values()), np.float32)

        def matches_text(text: str) -> bool:
            return all(classify_rhyme(text, view.texts[index], lexicon.pronouncer) for index in partners)

        name = f"a rhyme for {describe_end_word(view, nearest)}"
        return EndWordConstraint(name, lexicon.pack_symbols(best_gains), matches_text, gain), partners

    def _find_shared_rhymes(self, words: list[str], allows_slant: bool, available: SymbolSet) -> dict[int, float]:
        """Return the `available` symbols that rhyme with all `words`, each with its rhyme score for `words[0]`."""
        lexicon = self._lexicon
        gains: dict[int, float] = {}
        for word in words[::-1]:
            gains |= find_rhyme_gains(word, lexicon, allows_slant)
        is_available = lexicon.unpack_mask(available)

        def rhymes_with_all(other_word: str) -> bool:
            return all(classify_rhyme(word, other_word, lexicon.pronouncer) in _KIND_PENALTIES for word in words)

        return {
            symbol: gain
            for symbol, gain in gains.items()
            if is_available[symbol] and (len(words) == 1 or rhymes_with_all(lexicon.keys[symbol]))
        }


def describe_end_word(view: PoemView, line_index: int) -> str:
    """Return a phrase for messages, such as "“dark” in line 1"."""
    return f"“{get_last_word(view.texts[line_index])}” in line {line_index + 1}"
