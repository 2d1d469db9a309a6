"""Phonetic similarity between two line endings, graded from perfect rhyme to consonance."""

from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from bard_desktop.prosody.pronunciation.british import convert_to_british
from bard_desktop.prosody.pronunciation.phones import Phones, is_vowel
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.rhyme.rimes import (
    SCHWA,
    LineEnding,
    Rime,
    extract_rimes,
    get_mosaic_rimes,
    get_word_rimes,
    is_contracted,
)
from bard_desktop.prosody.rhyme.spelling import extract_spelled_rime, get_modernized_phones


class Similarity(IntEnum):
    """Similarity grades, closest first. The lowercase member names are feature names in schemes.json."""

    PERFECT = 0
    SAME_SOUND = 1  # sea, see
    SAME_WORD = 2
    OLD_READING = 3  # requires an obsolete spelling or an archaic syllable count
    PROMOTED = 4  # sea, eternity
    PROMOTED_OLD = 5  # die, memory
    BOTH_PROMOTED = 6  # history, eternity
    EYE = 7  # love, prove
    NEAR_VOWEL = 8  # soul, all; or between the same consonants, as in hall, hill
    NEAR_CONSONANT = 9  # time, mine
    WRENCHED = 10  # sing, morning
    CONSONANCE = 11  # bridge, grudge
    NONE = 12


class RimeMatch(NamedTuple):
    """A similarity grade, and the phones of the two rimes that produced it, in sorted order."""

    similarity: Similarity
    left: Phones = ()
    right: Phones = ()


def _parse_symmetric_pairs(text: str) -> frozenset[tuple[str, str]]:
    pairs = [pair.split("-") for pair in text.split()]
    return frozenset((first, second) for pair in pairs for first, second in (pair, pair[::-1]))


_VOWELS = frozenset(
    {"AA", "AE", "AH", "AO", "AW", "AY", "EH", "ER", "EY", "IH", "IY", "OH", "OW", "OY", "UH", "UW", SCHWA}
)
# Vowel pairs that are phonetically adjacent, or were before the end of the Great Vowel Shift.
_NEAR_VOWELS = _parse_symmetric_pairs(
    "AA-AO AA-AE AA-AH AA-OW AA-EY AA-ER AA-EH AE-EY AE-EH AE-AO AH-AO AH-OW AH-UH AH-UW AO-OW AO-UH AO-ER AO-AW AW-OW "
    "AW-UW AY-OY AY-IH AY-IY EH-EY EH-IY EH-IH EH-ER EY-IY IH-IY IH-ER OW-UW UH-UW OH-AH OH-AO OH-OW OH-AA OH-AE OH-UH"
)
# The stricter pairs for rimes with no coda except a plural -s: "now" and "know", but not "day" and "tree".
_NEAR_OPEN_VOWELS = _parse_symmetric_pairs("AW-OW OW-UW AW-UW AY-OY AA-AO AO-OW")
_SHORT_VOWELS = frozenset({"AA", "AE", "AH", "EH", "IH", "OH", "UH"})
_COMMON_CONSONANTS = frozenset({"T", "D", "N", "L", "R", "S"})
_NEAR_CONSONANTS = _parse_symmetric_pairs(
    "M-N N-NG M-NG S-Z F-V TH-DH T-D P-B K-G CH-JH SH-ZH P-T T-K P-K B-D D-G B-G F-TH V-DH S-TH S-SH SH-CH Z-ZH Z-DH "
    "D-DH"
)


