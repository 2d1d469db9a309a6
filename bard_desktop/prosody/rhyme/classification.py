"""Rhyme classification of two words or line endings."""

from enum import StrEnum
from functools import lru_cache

from bard_desktop.prosody.pronunciation.phones import Phones
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.rhyme.rimes import LineEnding, extract_line_ending, get_word_rimes
from bard_desktop.prosody.rhyme.similarity import Similarity, compare_endings, compute_rime_slant_keys
from bard_desktop.prosody.rhyme.statistics import RhymeStatistics, load_rhyme_statistics, make_pair_key
from bard_desktop.prosody.tokenizer import normalize_word


class RhymeKind(StrEnum):
    """The kinds of rhyme, in the order in which search results list them. The values appear in JSON output."""

    PERFECT = "perfect"
    IDENTICAL = "identical"  # the same word, or the same onset as well as the same rime
    HISTORICAL = "historical"  # an eye rhyme, or a rhyme in older pronunciation or convention
    SLANT = "slant"


_KIND_BY_SIMILARITY = {
    Similarity.PERFECT: RhymeKind.PERFECT,
    Similarity.SAME_SOUND: RhymeKind.IDENTICAL,
    Similarity.SAME_WORD: RhymeKind.IDENTICAL,
    Similarity.OLD_READING: RhymeKind.HISTORICAL,
    Similarity.PROMOTED: RhymeKind.HISTORICAL,
    Similarity.PROMOTED_OLD: RhymeKind.HISTORICAL,
    Similarity.BOTH_PROMOTED: RhymeKind.HISTORICAL,
    Similarity.EYE: RhymeKind.HISTORICAL,
    Similarity.NEAR_VOWEL: RhymeKind.SLANT,
    Similarity.NEAR_CONSONANT: RhymeKind.SLANT,
    Similarity.WRENCHED: RhymeKind.SLANT,
    Similarity.CONSONANCE: RhymeKind.SLANT,
}
MIN_HISTORICAL_PAIR_COUNT = 3
"""Number of corpus poems from which a pair that no longer rhymes, such as "heaven" and "given", is historical."""


def classify_rhyme(first: str, second: str, pronouncer: Pronouncer) -> RhymeKind | None:
    """Return the kind of rhyme between the ends of the texts `first` and `second`, or None if they do not rhyme."""
    return classify_endings(extract_line_ending(first), extract_line_ending(second), pronouncer)


@lru_cache(maxsize=1 << 14)
def classify_endings(first: LineEnding, second: LineEnding, pronouncer: Pronouncer) -> RhymeKind | None:
    return classify_similarity(
        compare_endings(first, second, pronouncer).similarity, first, second, load_rhyme_statistics()
    )


def classify_similarity(
    similarity: Similarity, first: LineEnding, second: LineEnding, statistics: RhymeStatistics
) -> RhymeKind | None:
    """Map `similarity` to a rhyme kind. A weak or absent rhyme is historical if `statistics` attests the pair."""
    kind = _KIND_BY_SIMILARITY.get(similarity)
    if (kind is None or similarity == Similarity.NEAR_VOWEL) and statistics.count_word_pair(
        make_pair_key(first.word, second.word)
    ) >= MIN_HISTORICAL_PAIR_COUNT:
        return RhymeKind.HISTORICAL
    return kind


def compute_rhyme_keys(word: str, pronouncer: Pronouncer) -> frozenset[str]:
    """Return the rime keys of `word`. Two words share a key if and only if their rhyme is perfect or identical."""
    return frozenset(map(" ".join, _get_stressed_rimes(word, pronouncer)))


def compute_slant_keys(word: str, pronouncer: Pronouncer) -> frozenset[str]:
    """Return the slant keys of `word`. Two words that share a key form at least a slant rhyme."""
    return frozenset(
        " ".join(key) for sounds in _get_stressed_rimes(word, pronouncer) for key in compute_rime_slant_keys(sounds)
    )


def get_pair_count(first: str, second: str) -> int:
    """Return the number of corpus poems that rhyme the words `first` and `second`."""
    return int(load_rhyme_statistics().count_word_pair(make_pair_key(normalize_word(first), normalize_word(second))))


def _get_stressed_rimes(word: str, pronouncer: Pronouncer) -> list[Phones]:
    return [rime.sounds for rime in get_word_rimes(normalize_word(word), pronouncer) if not rime.lag]
