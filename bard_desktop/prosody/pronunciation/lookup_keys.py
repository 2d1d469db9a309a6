"""Pronunciation lookup keys, which encode the capitalization and word context that normalization discards.

A key is a normalized word, optionally followed by "|" and a hint. The hint is NOUN, VERB, or the text to pronounce.
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from bard_desktop.common.paths import RESOURCES_DIRECTORY
from bard_desktop.prosody.pronunciation.dictionary import look_up_phones
from bard_desktop.prosody.pronunciation.numerals import get_unit_name, parse_roman_numeral
from bard_desktop.prosody.tokenizer import WordSpan, normalize_word

HINT_SEPARATOR = "|"
NOUN, VERB = "noun", "verb"

_CAPITALS = re.compile(r"([A-Z]{2,6})(['’]?s)?")
# Initialisms that are also dictionary words or names.
_AMBIGUOUS_INITIALISM = re.compile("US|IT|AI|ID|ER|LA|UN|EU|PA|OD|OS|ETA|UPS|IRA|ABS|AC|AD|ED|EP|IP|OT|MIT|DOA")
_PRONOUNCEABLE = re.compile(
    r"(?:[^aeiou]|s?[cpt][hlrw]|[bdfg][lr]|[stw]h|s[ckmnptw])?[aeiouy]+"
    r"(?:(?:[^aeiouy]{1,3}[aeiouy]+)+[^aeiouy]?|[^aeiouy]|[lmnrs][^aeiouy]|[cst]h|ck|[^aeiouy]s)"
)
_BEFORE_NOUN = re.compile(
    r"an?|the|my|thy|your|his|its|our|their|whose|no|every|each|any|another|of|for|with|without|in|into|on|from|by|at"
    r"|new|old|own|first|last|great|good|bad|\w{4,}'s"
)
_BEFORE_VERB = re.compile(
    r"i|we|they|he|she|who|to|will|shall|would|should|could|can|cannot|may|might|must|do|does|did|doth|never|please"
    r"|let's|\w+n't|\w+'(?:ll|d)"
)
_MONARCH = re.compile("Henry|George|Charles|James|Edward|Richard|William|Elizabeth|Mary|Louis|Philip|Paul|Pius|Leo")
_BEFORE_CARDINAL = re.compile(
    "(?i)act|scene|part|book|chapter|canto|psalm|sonnet|war|volume|vol|page|number|phase|stage|type|class|mark|grade"
    "|level|section|title|apollo|vatican|bowl|episode|rocky|the|an?|at|in|on|of|to|by|and|from|till"
)
# Abbreviations whose reading depends on a following number, or on a preceding one.
_BEFORE_NUMBER = {"no": "number", "p": "page", "vol": "volume", "ch": "chapter"}
_AFTER_NUMBER = {"am": "a.m.", "ad": "a.d.", "mph": "miles-an-hour"}


@cache
def _load_stress_pairs() -> frozenset[str]:
    rows = (RESOURCES_DIRECTORY / "ear" / "stress_pairs.txt").read_text("utf-8").splitlines()
    words = [word for row in rows if not row.startswith("#") for word in row.split()]
    plural_stems = [re.sub("(?<=[^aeiou])y$", "ie", word) + "e" * word.endswith(("s", "x", "h")) for word in words]
    return frozenset([*words, *(stem + "s" for stem in plural_stems)])


def is_stress_pair(word: str) -> bool:
    """Return whether the stress of the normalized `word` depends on its part of speech, as in "record"."""
    return word in _load_stress_pairs()


def format_letter_names(letters: str) -> str:
    """Return the key that pronounces `letters` one by one: "n.h.s." for "nhs"."""
    return "".join(letter + "." for letter in letters)


@lru_cache(maxsize=1 << 16)
def get_lookup_key(word: str) -> str:
    """Return the context-free key of `word`. Capitals mark an initialism or a Roman numeral. This is idempotent."""
    key = normalize_word(word)
    if not (match := _CAPITALS.fullmatch(word)):
        return key
    capitals, letters = match[1], match[1].lower()
    if not match[2] and (value := parse_roman_numeral(capitals)):
        return f"{key}{HINT_SEPARATOR}{value}"
    is_word = look_up_phones(letters) or (len(letters) > 3 and _PRONOUNCEABLE.fullmatch(letters))
    if is_word and not _AMBIGUOUS_INITIALISM.fullmatch(capitals):
        return key
    return f"{key}{HINT_SEPARATOR}{format_letter_names(letters)}{"'s" * bool(match[2])}"


def _find_context_hint(text: str, words: Sequence[WordSpan], index: int, key: str) -> str:
    """Return the hint implied by the neighbors of `words[index]`, or "". `key` is the normalized word."""
    word = words[index]
    previous = words[index - 1].text if index and text[words[index - 1].end : word.start].isspace() else ""
    if is_stress_pair(key):
        previous = normalize_word(previous)
        return VERB if _BEFORE_VERB.fullmatch(previous) else NOUN if _BEFORE_NOUN.fullmatch(previous) else ""
    if key in _BEFORE_NUMBER and re.match(r"\. ?\d", text[word.end : word.end + 3]):
        return _BEFORE_NUMBER[key]
    if previous[-1:].isdecimal():
        return _AFTER_NUMBER.get(key) or get_unit_name(key, previous)
    if word.text[0] not in "IVX" or not previous.istitle() or _BEFORE_CARDINAL.fullmatch(previous):
        return "5" if word.text == "V" and previous.istitle() else ""
    numeral, possessive = re.fullmatch(r"(.*?)(['’]s)?", word.text).groups()  # type: ignore[union-attr]
    if numeral == "I":  # Usually the pronoun.
        has_title = index > 1 and words[index - 2].text in ("King", "Queen", "Pope")
        is_regnal = _MONARCH.fullmatch(previous) and (has_title or possessive or index == len(words) - 1)
    else:
        is_regnal = len(numeral) > 1 or _MONARCH.fullmatch(previous)
    value = parse_roman_numeral(numeral) if is_regnal else None
    return f"the-{value}th{"'s" * bool(possessive)}" if value else ""


def get_context_key(text: str, words: Sequence[WordSpan], index: int) -> str:
    """Return the key of `words[index]` in the line `text`."""
    word = words[index].text
    key = normalize_word(word)
    if hint := _find_context_hint(text, words, index, key):
        return f"{key}{HINT_SEPARATOR}{hint}"
    if word.islower():
        return key
    # In a run of uppercase words, "US" is the pronoun.
    has_capital_neighbor = any(
        len(other.text) > 1 and other.text.isupper()
        for other in words[max(index - 1, 0) : index + 2]
        if other.text != word
    )
    return key if (has_capital_neighbor or text.isupper()) and look_up_phones(key) else get_lookup_key(word)
