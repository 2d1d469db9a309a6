"""Pronunciation lookup: the user dictionary, then CMUdict, then derivation rules, then grapheme-to-phoneme."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice, product
from types import MappingProxyType

from bard_desktop.prosody.pronunciation import corpus_statistics
from bard_desktop.prosody.pronunciation.british import convert_to_british, look_up_british_phones
from bard_desktop.prosody.pronunciation.derivation import (
    add_syllabic_ed,
    derive_compound,
    derive_dropped_g,
    derive_phones,
)
from bard_desktop.prosody.pronunciation.diacritics import add_marked_vowel, apply_stress_mark
from bard_desktop.prosody.pronunciation.dictionary import look_up_phones, normalize_primary_stress, spell_letters
from bard_desktop.prosody.pronunciation.g2p import predict_phones
from bard_desktop.prosody.pronunciation.lookup_keys import HINT_SEPARATOR, NOUN, VERB, get_lookup_key, is_stress_pair
from bard_desktop.prosody.pronunciation.numerals import SYMBOL_NAMES, expand_numeral
from bard_desktop.prosody.pronunciation.phones import (
    Phones,
    Pronunciation,
    add_plural_suffix,
    apply_stress,
    demote_primary_stress,
    extract_stress,
    is_vowel,
)
from bard_desktop.prosody.pronunciation.user_dictionary import is_stress_pattern
from bard_desktop.prosody.pronunciation.variants import (
    CHANGE_PRIORS,
    POETIC_LICENCES,
    generate_conversions,
    generate_variants,
    select_base_forms,
)
from bard_desktop.prosody.tokenizer import normalize_word, strip_accents

__all__ = ["Pronouncer", "Pronunciation"]

_SOUNDED_ED = re.compile(r"(?<=..)[èéë]d(?=(ly|ness)?$)")
# A key such as "u.s.", or a word with no vowel that is not an interjection such as "psst".
_INITIALISM = re.compile(
    r"((?:[a-z]\.)+|(?!.*(.)\2(?:\2|[th]?$)|p?sh|ts[kt]|hm|mh|pf|nth|cwm)[b-df-hj-np-tv-xz]{2,6}?)('s)?"
)
_MIN_OTHER_CLASS_RARITY = 1.5  # of the verb stress where the context implies a noun, and the reverse
_PRIOR_COUNT = 3.0  # pseudo-count of the rule-based prior, relative to corpus counts
_MAX_COMMON_RARITY = 1.0  # a poetic licence up to this rarity counts as an ordinary pronunciation
_MIN_VARIANT_COST = 0.3  # applies to every pronunciation except the default
_MAX_COMPOUND_PRONUNCIATIONS = 8
# Respelled vowels that espeak would transcribe differently.
_RESPELLING_VOWELS = {
    "ah": "AA", "ay": "EY", "ee": "IY", "eh": "EH", "ih": "IH", "oh": "OW", "oo": "UW", "uh": "AH", "eye": "AY",
}  # fmt: skip


def _parse_respelling(notation: str) -> Phones:
    """Convert a respelling such as "her-MY-oh-nee" to phones. Uppercase syllables of `notation` are stressed."""
    phones: list[str] = []
    for syllable in notation.split("-"):
        letters = syllable.lower()
        stress = "1" if syllable.isupper() or "-" not in notation else "0"
        vowel = next((phone for spelling, phone in _RESPELLING_VOWELS.items() if spelling in letters), None)
        dictionary_phones = (
            look_up_phones(letters) if len(letters) > 2 or letters in ("my", "by", "go", "no", "so") else ()
        )
        syllable_phones = apply_stress(dictionary_phones[0] if dictionary_phones else predict_phones(letters), stress)
        phones += [vowel + stress if vowel and is_vowel(phone) else phone for phone in syllable_phones]
    return normalize_primary_stress(tuple(phones))[0]


def _rank_pronunciations(word: str, forms: list[tuple[Phones, str]], is_guessed: bool) -> tuple[Pronunciation, ...]:
    """Return the (phones, change) `forms` of `word` as pronunciations, sorted by ascending cost.

    Costs come from corpus counts, smoothed with the prior of each change.
    """
    changes: dict[Phones, str] = {}
    priors: dict[str, float] = {}
    for phones, change in forms:
        shape = corpus_statistics.get_metrical_shape(extract_stress(phones))
        if not change or shape not in priors:
            changes.setdefault(phones, change)
            priors.setdefault(shape, CHANGE_PRIORS[change] * (0.7 if priors and not change else 1))
    counts = corpus_statistics.get_shape_counts(word)
    smoothed_counts = {shape: counts.get(shape, 0) + _PRIOR_COUNT * prior for shape, prior in priors.items()}
    rarities = {
        phones: math.log(
            max(smoothed_counts.values())
            / smoothed_counts[corpus_statistics.get_metrical_shape(extract_stress(phones))]
        )
        for phones in changes
    }
    # The default is always a spoken form, even if the corpus prefers a contraction such as "heav'n".
    spoken_changes = ("", "shifted") if is_guessed else ("",)
    default = min((phones for phones, change in changes.items() if change in spoken_changes), key=rarities.__getitem__)
    changes[default] = ""
    costs = {phones: max(rarity - rarities[default], _MIN_VARIANT_COST) for phones, rarity in rarities.items()} | {
        default: 0.0
    }
    return tuple(
        Pronunciation(phones, extract_stress(phones), costs[phones], is_guessed, changes[phones], rarities[phones])
        for phones in sorted(changes, key=costs.__getitem__)
    )


def _reorder_by_word_class(ranked: Sequence[Pronunciation], is_noun: bool) -> tuple[Pronunciation, ...]:
    """Return the pronunciations of a stress pair with the noun stress as the default, or else the verb stress."""
    spoken = (pronunciation for pronunciation in ranked if pronunciation.change in ("", "converted"))
    default = next((pronunciation for pronunciation in spoken if pronunciation.stress.startswith("1") == is_noun), None)
    if default is None:
        return tuple(ranked)
    others = (
        replace(other, cost=max(other.cost, _MIN_OTHER_CLASS_RARITY), rarity=max(other.rarity, _MIN_OTHER_CLASS_RARITY))
        for other in ranked
        if other is not default
    )
    return replace(default, cost=0.0, change="", rarity=0.0), *others


@lru_cache(maxsize=1 << 12)
def _join_syllables(word: str) -> str:
    """Return the hyphenated `word` as one word if its hyphens separate syllables ("mer-cy"), or "" for a compound."""
    parts, joined = word.split("-"), word.replace("-", "")
    if parts[-1] == "ed":
        return joined[:-2] + "èd"
    has_bound_part = not all(map(corpus_statistics.is_attested, parts))
    entries = look_up_phones(joined) or (derive_phones(joined, 0) if not all(map(look_up_phones, parts)) else ())
    stresses = list(map(extract_stress, entries))
    if max(map(len, stresses), default=0) < len(parts):
        return ""
    return joined if has_bound_part or parts[0] in ("to", "a") or "2" not in stresses[0] else ""


class Pronouncer:
    """Cached pronunciation lookup. It is immutable and thread-safe: create a new one when a setting changes."""

    def __init__(self, british: bool = False, user_dictionary: Mapping[str, str] = MappingProxyType({})) -> None:
        self.british = british
        self.user_dictionary = MappingProxyType(
            {normalize_word(word): notation for word, notation in user_dictionary.items()}
        )
        self._get_cached_pronunciations = lru_cache(maxsize=1 << 16)(self._compute_pronunciations)

    def get_pronunciations(self, word: str) -> tuple[Pronunciation, ...]:
        """Return the ordinary pronunciations of `word`, including optional elisions. The default is first."""
        return self._get_cached_pronunciations(get_lookup_key(word))[0]

    def get_verse_pronunciations(self, word: str) -> tuple[Pronunciation, ...]:
        """Return the ordinary pronunciations of `word` and its poetic licences, such as an unmarked "lovèd"."""
        return self._get_cached_pronunciations(get_lookup_key(word))[1]

    def is_single_entry(self, word: str) -> bool:
        """Return whether the hyphenated `word` is a single word, such as "to-day" or "mer-cy", and not a compound."""
        word = normalize_word(word)
        return word in self.user_dictionary or bool(_join_syllables(word))

    def _compute_pronunciations(self, key: str) -> tuple[tuple[Pronunciation, ...], tuple[Pronunciation, ...]]:
        """Return (ordinary pronunciations, verse pronunciations) of the lookup `key`."""
        word, _, hint = key.partition(HINT_SEPARATOR)
        if hint not in ("", NOUN, VERB) and word not in self.user_dictionary:
            word = hint
        forms, is_guessed = self._get_forms(word)
        if self.british:
            forms = [(convert_to_british(word, phones), change) for phones, change in forms]
        ranked = _rank_pronunciations(word, forms, is_guessed)
        if hint in (NOUN, VERB):
            ranked = _reorder_by_word_class(ranked, hint == NOUN)
        return tuple(
            pronunciation
            for pronunciation in ranked
            if pronunciation.change not in POETIC_LICENCES or pronunciation.rarity <= _MAX_COMMON_RARITY
        ), ranked

    def _get_forms(self, word: str) -> tuple[list[tuple[Phones, str]], bool]:
        if user_phones := self._get_user_phones(word):
            return [(user_phones, "")], False
        return self._get_standard_forms(word)

    def _get_user_phones(self, word: str) -> Phones | None:
        notation = self.user_dictionary.get(word)
        if notation is None:
            base_word = word.removesuffix("'s")
            return add_plural_suffix(stem) if base_word != word and (stem := self._get_user_phones(base_word)) else None
        if not is_stress_pattern(notation):
            return _parse_respelling(notation)
        forms = [phones for phones, _ in self._get_standard_forms(word)[0]]
        closest_phones = min(
            forms,
            key=lambda phones: (abs(len(extract_stress(phones)) - len(notation)), extract_stress(phones) != notation),
        )
        return apply_stress(closest_phones, notation)

    def _get_standard_forms(self, word: str) -> tuple[list[tuple[Phones, str]], bool]:
        """Return the (phones, change) forms of `word` without its user entry, and whether they are G2P predictions."""
        spelling = SYMBOL_NAMES.get(word) or strip_accents(word)
        if "-" in spelling.strip("-"):
            if joined := _join_syllables(word):
                forms, is_guessed = self._get_standard_forms(joined)
                written_forms = [phones for phones, _ in forms if len(extract_stress(phones)) == word.count("-") + 1]
                if written_forms and forms[0][0] not in written_forms and not look_up_phones(word.partition("-")[2]):
                    return [(written_forms[0], "")], is_guessed  # "ev-er-y"
                return forms, is_guessed
            return self._join_compound_parts([part for part in word.split("-") if part])
        if re.search(r"\d", spelling):
            readings = [self._join_compound_parts(parts) for parts in expand_numeral(spelling)]
            return [form for forms, _ in readings for form in forms], readings[0][1]
        if (match := _INITIALISM.fullmatch(spelling)) and ("." in spelling or not look_up_phones(match[1])):
            phones = spell_letters(match[1].replace(".", ""))
            return [(add_plural_suffix(phones) if match[3] else phones, "")], False
        base_phones = (
            (look_up_british_phones(spelling) if self.british else ())
            or derive_dropped_g(spelling, -1)
            or look_up_phones(spelling)
            or derive_phones(spelling)
        )
        base_phones = base_phones or derive_compound(spelling, is_head=corpus_statistics.is_attested)
        is_guessed = not base_phones
        base_phones = (
            base_phones or derive_compound(spelling, is_head=lambda head: len(head) > 4) or (predict_phones(spelling),)
        )
        if _SOUNDED_ED.search(word):
            stem, suffix = spelling.rsplit("ed", 1)
            suffix_phones = {"": (), "ly": ("L", "IY0"), "ness": ("N", "AH0", "S")}[suffix]
            return [
                (add_syllabic_ed(pronunciation.phones) + suffix_phones, "")
                for pronunciation in self.get_pronunciations(stem + "ed")
                if not pronunciation.change
            ], is_guessed
        if word != spelling:
            if word.endswith(("é", "ë")):  # "résumé" is not "resume"
                base_phones = tuple(phones for phones in base_phones if is_vowel(phones[-1])) or base_phones
            if accented_phones := add_marked_vowel(word, base_phones, is_listed=bool(look_up_phones(spelling))):
                return [(accented_phones, "")], True
            if marked_phones := apply_stress_mark(word, base_phones):
                return [(phones, "") for phones in marked_phones], is_guessed
        forms = [form for phones in base_phones for form in select_base_forms(spelling, phones)]
        if is_stress_pair(spelling):
            forms += generate_conversions(list(base_phones))
        return forms + [
            form for phones, change in forms if not change for form in generate_variants(spelling, phones, is_guessed)
        ], is_guessed

    def _join_compound_parts(self, parts: Sequence[str]) -> tuple[list[tuple[Phones, str]], bool]:
        forms = []
        for pronunciations in islice(product(*map(self.get_pronunciations, parts)), _MAX_COMPOUND_PRONUNCIATIONS):
            *heads, last_phones = (pronunciation.phones for pronunciation in pronunciations)
            change = next((pronunciation.change for pronunciation in pronunciations if pronunciation.change), "")
            # The last part keeps its primary stress, because it carries the rhyme.
            forms.append(
                (tuple(phone for head in heads for phone in demote_primary_stress(head)) + last_phones, change)
            )
        return forms, any(self.get_pronunciations(part)[0].guessed for part in parts)
