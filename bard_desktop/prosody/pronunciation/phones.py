"""ARPAbet phones and the `Pronunciation` type. A vowel ends in its stress digit: 1 primary, 2 secondary, 0 none."""

from dataclasses import dataclass

Phones = tuple[str, ...]

VOICELESS = {"P", "T", "K", "F", "TH", "S", "SH", "CH"}
_SIBILANTS = {"S", "Z", "SH", "ZH", "CH", "JH"}


@dataclass(frozen=True, slots=True)
class Pronunciation:
    """One pronunciation of a word. `stress` contains the digits of the vowels in `phones`."""

    phones: Phones
    stress: str
    cost: float = 0.0  # 0 for the default pronunciation
    guessed: bool = False
    change: str = ""  # the transformation of the spoken form: a key of variants.CHANGE_PRIORS
    rarity: float = 0.0  # log(count of the word's most frequent form / count of this form)


def is_vowel(phone: str) -> bool:
    return phone[-1] in "012"


def extract_stress(phones: Phones) -> str:
    return "".join([phone[-1] for phone in phones if phone[-1] in "012"])


def find_vowel_indices(phones: Phones) -> list[int]:
    return [index for index, phone in enumerate(phones) if phone[-1] in "012"]


def apply_stress(phones: Phones, stress: str) -> Phones:
    """Return `phones` with the pattern `stress`, adding or removing vowels to match its length."""
    new_phones = list(phones)
    while len(indices := find_vowel_indices(tuple(new_phones))) > len(stress):
        del new_phones[min(indices[1:] or indices, key=lambda index: new_phones[index][-1] != "0")]
    new_phones += ["IY0"] * (len(stress) - len(indices))
    digits = iter(stress)
    return tuple(phone[:-1] + next(digits) if is_vowel(phone) else phone for phone in new_phones)


def demote_primary_stress(phones: Phones) -> Phones:
    """Return `phones` with primary stress reduced to secondary, as in the weaker part of a compound."""
    return tuple(phone.replace("1", "2") for phone in phones)


def add_plural_suffix(stem: Phones) -> Phones:
    return (*stem, "IH0", "Z") if stem[-1] in _SIBILANTS else (*stem, "S" if stem[-1] in VOICELESS else "Z")


def add_past_suffix(stem: Phones) -> Phones:
    return (*stem, "IH0", "D") if stem[-1] in ("T", "D") else (*stem, "T" if stem[-1] in VOICELESS else "D")
