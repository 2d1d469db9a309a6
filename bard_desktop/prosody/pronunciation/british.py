"""Conversion of CMUdict's American pronunciations to Southern British.

It adds one vowel to ARPAbet: OH, the short o of "lot". R is retained after the vowels of "near", "care", "poor" and
"fire", where it represents their offglide.
"""

import re

from bard_desktop.prosody.pronunciation.dictionary import load_supplement
from bard_desktop.prosody.pronunciation.phones import Phones, add_plural_suffix, is_vowel

_BROAD_A = re.compile(
    r"(?:^|[^o])a(?:ft|ugh|l[fv]|sk|sp(?!e)|st(?!i[c]|ro|on)|ths?$)|(?:cl|gl|gr|br|p)ass(?!i[cov]|en|ag)|(?:st|ch)aff"
    r"|(?:d|ch|gl|l|tr|pr|adv|enh|fr)anc(?:e|ing)|(?:pl|gr|ch|sl|adv)ant|(?:br|bl)anch|(?:comm|dem)and|[sx]ampl"
    r"|^(?:aunt|answer|can't|shan't|rather)"
)
_FLAT_A = re.compile(r"^(?:hath|hast|maths?|asps?)$")
_SHORT_O = re.compile(r"o(?!r|ugh[t]|a)|(?:w|wh|qu)a(?![lruwy]|ter)|(?:sw|w|qu)all?[oi]")


def _convert_vowel(word: str, phones: Phones, index: int) -> str:
    vowel, stress = phones[index][:-1], phones[index][-1]
    before_r = phones[index + 1 : index + 2] == ("R",)
    if vowel == "AE" and stress != "0" and _BROAD_A.search(word) and not _FLAT_A.match(word):
        return "AA" + stress
    if vowel in ("AA", "AO") and (re.search("orr", word) if before_r else _SHORT_O.search(word)):
        return "OH" + stress
    if vowel == "AA" and not before_r and re.search("a[uw]|ought|all|alk", word):
        return "AO" + stress
    return phones[index]


def look_up_british_phones(word: str) -> tuple[Phones, ...]:
    """Return the British-specific entries for `word` or its plural. Pass each to `convert_to_british` before use."""
    entries = load_supplement("british")
    return tuple(entries.get(word) or map(add_plural_suffix, entries.get(word.removesuffix("s").removesuffix("'"), ())))


def convert_to_british(word: str, phones: Phones) -> Phones:
    british_phones: list[str] = []
    for index, phone in enumerate(phones):
        before_vowel = index + 1 < len(phones) and is_vowel(phones[index + 1])
        if phone == "ER0":
            british_phones += ["AH0", "R"] if before_vowel else ["AH0"]
        elif is_vowel(phone):
            british_phones.append(_convert_vowel(word, phones, index))
        elif phone != "R" or before_vowel or not british_phones or british_phones[-1][:2] not in ("AA", "AO"):
            british_phones.append(phone)
    if british_phones[-2:] == ["IY1", "AH0"] and word.endswith("a"):
        british_phones[-2:] = ["IH1", "R"]  # "idea" rhymes with "fear"
    return tuple(british_phones)