@lru_cache(maxsize=1 << 15)
def get_ending_rimes(ending: LineEnding, pronouncer: Pronouncer) -> tuple[tuple[Rime, bool], ...]:
    """Return (rime, is archaic) for each rime of `ending`. Archaic rimes need an old spelling or a poetic licence."""
    modern_rimes = get_word_rimes(ending.word, pronouncer, ending.stress) + get_mosaic_rimes(ending, pronouncer)
    if ending.stress:
        return tuple((rime, False) for rime in modern_rimes)
    pronunciations = pronouncer.get_verse_pronunciations(ending.word)
    # Older verse adds a syllable to "rememberèd" or "temptati-on" and rhymes on the final one.
    expanded_phones = [
        pronunciation.phones
        for pronunciation in pronunciations
        if pronunciation.change in ("sounded", "stretched") and not is_vowel(pronunciation.phones[-1])
    ]
    archaic_rimes = [rime for phones in expanded_phones for rime in extract_rimes(phones) if rime.lag > 1]
    for pronunciation in filter(is_contracted, pronouncer.get_pronunciations(ending.word)):
        archaic_rimes += extract_rimes(pronunciation.phones)
    if ending.word not in pronouncer.user_dictionary:
        for phones in get_modernized_phones(ending.word):
            archaic_rimes += extract_rimes(convert_to_british(ending.word, phones) if pronouncer.british else phones)
    rimes = dict.fromkeys(archaic_rimes, True) | dict.fromkeys(modern_rimes, False)
    return tuple(rimes.items())


def compare_endings(first: LineEnding, second: LineEnding, pronouncer: Pronouncer) -> RimeMatch:
    """Return the closest match between any rime of `first` and any rime of `second`."""
    if not first.word or not second.word:
        return RimeMatch(Similarity.NONE)
    if first.word == second.word:
        # Identical enclitics rhyme if their host words do: "know it" and "show it".
        mosaic_similarities = [
            _compare_rimes(first_rime, second_rime)
            for first_rime in get_mosaic_rimes(first, pronouncer)
            for second_rime in get_mosaic_rimes(second, pronouncer)
        ]
        return RimeMatch(
            Similarity.PERFECT
            if first.host != second.host and Similarity.PERFECT in mosaic_similarities
            else Similarity.SAME_WORD
        )
    best = RimeMatch(Similarity.NONE)
    for first_rime, is_first_archaic in get_ending_rimes(first, pronouncer):
        for second_rime, is_second_archaic in get_ending_rimes(second, pronouncer):
            similarity = _compare_rimes(first_rime, second_rime)
            if similarity <= best.similarity and similarity != Similarity.NONE:
                similarity = (
                    max(similarity, Similarity.OLD_READING) if is_first_archaic or is_second_archaic else similarity
                )
                best = min(best, RimeMatch(similarity, *sorted((first_rime.sounds, second_rime.sounds))))
    if best.similarity > Similarity.EYE and _is_eye_rhyme(first.word, second.word, pronouncer):
        return best._replace(similarity=Similarity.EYE)
    return best


def compute_rime_slant_keys(sounds: Phones) -> set[Phones]:
    """Return keys for the stressed rime `sounds`. Two rimes that share a key form at least a slant rhyme."""
    vowel, tail = sounds[0], sounds[1:]
    keys = {sounds} | {("/".join(sorted(pair)), *tail) for pair in _get_near_vowel_pairs(tail) if vowel in pair}
    if _is_consonance_audible(vowel, tail):
        keys.add(("*", *tail))
    for index, phone in enumerate(tail):
        near_pairs = [pair for pair in _NEAR_CONSONANTS if phone in pair]
        keys |= {(vowel, *tail[:index], "/".join(sorted(pair)), *tail[index + 1 :]) for pair in near_pairs}
    return keys


def _is_eye_rhyme(first: str, second: str, pronouncer: Pronouncer) -> bool:
    """Return whether `first` and `second` have the same spelling from the stressed vowel: "laughter" and "daughter"."""
    syllable_count = 1 + any(
        all(pronunciation.stress.endswith("10") for pronunciation in pronouncer.get_pronunciations(word))
        for word in (first, second)
    )
    spelled_rime = extract_spelled_rime(first, syllable_count)
    return len(spelled_rime) > 1 and spelled_rime == extract_spelled_rime(second, syllable_count)


def _get_near_vowel_pairs(tail: Phones) -> frozenset[tuple[str, str]]:
    return _NEAR_OPEN_VOWELS if tail in ((), ("Z",)) else _NEAR_VOWELS


def _is_consonance_audible(vowel: str, tail: Phones) -> bool:
    """Return whether `tail` suffices for consonance. One common consonant after a long `vowel` ("night") does not."""
    return tail not in ((), ("Z",)) and (len(tail) > 1 or tail[0] not in _COMMON_CONSONANTS or vowel in _SHORT_VOWELS)


