"""Pronunciations that a diacritic determines: a stress mark, a diaeresis, or a pronounced final vowel."""

import re
from collections.abc import Sequence

from bard_desktop.prosody.pronunciation.g2p import predict_phones
from bard_desktop.prosody.pronunciation.phones import (
    Phones,
    apply_stress,
    demote_primary_stress,
    extract_stress,
    is_vowel,
)
from bard_desktop.prosody.pronunciation.syllabification import compute_syllable_spans
from bard_desktop.prosody.tokenizer import strip_accents

_STRESS_MARK = re.compile("[áéíóúýàèìòù]")
_FRENCH_ENDING = re.compile("é(e|s|es|'s)?$|è.{1,2}es?$")
_DIAERESIS = re.compile("(?<=[aeio])[äëïöü]")


def apply_stress_mark(word: str, entries: Sequence[Phones]) -> list[Phones]:
    """Return `entries` stressed on the one accented vowel of `word` ("contént"), or [] if no accent marks a stress."""
    marks = list(_STRESS_MARK.finditer(word))
    if len(marks) != 1 or _FRENCH_ENDING.search(word):
        return []

    def find_marked_syllable(phones: Phones) -> int:
        return sum(end <= marks[0].start() for _, end in compute_syllable_spans(word, phones))

    if matches := [phones for phones in entries if extract_stress(phones).find("1") == find_marked_syllable(phones)]:
        return matches
    index, stress = find_marked_syllable(entries[0]), extract_stress(entries[0]).replace("1", "2")
    if marks[0].group() == "é" and index == 0:  # A French spelling, as in "élite".
        return []
    return [apply_stress(entries[0], f"{stress[:index]}1{stress[index + 1 :]}")]


def add_marked_vowel(word: str, entries: Sequence[Phones], is_listed: bool) -> Phones | None:
    """Return `entries[0]` with the syllable that a diacritic adds ("rosé", "noösphere"), or None if none is missing."""
    if word.endswith(("é", "ë")) and not any(is_vowel(phones[-1]) for phones in entries):
        return (*entries[0], "EY2" if word.endswith("é") else "IY0")
    if not is_listed and (match := _DIAERESIS.search(word)):
        head, tail = (predict_phones(strip_accents(part)) for part in (word[: match.start()], word[match.start() :]))
        if len(extract_stress(head + tail)) > len(extract_stress(entries[0])):
            return head + demote_primary_stress(tail)
    return None
