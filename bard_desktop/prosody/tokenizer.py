"""Word tokenization with character offsets, and spelling normalization."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

APOSTROPHES = "'’‘ʼ`´′"
HYPHENS = "-‐‑"
_INVISIBLE = "\u00ad\u200b\u200c\u200d\u2060\ufeff"
_TO_ASCII_PUNCTUATION = str.maketrans(APOSTROPHES + HYPHENS, "'" * len(APOSTROPHES) + "-" * len(HYPHENS), _INVISIBLE)

_LETTER = r"[^\W_ʼ⁰¹²³⁴-⁹]"  # Superscript digits are footnote marks.
_LETTER_RUN = rf"{_LETTER}+(?:[\u0300-\u036f{_INVISIBLE}]+{_LETTER}*)*"
_JOINER = rf"(?:[{HYPHENS}{APOSTROPHES}]|(?<=\d)[.,:/⁄](?=\d)|(?<=\d)°(?=[CF]\b))"
# An apostrophe at a word boundary is a quotation mark, except in these poetic contractions.
_CLIPPED_START = rf"[{APOSTROPHES}](?=(?:tis|twas|twere|twill|twould|twixt|tween|gainst|neath|mongst|em|t)\b)"
_CLIPPED_END = "(?:" + "|".join(rf"(?<=\b{stub})" for stub in ("th", "t", "o", "i", "wi", "tho", "thro")) + ")"
# A symbol is a word only where it is spoken. Elsewhere it is a list marker or decoration.
_SYMBOL = r"&|(?<=\w )[+=×@%](?= \w)|(?<=\d)[+=×](?=\d)"
_WORD = re.compile(
    rf"(?:{_CLIPPED_START}|[$£€¥#](?=\d))?{_LETTER_RUN}(?:{_JOINER}{_LETTER_RUN})*"
    rf"(?:{_CLIPPED_END}[{APOSTROPHES}]|(?<=\d)[%°¢])?|{_SYMBOL}",
    re.I,
)
_MIXED_FRACTION = re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")
_COMPOUND_PART = re.compile(f"[^{HYPHENS}]+")


@dataclass(frozen=True, slots=True)
class WordSpan:
    """A word and its character offsets in the line. `end` is exclusive."""

    text: str
    start: int
    end: int


def split_words(text: str) -> list[WordSpan]:
    """Return the words of `text`. A hyphenated compound is one word; dashes and quotation marks are separators."""
    return list(_match_words(text))


@lru_cache(maxsize=1 << 9)
def _match_words(text: str) -> tuple[WordSpan, ...]:
    return tuple([WordSpan(match.group(), *match.span()) for match in _WORD.finditer(text)])


def split_compound(word: WordSpan) -> list[WordSpan]:
    """Return the hyphen-separated parts of `word`, with offsets into the same line."""
    return [
        WordSpan(match.group(), word.start + match.start(), word.start + match.end())
        for match in _COMPOUND_PART.finditer(word.text)
    ]


@lru_cache(maxsize=1 << 16)
def normalize_word(word: str) -> str:
    """Return `word` in lowercase NFKC, with ASCII apostrophes and hyphens and without invisible characters."""
    word = _MIXED_FRACTION.sub("&", word)  # NFKC would turn "2½" into "21⁄2".
    return unicodedata.normalize("NFKC", word.translate(_TO_ASCII_PUNCTUATION)).lower()


@lru_cache(maxsize=1 << 10)
def extract_normalized_words(text: str) -> tuple[str, ...]:
    """Return the normalized words of `text`, for comparisons that ignore case, spacing and punctuation."""
    return tuple(normalize_word(word.text) for word in split_words(text))


def strip_accents(word: str) -> str:
    if word.isascii():
        return word
    letters = unicodedata.normalize("NFD", word.replace("æ", "ae").replace("œ", "oe").replace("ß", "ss"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
