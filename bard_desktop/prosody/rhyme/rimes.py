"""Extraction of rimes, the rhyming phones of a word or line ending."""

import re
from functools import lru_cache
from typing import NamedTuple

from bard_desktop.prosody.pronunciation.lookup_keys import HINT_SEPARATOR, NOUN, VERB, get_context_key
from bard_desktop.prosody.pronunciation.phones import Phones, Pronunciation, apply_stress, find_vowel_indices, is_vowel
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.scansion.segmentation import Correction
from bard_desktop.prosody.tokenizer import normalize_word, split_words

SCHWA = "AX"

# Enclitics: words that can attach to the previous word, as "it" does when "know it" rhymes with "poet".
_ENCLITIC = re.compile(
    "it|is|us|him|her|his|them|'?em|me|thee|he|she|we|be|you|ye|one|in|on|of|to|for|at|not|so|all|sir|man|men|up|are"
    "|was|there|too|out|then|i"
)
_ONSET = re.compile(r"(S )?[PTK] [RW]|(S )?[PK] [LY]|[BGF] [RL]|(D|TH|SH) R|[DG] W|S [WPTKLMN]|(B|F|V|M|HH) Y")
_BEFORE_R = {"IY": "IH", "EY": "EH", "OW": "AO", "UW": "UH"}


class LineEnding(NamedTuple):
    """The last `word` of a line and, if that is an enclitic, the preceding `host` word."""

    word: str
    host: str = ""
    stress: str = ""
    """The user's stress correction for `word`, or ""."""


class Rime(NamedTuple):
    """The phones from a vowel to the end of the word (`sounds`), and the consonants before that vowel (`onset`)."""

    onset: Phones
    sounds: Phones
    lag: int = 0
    """Syllables between the last stress and the vowel: 1 for the end of "morning", 2 for the end of "memory"."""


@lru_cache(maxsize=1 << 16)
def extract_line_ending(text: str, corrections: tuple[Correction, ...] = ()) -> LineEnding:
    """Return the ending of the line `text`, with the last of `corrections` that applies to its final word."""
    spans = split_words(text)
    words = [normalize_word(word.text) for word in spans]
    if not words:
        return LineEnding("")
    last_word = words.pop()
    is_enclitic = words and _ENCLITIC.fullmatch(last_word) and words[-1] not in ("the", "a", "an")
    corrected_stresses = [
        correction.stress
        for correction in corrections
        if (normalize_word(correction.word), correction.occurrence) == (last_word, words.count(last_word))
    ]
    key = get_context_key(text, spans, len(words))
    if key.partition(HINT_SEPARATOR)[2] not in ("", NOUN, VERB):  # A stress pair rhymes with either stress.
        last_word, is_enclitic = key, False
    return LineEnding(last_word, words[-1] if is_enclitic else "", corrected_stresses[-1] if corrected_stresses else "")


def is_contracted(pronunciation: Pronunciation) -> bool:
    """Return whether `pronunciation` has an elision that occurs only in verse: "po't" or "heav'n", but not "pow'r"."""
    if pronunciation.change == "smoothed":
        return pronunciation.phones[find_vowel_indices(pronunciation.phones)[-1] + 1 :][:1] not in (("R",), ("L",))
    return pronunciation.change == "clipped"


@lru_cache(maxsize=1 << 16)
def get_word_rimes(word: str, pronouncer: Pronouncer, stress: str = "") -> tuple[Rime, ...]:
    """Return the distinct rimes of `word`, default pronunciation first. A non-empty `stress` overrides its stress."""
    pronunciations = pronouncer.get_pronunciations(word) if word else ()
    # A weak form, such as "fer" for "for", does not occur at the end of a line.
    strong_forms = [pronunciation for pronunciation in pronunciations if "1" in pronunciation.stress] or pronunciations
    phone_sequences = [pronunciation.phones for pronunciation in strong_forms if not is_contracted(pronunciation)]
    if stress:
        same_length = [
            pronunciation
            for pronunciation in pronouncer.get_verse_pronunciations(word)
            if len(pronunciation.stress) == len(stress)
        ]
        same_stress = [
            pronunciation.phones
            for pronunciation in same_length
            if pronunciation.stress.replace("2", "0") == stress.replace("2", "0")
        ]
        phone_sequences = same_stress or [
            apply_stress(same_length[0].phones if same_length else phone_sequences[0], stress)
        ]
    return tuple(dict.fromkeys(rime for phones in phone_sequences for rime in extract_rimes(phones)))


