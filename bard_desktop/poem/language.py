"""Detection of non-English verse, for which editing and export are supported but scansion is not."""

import unicodedata
from collections.abc import Iterable
from itertools import islice
from statistics import fmean

lazy from wordfreq import zipf_frequency

from bard_desktop.prosody.tokenizer import extract_normalized_words

# Frequent English words that are rare in other languages written in the Latin alphabet.
_ENGLISH_MARKERS = frozenset(
    "the and of that with you it this but for not from they she his my your our are were have what when which thou "  # noqa: SIM905
    "thy thee would there their".split()
)
_MIN_MARKER_SHARE = 0.08
_MIN_WORD_COUNT = 8
_MIN_ENGLISH_ZIPF = 3.8  # the mean Zipf frequency of a text's words in English
_SAMPLE_LINE_COUNT = 200


def is_english(texts: Iterable[str]) -> bool:
    """Return False only if the first lines of `texts` are mostly in another script or another language."""
    sample = " ".join(islice(texts, _SAMPLE_LINE_COUNT))
    letters = list(filter(str.isalpha, sample))
    latin_count = sum(letter.isascii() or "LATIN" in unicodedata.name(letter, "") for letter in letters)
    if 2 * latin_count < len(letters):
        return False
    words = [word for word in extract_normalized_words(sample) if word[0].isalpha()]
    if len(words) < _MIN_WORD_COUNT or sum(word in _ENGLISH_MARKERS for word in words) >= _MIN_MARKER_SHARE * len(
        words
    ):
        return True
    frequencies = [zipf_frequency(word, "en") for word in words]
    # A list of rare English nouns has a low mean too, but it has neither short words nor unknown ones.
    is_noun_list = 4 * sum(len(word) <= 3 or not zipf for word, zipf in zip(words, frequencies, strict=True)) < len(
        words
    )
    return is_noun_list or fmean(frequencies) >= _MIN_ENGLISH_ZIPF
