"""Normalizes poems to one length and typography, so that a classifier can use only their style."""

import re
import unicodedata
from collections.abc import Callable, Iterable

from bard_desktop.prompts import normalize_typography
from bard_desktop.voices.corpus import strip_editorial_text
from bard_desktop.voices.ngrams import hash_ngrams

PASSAGE_WORD_COUNT = 100
LINE_END = "/"

_MAX_SHARED_NGRAM_FRACTION = 0.25
"""A poem is a near-duplicate if more than this fraction of its 6-grams occur in earlier poems."""
_DASH = re.compile(r"[—–―]|(?<![a-z])-|-(?![a-z])")
_TOKEN = re.compile(r"[a-z]+(?:'[a-z]+)*|[,;:.?!—]")


def _tokenize_text(text: str) -> list[str]:
    """Return the lower-case words, punctuation and line ends of `text`.

    Numbers, quotation marks, accents, indents and stanza breaks depend on the edition, and are dropped.
    """
    tokens: list[str] = []
    for row in strip_editorial_text(text).splitlines():
        unaccented = "".join(
            character
            for character in unicodedata.normalize("NFKD", normalize_typography(row).lower())
            if not unicodedata.combining(character)
        )
        for token in _TOKEN.findall(_DASH.sub("—", unaccented)):
            # Consecutive punctuation (",—" or ". . .") depends on the edition, so only the first is kept.
            if _is_word(token) or (tokens and _is_word(tokens[-1])):
                tokens.append(token)
        if tokens and tokens[-1] != LINE_END:
            tokens.append(LINE_END)
    return tokens


def _is_word(token: str) -> bool:
    return token[0].isalpha()


def split_into_passages(text: str, word_count: int = PASSAGE_WORD_COUNT) -> list[str]:
    """Split `text` into passages of exactly `word_count` words. Ending on a word avoids leaking poem length."""
    tokens = _tokenize_text(text)
    word_indices = [index for index, token in enumerate(tokens) if _is_word(token)]
    return [
        " ".join(tokens[word_indices[start] : word_indices[start + word_count - 1] + 1])
        for start in range(0, len(word_indices) - word_count + 1, word_count)
    ]


def remove_near_duplicates[Item](poems: Iterable[Item], get_text: Callable[[Item], str]) -> list[Item]:
    """Return `poems` without those that share many 6-grams, at any position, with earlier ones."""
    seen_hashes: set[int] = set()
    unique_poems = []
    for poem in poems:
        hashes = set(hash_ngrams(" ".join(_tokenize_text(get_text(poem)))))
        if len(hashes & seen_hashes) <= _MAX_SHARED_NGRAM_FRACTION * len(hashes):
            unique_poems.append(poem)
        seen_hashes |= hashes
    return unique_poems