@lru_cache(maxsize=1 << 12)
def get_mosaic_rimes(ending: LineEnding, pronouncer: Pronouncer) -> tuple[Rime, ...]:
    """Return the stressed rimes that span `ending.host` and `ending.word`."""
    if not ending.host or ending.stress == "1":
        return ()
    reduced_forms = [
        tuple(phone[:-1] + "0" if is_vowel(phone) else phone for phone in pronunciation.phones)
        for pronunciation in pronouncer.get_pronunciations(ending.word)
    ]
    reduced_forms += [phones[1:] for phones in reduced_forms if phones[0] == "HH"]
    reduced_forms += [
        tuple("AH0" if phone in ("AE0", "EH0", "AA0", "OH0", "UW0") else phone for phone in form)
        for form in reduced_forms
    ]
    hosts = pronouncer.get_pronunciations(ending.host)
    rimes = (
        rime
        for host in hosts
        for phones in reduced_forms
        for rime in extract_rimes(host.phones + phones)
        if not rime.lag
    )
    return tuple(dict.fromkeys(rimes))


def extract_rimes(phones: Phones) -> list[Rime]:
    """Return the rimes of `phones` from the last stress, the last primary stress and an unstressed final syllable."""
    vowel_indices = find_vowel_indices(phones)
    if not vowel_indices:
        return [Rime((), phones)] if phones else []
    stressed_indices = [index for index in vowel_indices if phones[index][-1] != "0"] or vowel_indices[-1:]
    # CMUdict gives a secondary stress to some unstressed endings, such as that of "bravery".
    if len(stressed_indices) > 1 and phones[-1] == "IY2":
        stressed_indices.pop()
    primary_indices = [index for index in stressed_indices if phones[index][-1] == "1"]
    lags = dict.fromkeys([stressed_indices[-1], *primary_indices[-1:]], 0)
    lags.setdefault(vowel_indices[-1], len(vowel_indices) - 1 - vowel_indices.index(stressed_indices[-1]))
    return [
        Rime(_extract_onset(phones, index), _normalize_rime_phones(phones[index:], lag > 0), lag)
        for index, lag in lags.items()
    ]


def _extract_onset(phones: Phones, vowel_index: int) -> Phones:
    start = vowel_index
    while start and not is_vowel(phones[start - 1]):
        start -= 1
    onset = phones[start:vowel_index]
    if not onset and start and phones[start - 1].startswith("ER"):
        return ("R",)
    while start and len(onset) > 1 and not _ONSET.fullmatch(" ".join(onset)):
        onset = onset[1:]
    return onset


def _normalize_rime_phones(phones: Phones, is_unstressed: bool) -> Phones:
    """Return `phones` without stress digits, merging the distinctions that do not affect rhyme."""
    sounds: list[str] = []
    for phone in phones:
        sound = phone.rstrip("012")
        if phone in ("AH0", "IH0") and (sounds or is_unstressed):
            sounds.append(SCHWA)
        elif sound == "ER" and sounds[-1:] in (["AY"], ["AW"]):  # merges "higher" with "hire", "flower" with "flour"
            sounds.append("R")
        elif sound == "ER":
            sounds += [SCHWA if phone == "ER0" and (sounds or is_unstressed) else "ER", "R"]
        elif sound == "R" and sounds:
            sounds[-1:] = [_BEFORE_R.get(sounds[-1], sounds[-1])] + ["R"] * (sounds[-1] != "R")
        else:
            sounds.append(sound)
    return tuple(sounds)
