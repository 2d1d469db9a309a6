"""The vocabulary from which Bard suggests words. The user's text is not restricted to it."""

import gzip
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from types import MappingProxyType

lazy from wordfreq import get_frequency_dict, get_frequency_list

from bard_desktop.common.paths import RESOURCES_DIRECTORY
from bard_desktop.prosody.tokenizer import normalize_word

WORD_TABLE_DIRECTORY = RESOURCES_DIRECTORY / "words"
# Zipf frequency of a word that wordfreq does not list: the lower bound of its scale.
_MIN_ZIPF = 1.0
_CONTENT_TAGS = frozenset(
    {
        "NN",
        "NNS",
        "NNP",
        "NNPS",
        "ABNN",
        "NN'S",
        "VB",
        "VBP",
        "VBZ",
        "VBD",
        "VBN",
        "VBG",
        "JJ",
        "JJR",
        "JJS",
        "RB",
        "RBR",
        "RBS",
    }
)
_FUNCTION_LEMMAS = frozenset(
    {
        "be",
        "have",
        "do",
        "not",
        "so",
        "too",
        "very",
        "then",
        "also",
        "just",
        "even",
        "only",
        "more",
        "most",
        "other",
        "here",
    }
)


@dataclass(frozen=True, slots=True)
class VocabularyEntry:
    """One inflected form of a word.

    `tags` are its common Penn tags, plus ABNN for a noun that needs no article, NN'S for a possessive, and two tags
    joined by "+" for a contraction. `rare_tags` are its other possible tags. `zipf` is log10 of its frequency per
    billion words. `concreteness` ranges from 0 ("truth", function words) to 1 ("spoon").
    """

    word: str
    tags: frozenset[str]
    zipf: float
    archaic: bool
    lemma: str
    concreteness: float
    rare_tags: frozenset[str]

    @property
    def is_content(self) -> bool:
        """Whether this is a content word ("rain", "walked") and not a function word ("of", "was", "don't")."""
        return self.tags <= _CONTENT_TAGS and self.lemma not in _FUNCTION_LEMMAS


def read_table(filename: str) -> Iterator[list[str]]:
    """Return the rows of the tab-separated, optionally gzipped file `filename` in WORD_TABLE_DIRECTORY."""
    data = (WORD_TABLE_DIRECTORY / filename).read_bytes()
    table = gzip.decompress(data) if filename.endswith(".gz") else data
    return (row.split("\t") for row in table.decode().splitlines())


@cache
def load_vocabulary() -> Mapping[str, VocabularyEntry]:
    """Return all entries, keyed by normalized spelling, in descending order of frequency."""
    frequencies = get_frequency_dict("en")
    concreteness = {lemma: float(score) for lemma, score in read_table("concreteness.tsv")}
    entries = []
    for word, lemma, tags, rare_tags, archaic, common_word_share in read_table("vocabulary.tsv"):
        key = normalize_word(word)
        lemma = lemma or key
        # wordfreq ignores case, so subtract the uses as a proper name ("Bill" from "bill").
        frequency = frequencies.get(key.lstrip("'"), 0) * float(common_word_share or 1)
        zipf = round(math.log10(frequency) + 9, 2) if frequency else _MIN_ZIPF
        entries.append(
            VocabularyEntry(
                word,
                _parse_tags(tags),
                zipf,
                bool(archaic),
                lemma,
                concreteness.get(lemma, 0.0),
                _parse_tags(rare_tags),
            )
        )
    # Free wordfreq's cached tables, which hold about 330,000 words.
    get_frequency_dict.cache_clear()
    get_frequency_list.cache_clear()
    entries.sort(key=lambda entry: -entry.zipf)
    return MappingProxyType({normalize_word(entry.word): entry for entry in entries})


def get_lemma(key: str) -> str:
    """Return the lemma of the normalized word `key`, or `key` itself if it is not in the vocabulary."""
    entry = load_vocabulary().get(key)
    return entry.lemma if entry else key


def is_offensive(word: str) -> bool:
    """Return whether `word`, its possessive stem or any part of a compound is a slur or an obscenity."""
    spelling = normalize_word(word).strip("'").removesuffix("'s")
    return not _load_offensive_words().isdisjoint([spelling, *spelling.split("-")])


@cache
def _parse_tags(tags: str) -> frozenset[str]:
    return frozenset(tags.split())


@cache
def _load_offensive_words() -> frozenset[str]:
    return frozenset((WORD_TABLE_DIRECTORY / "offensive.txt").read_text("utf-8").split())


def select_content_words(words: Iterable[str]) -> list[str]:
    """Return the distinct normalized `words` that are content words or are not in the vocabulary, in order."""
    vocabulary = load_vocabulary()
    return [word for word in dict.fromkeys(words) if word not in vocabulary or vocabulary[word].is_content]
