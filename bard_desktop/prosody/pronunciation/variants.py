"""Verse variants of a pronunciation: elisions, expansions and stress shifts."""

import re
from collections.abc import Iterator

from bard_desktop.prosody.pronunciation.derivation import add_syllabic_ed, drop_syllable
from bard_desktop.prosody.pronunciation.phones import Phones, apply_stress, extract_stress, find_vowel_indices

# Prior frequency of each change, relative to the spoken form. The keys are part of the scansion feature names.
CHANGE_PRIORS = {
    "": 1.0,
    "slurred": 0.6,  # mem'ry
    "glided": 1.0,  # rad-yant
    "smoothed": 0.3,  # pow'r, be'ng
    "clipped": 0.15,  # heav'n, mak'st
    "swallowed": 0.05,  # del'cate
    "drawn": 0.1,  # fi-er
    "sounded": 0.04,  # lovèd
    "stretched": 0.02,  # o-ce-an
    "shifted": 0.02,  # aSPECT
    "converted": 0.1,  # an INvite
}
ELISIONS = ("slurred", "glided", "smoothed", "clipped", "swallowed")
# Changes that the scanner accepts, but that lookup and generation exclude unless they are common in the corpus.
POETIC_LICENCES = ("swallowed", "sounded", "stretched", "shifted")

_LIQUIDS = ("L", "R", "N", "M")


def select_base_forms(word: str, phones: Phones) -> list[tuple[Phones, str]]:
    """Return the (phones, change) base forms of `word`.

    CMUdict gives "desire" and "hour" an extra syllable. That is rare in verse, so the shorter form becomes the default.
    """
    if re.search(r"[iy]r(e|$)|our", word) and not re.search(r"ower|ier", word):
        for syllable_index, index in enumerate(find_vowel_indices(phones)):
            ends_syllable = not extract_stress(phones[index + 1 : index + 2])
            if phones[index] == "ER0" and index and phones[index - 1][:2] in ("AY", "AW") and ends_syllable:
                return [(drop_syllable(phones, syllable_index), ""), (phones, "drawn")]
    return [(phones, "")]


def _classify_elision(word: str, phones: Phones, vowel_index: int, is_last: bool) -> str:
    """Return the change that elides the unstressed vowel at `vowel_index` in `phones`, or "" if it cannot be elided."""
    before, after = phones[vowel_index - 1], phones[vowel_index + 1 :]
    if extract_stress(after[:1]) and phones[vowel_index][:2] in ("IY", "UW", "OW", "IH"):
        return "glided"
    if before[-1] in "12":
        return "smoothed"
    if before[-1] == "0":
        return ""
    if not is_last:
        if extract_stress(after).startswith("1"):
            return ""
        if (phones[vowel_index] == "ER0" and extract_stress(after[:1])) or (
            after[0] in _LIQUIDS and extract_stress(after[1:2])
        ):
            return "slurred"
        return "swallowed" if extract_stress(after[1:2]) or before == "V" else ""
    if re.search(r"(ven|vil|sen|len|ism|asm|ythm|spirit)('?s|ed|'d)?$|(ev|eith|wheth|hith)er$|..e(st|th)$", word):
        return "clipped"
    return ""


def generate_elisions(word: str, phones: Phones) -> Iterator[tuple[Phones, str]]:
    vowel_indices = find_vowel_indices(phones)
    for syllable_index, index in enumerate(vowel_indices[1:], 1):
        if phones[index].endswith("0") and (
            change := _classify_elision(word, phones, index, index == vowel_indices[-1])
        ):
            yield drop_syllable(phones, syllable_index), change
    if len(vowel_indices) > 3 and re.search(r"[aeo]r(y|ies)$", word) and phones[vowel_indices[-2]].endswith("2"):
        yield drop_syllable(phones, len(vowel_indices) - 2), "slurred"


def _generate_expansions(word: str, phones: Phones) -> Iterator[tuple[Phones, str]]:
    transcription = " ".join(phones)
    if "'" in word.removesuffix("'s"):
        return
    if re.search(r"[^e]ed$", word) and len(word) > 3 and phones[-1] in ("D", "T"):
        yield add_syllabic_ed(phones), "sounded"
    for spelling, pattern, replacement, change in (
        (r"[iy]re|our", r"(A[YW][12]) R\b(?! \w+\d)", r"\1 ER0", "drawn"),
        (r"[^aeiou][ie][aou]", r"(?<=\w )Y (?=\w+0)", "IY0 ", "drawn"),
        (r"[cstg][ie][aeou]", r"(SH|ZH|JH|CH) (?=AH0 [NSL]( \w+)?$)", r"\1 IY0 ", "stretched"),
        (r"[^aeiou][aeiou]?[rln](ing|y|ous|ent|ance|al)", r"(?<=\w )(?<!\d )([RL] \w+0)", r"AH0 \1", "stretched"),
    ):
        if (
            re.search(spelling, word)
            and (expanded := re.sub(pattern, replacement, transcription, count=1)) != transcription
        ):
            yield tuple(expanded.split()), change


def generate_conversions(forms: list[Phones]) -> Iterator[tuple[Phones, str]]:
    """Yield the noun (initial) or verb (later) stress that is missing from the spoken `forms` of a stress pair."""
    stress = extract_stress(forms[0])
    if len({extract_stress(phones).startswith("1") for phones in forms}) > 1:
        return
    if not stress.startswith("1"):
        yield apply_stress(forms[0], "1" + stress[1:].replace("1", "2")), "converted"
    else:
        index = stress.rindex("2") if "2" in stress else 1
        yield apply_stress(forms[0], f"2{stress[1:index]}1{stress[index + 1 :]}"), "converted"


def _generate_stress_shifts(phones: Phones) -> Iterator[tuple[Phones, str]]:
    stress = extract_stress(phones)
    if len(stress) == 2 and stress[0] != stress[1]:
        yield apply_stress(phones, stress[::-1]), "shifted"


def _generate_name_variants(word: str, phones: Phones) -> Iterator[tuple[Phones, str]]:
    """Yield classical-name variants of the predicted `phones`: a different primary stress, or a pronounced final e."""
    syllable_count = len(extract_stress(phones))
    forms = [phones]
    if re.search(r"[^aeiou]es?$", word) and syllable_count > 1:
        forms.append((*phones[:-1], "IY0", "Z") if word.endswith("s") else (*phones, "IY0"))
    for form in forms:
        syllable_count = len(extract_stress(form))
        for primary_index in range(max(syllable_count - 3, 0), syllable_count - 1):
            stress = "".join(
                "1" if index == primary_index else "2" if index == primary_index - 2 else "0"
                for index in range(syllable_count)
            )
            yield apply_stress(form, stress), "shifted" if form is phones else "stretched"


def generate_variants(word: str, phones: Phones, is_guessed: bool) -> Iterator[tuple[Phones, str]]:
    """Yield (phones, change) for each verse variant of the spoken form `phones` of `word`."""
    yield from generate_elisions(word, phones)
    yield from _generate_expansions(word, phones)
    yield from _generate_stress_shifts(phones)
    if is_guessed:
        yield from _generate_name_variants(word, phones)