@lru_cache(maxsize=1 << 14)
def _compare_rimes(first_rime: Rime, second_rime: Rime) -> Similarity:
    if first_rime.lag or second_rime.lag:
        return _compare_weak_rimes(*sorted((first_rime, second_rime), key=lambda rime: rime.lag))
    if first_rime.sounds == second_rime.sounds:
        return Similarity.SAME_SOUND if first_rime.onset == second_rime.onset else Similarity.PERFECT
    vowels, tail, other_tail = (
        (first_rime.sounds[0], second_rime.sounds[0]),
        first_rime.sounds[1:],
        second_rime.sounds[1:],
    )
    if tail == other_tail:
        if vowels in _get_near_vowel_pairs(tail) or (tail and first_rime.onset == second_rime.onset != ()):
            return Similarity.NEAR_VOWEL
        return (
            Similarity.CONSONANCE if all(_is_consonance_audible(vowel, tail) for vowel in vowels) else Similarity.NONE
        )
    if vowels[0] == vowels[1]:
        # Disyllabic rimes match if their vowels and final syllables do: "silver" and "river".
        has_same_final_syllable = _slice_from_next_vowel(tail) == _slice_from_next_vowel(other_tail) != ()
        return (
            Similarity.NEAR_CONSONANT
            if has_same_final_syllable or _is_similar_tail(tail, other_tail)
            else Similarity.NONE
        )
    return Similarity.NONE


def _slice_from_next_vowel(tail: Phones) -> Phones:
    return next((tail[index:] for index, phone in enumerate(tail) if phone in _VOWELS), ())


def _compare_weak_rimes(first_rime: Rime, second_rime: Rime) -> Similarity:
    """Compare the unstressed `second_rime` with `first_rime`, whose `lag` must be no greater."""
    vowels, tail = {first_rime.sounds[0], second_rime.sounds[0]}, first_rime.sounds[1:]
    if tail != second_rime.sounds[1:] or first_rime.lag == 1:
        return Similarity.NONE
    is_same_vowel = len(vowels) == 1
    if SCHWA in vowels and tail:
        is_same_vowel |= bool(vowels & ({"ER"} if tail[0] == "R" else {"AH", "EH", "IH"}))
        is_archaic_match = tail[0] in ("N", "L") and bool(
            vowels & {"AA", "AE", "AO", "OH", "OW"}
        )  # "alone" and "union"
    else:
        is_archaic_match = vowels == {"IY", "AY"} or (bool(tail) and tuple(vowels) in _NEAR_VOWELS)
    if second_rime.lag == 1:
        return Similarity.WRENCHED if is_same_vowel else Similarity.NONE
    if not (is_same_vowel or is_archaic_match):
        return Similarity.NONE
    return (
        Similarity.BOTH_PROMOTED
        if first_rime.lag
        else Similarity.PROMOTED
        if is_same_vowel
        else Similarity.PROMOTED_OLD
    )


def _is_similar_tail(first: Phones, second: Phones) -> bool:
    """Return whether the post-vowel phones `first` and `second` differ by one minor substitution or insertion."""
    if len(first) == len(second):
        differences = [pair for pair in zip(first, second, strict=True) if pair[0] != pair[1]]
        if differences in ([("S", "Z"), ("T", "D")], [("Z", "S"), ("D", "T")]):  # "sufficed" and "despised"
            return True
        return len(differences) == 1 and (differences[0] in _NEAR_CONSONANTS or set(differences[0]) <= _VOWELS)
    shorter, longer = sorted((first, second), key=len)
    if len(longer) - len(shorter) > 1:
        return False
    if not shorter:
        return longer == ("Z",)
    extra_index = next((index for index, phone in enumerate(shorter) if phone != longer[index]), len(shorter))
    if longer[extra_index + 1 :] != shorter[extra_index:]:
        return False
    return longer[extra_index] in (
        ("S", "Z", "T", "D") if extra_index == len(shorter) else ("R", "L", "Y", "P", "T", "D", "G", SCHWA)
    )
