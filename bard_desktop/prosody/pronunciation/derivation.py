"""Rule-based pronunciation of unlisted words from dictionary entries: affixes, contractions, compounds, spellings."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from bard_desktop.prosody.pronunciation import corpus_statistics
from bard_desktop.prosody.pronunciation.dictionary import look_up_phones
from bard_desktop.prosody.pronunciation.phones import (
    Phones,
    add_past_suffix,
    add_plural_suffix,
    demote_primary_stress,
    extract_stress,
    find_vowel_indices,
    is_vowel,
)

_MAX_WORD_LENGTH = 40

_DROPPED_G = re.compile(r"(.*[aeiouy].*in)'?")
# Words that are unrelated to the -ing form of the same spelling.
_NOT_DROPPED_G = re.compile("aspirin|basin|dentin|lain|robin|rosin|ruin|satin|matin|stalin|turin|putin|martin|marlin")

# (pattern, dictionary spelling) for British, obsolete and contracted spellings.
_RESPELLING_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"(?<=..)our", "or"), (r"(?<=[^aeiou])re(?=s?$)", "er"), (r"ence(?=s?$|less)", "ense"),
        (r"(?<=..[iy])s(?=e|ing|ation)", "z"), (r"(?<=..[aeiou])ll(?=ed|ing|er|ous|or)", "l"), (r"[ao]e(?=..)", "e"),
        (r"(?<=[aeiou])l(?=ful|ment|ness|$)", "ll"), (r"ogue", "og"), (r"mme$", "m"), (r"grey", "gray"),
        (r"oul", "ol"), (r"^sce", "ske"), (r"xion", "ction"), (r"ough(?=s?$)", "ow"), (r"(?<=..)ie$", "y"),
        (r"(?<=.)ick$", "ic"), (r"(?<=.)aun", "an"), (r"(?<=[aeioulnr])u(?=[aeiou])", "v"), (r"^v(?=[^aeiouy])", "u"),
        (r"y(?=[^aeiou])", "i"), (r"^in(?=...)", "en"), (r"(?<=..)ll$", "l"),
        (r"([^aeiou])(?:\1)e$", r"\1"), (r"(?<=[^aeiou][^aeiou])e$", ""), (r"(?<=[aeiou]{2}[^aeiou])e$", ""),
        (r"(?<=[eo]{2})e$|(?<=^[hmwy]e)e$|(?<=^she)e$", ""),
    ]
]  # fmt: skip
_SUFFIXES = {
    "'st": "S T", "st": "S T", "est": "AH0 S T", "eth": "AH0 TH", "'th": "TH", "ing": "IH0 NG", "er": "ER0",
    "'ll": "L", "'ve": "V", "'re": "R", "'t": "T", "ness": "N AH0 S", "less": "L AH0 S", "ly": "L IY0",
    "ful": "F AH0 L", "ment": "M AH0 N T", "some": "S AH0 M", "ward": "W ER0 D", "like": "L AY2 K", "ish": "IH0 SH",
    "able": "AH0 B AH0 L", "hood": "HH UH2 D", "ship": "SH IH2 P", "dom": "D AH0 M", "y": "IY0", "en": "AH0 N",
}  # fmt: skip
_PREFIXES = {
    "o'er": "AO2 R", "over": "OW2 V ER0", "under": "AH2 N D ER0", "un": "AH0 N", "dis": "D IH0 S", "mis": "M IH0 S",
    "out": "AW2 T", "up": "AH0 P", "fore": "F AO0 R", "re": "R IY0", "be": "B IH0", "en": "EH0 N", "em": "EH0 M",
    "im": "IH0 M", "in": "IH0 N", "th'": "DH", "t'": "T", "d'": "D", "l'": "L", "'t": "T", "a": "AH0",
}  # fmt: skip


def _find_stem_phones(base: str, suffix: str, depth: int) -> tuple[Phones, ...]:
    """Return the phones of the stem that is spelled `base` before `suffix`, recursing at most `depth` levels."""
    if len(base) < 2:
        return ()
    spellings = [base]
    if suffix[0] in "aeiy'" and suffix != "'s":
        # Restore a dropped e first where it is likely: "mak'st" is from "make", but "seem'st" is not from "seeme".
        has_dropped_e = re.search(r"(^|[^aeiou]|qu)[aeiouy]([^aeiouwxy]|th)$|[cguvz]$|[^s]s$", base)
        spellings.insert(0 if has_dropped_e else 1, base + "e")
        if base[-1] == base[-2]:
            spellings.insert(0 if base[-1] not in "flsz" else 2, base[:-1])
    if base.endswith("i"):
        spellings.insert(0, base[:-1] + "y")
    dictionary_phones = next(filter(None, map(look_up_phones, spellings)), ())
    return _drop_weak_forms(
        dictionary_phones or next(filter(None, (derive_phones(spelling, depth - 1) for spelling in spellings)), ())
    )


def _drop_weak_forms(pronunciations: tuple[Phones, ...]) -> tuple[Phones, ...]:
    """Return the `pronunciations` with a primary stress, or all if there is none. Weak forms do not occur in stems."""
    return tuple(phones for phones in pronunciations if "1" in extract_stress(phones)) or pronunciations


def _derive_inflections(word: str, depth: int) -> Iterator[tuple[Phones, ...]]:
    if word.endswith("'d"):
        yield tuple(
            phones for phones in look_up_phones(word[:-2] + "ed") if phones[-2:] not in (("IH0", "D"), ("AH0", "D"))
        )
    for suffix, inflect in (
        ("'s", add_plural_suffix),
        ("s", add_plural_suffix),
        ("es", add_plural_suffix),
        ("'d", add_past_suffix),
        ("ed", add_past_suffix),
    ):
        if word.endswith(suffix) and not word.endswith(("ss", "us", "is")):
            yield tuple(map(inflect, _find_stem_phones(word.removesuffix(suffix), suffix, depth)))
    if re.search(r"(s|p|sh|k|x|ch)'?t$", word):
        # "opprest", "curst", "stopt", "walk't"
        stem = word[:-1].rstrip("'")
        yield next(filter(None, (look_up_phones(stem + suffix) for suffix in ("sed", "ed", "ped"))), ())
        yield tuple(map(add_past_suffix, () if stem.endswith("s") else _find_stem_phones(stem, "ed", 0)))


def _derive_contractions(word: str, depth: int) -> Iterator[tuple[Phones, ...]]:
    """Yield phones for a `word` in which an apostrophe replaces a vowel, as in "heav'n" and "wand'ring"."""
    head, apostrophe, tail = word.partition("'")
    if not (head and apostrophe and tail):
        return
    preceding_syllable_count = len(re.findall("[aeiouy]+", head))
    for vowel in "eoiua":
        full_forms = look_up_phones(head + vowel + tail) or derive_phones(head + vowel + tail, depth - 1)
        max_syllable_count = max((len(extract_stress(phones)) for phones in full_forms), default=0)
        shorter_forms = tuple(phones for phones in full_forms if len(extract_stress(phones)) < max_syllable_count)
        yield shorter_forms or tuple(
            drop_syllable(phones, min(preceding_syllable_count, max_syllable_count - 1)) for phones in full_forms
        )


def drop_syllable(phones: Phones, syllable_index: int) -> Phones:
    """Return `phones` without the vowel of `syllable_index`, or unchanged if that is the primary or the only vowel."""
    vowel_indices = find_vowel_indices(phones)
    index = vowel_indices[syllable_index]
    if phones[index].endswith("1") or len(vowel_indices) == 1:
        return phones
    after_consonant = index > 0 and not is_vowel(phones[index - 1])
    glides = {"IY": ("Y",), "UW": ("W",), "OW": ("W",)} if after_consonant and index + 1 in vowel_indices else {}
    return (*phones[:index], *{"ER": ("R",), **glides}.get(phones[index][:-1], ()), *phones[index + 1 :])


def _derive_affixed_forms(word: str, depth: int) -> Iterator[tuple[Phones, ...]]:
    for suffix, transcription in _SUFFIXES.items():
        base = word.removesuffix(suffix)
        if base != word and (len(base) > 2 or suffix in ("eth", "est") or "'" in suffix):
            if suffix == "st" and base.endswith(("e", "i")):
                continue
            suffix_phones = tuple(transcription.split())
            yield tuple(
                stem + suffix_phones[stem[-1] == suffix_phones[0] == "L" :]
                for stem in _find_stem_phones(base, suffix, depth)
            )
    for prefix, transcription in _PREFIXES.items():
        remainder = word.removeprefix(prefix)
        if remainder != word and len(remainder) > (
            1 if "'" in prefix else 3 if len(prefix) < 3 and prefix != "un" else 2
        ):
            stems = _drop_weak_forms(look_up_phones(remainder)) or (
                derive_phones(remainder, depth - 1) if prefix != "a" else ()
            )
            yield tuple((*transcription.split(), *stem) for stem in stems)


def derive_dropped_g(word: str, depth: int) -> tuple[Phones, ...]:
    """Return the phones of a `word` such as "goin'" from its -ing form, or (). `depth` -1 allows no derived form."""
    match = _DROPPED_G.fullmatch(word)
    if not match or _NOT_DROPPED_G.fullmatch(match[1]):
        return ()
    full_forms = look_up_phones(match[1] + "g") or derive_phones(match[1] + "g", depth)
    return tuple((*phones[:-1], "N") for phones in full_forms if phones[-1] == "NG")


def _generate_respellings(word: str, remaining_depth: int) -> Iterator[str]:
    for pattern, replacement in _RESPELLING_RULES:
        if pattern.search(word):
            yield from (
                _generate_respellings(pattern.sub(replacement, word), remaining_depth - 1)
                if remaining_depth
                else [pattern.sub(replacement, word)]
            )


def _generate_derivations(word: str, depth: int) -> Iterator[tuple[Phones, ...]]:
    yield look_up_phones(word.strip("'"))
    yield look_up_phones("'" + word)
    # Iterative deepening: every rule is tried on dictionary stems before any is tried on a derived stem.
    for current_depth in range(depth + 1):
        yield from _derive_inflections(word, current_depth)
        if current_depth < 2:
            yield from map(_drop_weak_forms, map(look_up_phones, _generate_respellings(word, current_depth)))
        yield derive_dropped_g(word, current_depth)
        yield from _derive_affixed_forms(word, current_depth)
        yield from _derive_contractions(word, current_depth)


@lru_cache(maxsize=1 << 14)
def derive_phones(word: str, depth: int = 2) -> tuple[Phones, ...]:
    """Return the phones from the first rule that matches `word` within `depth` recursive steps, or () if none does."""
    if depth < 0 or len(word) > _MAX_WORD_LENGTH:
        return ()
    return next(filter(None, _generate_derivations(word, depth)), ())


def derive_compound(word: str, is_head: Callable[[str], bool]) -> tuple[Phones, ...]:
    """Return phones for `word` as a dictionary word that satisfies `is_head` plus an attested monosyllable, or ()."""
    for split_index in range(3, min(len(word), _MAX_WORD_LENGTH) - 2):
        head, tail = word[:split_index], word[split_index:]
        if corpus_statistics.is_monosyllable(tail) and is_head(head) and look_up_phones(tail) and look_up_phones(head):
            return (
                _drop_weak_forms(look_up_phones(head))[0]
                + demote_primary_stress(_drop_weak_forms(look_up_phones(tail))[0]),
            )
    return ()


def add_syllabic_ed(phones: Phones) -> Phones:
    """Return `phones` with the final -ed pronounced as a separate syllable."""
    if len(phones) > 2 and phones[-2] in ("IH0", "AH0"):
        return phones
    return (*phones[:-1], "IH0", "D")
