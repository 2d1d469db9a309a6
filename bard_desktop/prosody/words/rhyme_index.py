"""An index of the vocabulary by rime. It is prebuilt, because pronouncing every word takes seconds."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from operator import ne

from bard_desktop.prosody.pronunciation.phones import Phones, extract_stress, find_vowel_indices
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.rhyme.rimes import SCHWA, Rime, get_word_rimes
from bard_desktop.prosody.rhyme.similarity import compute_rime_slant_keys
from bard_desktop.prosody.words.vocabulary import VocabularyEntry, read_table

# Key prefix for an unstressed final syllable that can be promoted to a beat, as in "memory".
_WEAK_PREFIX = "~"
# Key prefix for the vowels of a word from its primary stress on.
_VOWELS_PREFIX = "="


class RhymeIndex:
    """Retrieves rhyme candidates by rime. The caller confirms and classifies them with `classify_rhyme`."""

    def __init__(self, rows: Iterable[list[str]]) -> None:
        self._words_by_key = dict(rows)
        self._rimes_by_bucket: dict[tuple[object, ...], list[Phones]] = defaultdict(list)
        for sounds in (
            tuple(key.split()) for key in self._words_by_key if not key.startswith((_WEAK_PREFIX, _VOWELS_PREFIX))
        ):
            for bucket_key in _get_bucket_keys(sounds):
                self._rimes_by_bucket[bucket_key].append(sounds)

    def _get_words(self, keys: Iterable[str]) -> set[str]:
        return {word for key in keys for word in self._words_by_key.get(key, "").split()}

    def find_full_matches(self, rimes: Iterable[Rime]) -> set[str]:
        return self._get_words(" ".join(rime.sounds) for rime in rimes if not rime.lag)

    def find_promoted_matches(self, rimes: Iterable[Rime]) -> set[str]:
        """Return the words that match a stressed rime in `rimes` with an unstressed final syllable, or the reverse."""
        return self._get_words(_WEAK_PREFIX * (not rime.lag) + " ".join(rime.sounds) for rime in rimes if rime.lag != 1)

    def find_multisyllabic_matches(self, phones: Phones) -> set[str]:
        """Return the words that share the vowels of `phones` over several syllables, and its final consonants."""
        return self._get_words(_compute_vowel_keys(phones))

    def find_slant_matches(self, rimes: Iterable[Rime]) -> set[str]:
        """Return the words whose rime differs in one phone from a stressed rime in `rimes` and shares a slant key."""
        words: set[str] = set()
        for sounds in {rime.sounds for rime in rimes if not rime.lag}:
            keys = compute_rime_slant_keys(sounds)
            same_bucket = (
                other for bucket_key in _get_bucket_keys(sounds) for other in self._rimes_by_bucket.get(bucket_key, ())
            )
            near_rimes = (other for other in same_bucket if sum(map(ne, sounds, other, strict=False)) == 1)
            words |= self._get_words(" ".join(other) for other in near_rimes if keys & compute_rime_slant_keys(other))
        return words


def _compute_vowel_keys(phones: Phones) -> set[str]:
    """Return the multisyllabic key of `phones`, or no key unless its rime has two stresses or three syllables."""
    indices = find_vowel_indices(phones)[max(extract_stress(phones).find("1"), 0) :]
    # CMUdict gives a secondary stress to some reduced vowels, such as the second of "hospital".
    vowels = [
        SCHWA
        if phones[index] in ("AH0", "IH0") or (phones[index] == "IH2" and index != indices[-1])
        else phones[index][:-1]
        for index in indices
    ]
    if len(vowels) < 2 or (len(vowels) == 2 and phones[indices[-1]].endswith("0")):
        return set()
    return {_VOWELS_PREFIX + " ".join([*vowels, *phones[indices[-1] + 1 :]])}


def _get_bucket_keys(sounds: Phones) -> tuple[tuple[object, ...], ...]:
    """Return both bucket keys of the rime `sounds`. A slant rhyme differs in one phone, so it shares one key."""
    return (sounds[0], len(sounds)), sounds[1:]


@cache
def load_rhyme_index(british: bool) -> RhymeIndex:
    return RhymeIndex(read_table(get_index_filename(british)))


def get_index_filename(british: bool) -> str:
    return f"rhymes-{'british' if british else 'american'}.tsv.gz"


def compute_index_keys(entry: VocabularyEntry, pronouncer: Pronouncer) -> set[str]:
    """Return the index keys of `entry`.

    The set is empty for articles, and for possessives and archaic inflections ("dimm'd"), which duplicate other forms.
    """
    word = entry.word.lower()
    if (
        word in ("a", "an", "the")
        or "NN'S" in entry.tags
        or (entry.archaic and entry.is_content and entry.lemma != word)
    ):
        return set()
    return _compute_vowel_keys(pronouncer.get_pronunciations(word)[0].phones) | {
        _WEAK_PREFIX * (rime.lag > 1) + " ".join(rime.sounds)
        for rime in get_word_rimes(word, pronouncer)
        if rime.lag != 1
    }
