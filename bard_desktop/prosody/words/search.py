"""Rhyme and synonym search, with optional topic and stress filters."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from itertools import islice

from bard_desktop.common.errors import BardError
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.rhyme.classification import RhymeKind, classify_rhyme
from bard_desktop.prosody.rhyme.rimes import extract_line_ending, get_mosaic_rimes, get_word_rimes
from bard_desktop.prosody.tokenizer import normalize_word, split_words
from bard_desktop.prosody.words.embeddings import WordEmbeddings, load_default_embeddings
from bard_desktop.prosody.words.phrase_rhymes import find_phrase_rhymes
from bard_desktop.prosody.words.rhyme_index import load_rhyme_index
from bard_desktop.prosody.words.stress_filter import StressFilter, has_feminine_ending
from bard_desktop.prosody.words.synonyms import get_synonyms
from bard_desktop.prosody.words.vocabulary import load_vocabulary

RHYME_KIND_ORDER = tuple(RhymeKind)
MAX_QUERY_LENGTH = 200
# Some words have thousands of slant rhymes, so only the top-ranked are returned.
MAX_NEAR_RHYMES = 50
_MAX_NEAR_CANDIDATES = 200
_MAX_PHRASE_RHYMES = 12
_MAX_MULTISYLLABIC_SLANT_RHYMES = 20
_MIN_COSINE = 0.16
# Ranking bonus, in units of cosine similarity, for a tenfold increase in word frequency.
_COSINE_PER_ZIPF = 0.04


@dataclass(frozen=True)
class WordQuery:
    """A search for the last word of `word`, optionally ranked by `topic` and restricted by `stress_filter`."""

    word: str
    topic: str = ""
    stress_filter: StressFilter | None = None


class RhymeExtent(StrEnum):
    """The ways in which a rhyme can span more than the last stressed syllable. The values appear in JSON output."""

    MULTISYLLABIC = "multisyllabic"  # "flashback" for "backpack"
    PHRASE = "phrase"


@dataclass(frozen=True, slots=True)
class Rhyme:
    word: str
    kind: RhymeKind
    extent: RhymeExtent | None = None

    @property
    def label(self) -> str:
        """The word, with its extent and kind in parentheses unless it is a plain perfect rhyme."""
        notes = [note for note in (self.extent, self.kind) if note not in (None, RhymeKind.PERFECT)]
        return f"{self.word} ({', '.join(map(str, notes))})" if notes else self.word

    def to_dict(self) -> dict[str, object]:
        """Return the JSON object that `bard rhymes` prints."""
        return {"word": self.word, "kind": self.kind} | ({"extent": self.extent} if self.extent else {})


def find_rhymes(
    query: WordQuery, pronouncer: Pronouncer, embeddings: WordEmbeddings | None = None, limit: int | None = None
) -> list[Rhyme]:
    """Return up to `limit` rhymes for `query.word`, grouped in RHYME_KIND_ORDER.

    A group starts with its multisyllabic rhymes, and is sorted by descending frequency, or by similarity to
    `query.topic` if it is set. Raises BardError if the query has no word or its topic has no embedding.
    """
    word = _extract_last_word(query.word)
    index = load_rhyme_index(pronouncer.british)
    rimes = get_word_rimes(word, pronouncer)
    # The index is prebuilt, so it does not reflect the pronunciations in the user dictionary.
    full_matches = index.find_full_matches(rimes) | pronouncer.user_dictionary.keys()
    mosaic_matches = index.find_full_matches(get_mosaic_rimes(extract_line_ending(query.word), pronouncer))
    multisyllabic_matches = index.find_multisyllabic_matches(pronouncer.get_pronunciations(word)[0].phones)
    pools = (
        (mosaic_matches, False),
        (multisyllabic_matches & full_matches, False),
        (full_matches, False),
        (index.find_promoted_matches(rimes), True),
        (index.find_slant_matches(rimes), True),
    )
    rhymes: list[Rhyme] = []
    seen = {word}
    for pool, is_near_rhyme in pools:
        ranked_words = _rank_words(pool - seen, query.topic, embeddings)[
            : _MAX_NEAR_CANDIDATES if is_near_rhyme else None
        ]
        rhymes += islice(_filter_rhymes(query, ranked_words, pronouncer), MAX_NEAR_RHYMES if is_near_rhyme else limit)
        seen |= pool
    rank_words = partial(_rank_words, topic=query.topic, embeddings=embeddings)
    # These match in their vowels only, as "hospital" and "possible" do.
    vowel_matches = rank_words(multisyllabic_matches - {word, *(normalize_word(rhyme.word) for rhyme in rhymes)})
    vowel_rhymes = (
        Rhyme(load_vocabulary()[other].word, classify_rhyme(word, other, pronouncer) or RhymeKind.SLANT)
        for other in vowel_matches
        if not query.stress_filter or query.stress_filter.match_word(other, pronouncer)
    )
    rhymes = [
        replace(rhyme, extent=RhymeExtent.MULTISYLLABIC)
        if normalize_word(rhyme.word) in multisyllabic_matches
        else rhyme
        for rhyme in (*rhymes, *islice(vowel_rhymes, _MAX_MULTISYLLABIC_SLANT_RHYMES))
    ]
    # A phrase has two syllables, which are stressed like the end of `word`.
    pattern = pronouncer.get_pronunciations(word)[0].stress[-2:].replace("2", "0")
    phrases = []
    if not query.stress_filter or pattern in query.stress_filter.patterns:
        phrases = find_phrase_rhymes(word, index, pronouncer, rank_words)[:_MAX_PHRASE_RHYMES]
    rhymes.sort(key=lambda rhyme: (RHYME_KIND_ORDER.index(rhyme.kind), not rhyme.extent))
    # Phrases follow the perfect rhymes, and are not cut off by `limit`.
    rhymes = rhymes[: limit and max(limit - len(phrases), 0)]
    perfect_count = sum(rhyme.kind == RhymeKind.PERFECT for rhyme in rhymes)
    rhymes[perfect_count:perfect_count] = [Rhyme(phrase, RhymeKind.PERFECT, RhymeExtent.PHRASE) for phrase in phrases]
    return rhymes[:limit]


def find_synonyms(query: WordQuery, pronouncer: Pronouncer, embeddings: WordEmbeddings | None = None) -> list[str]:
    """Return the synonyms of `query.word` that pass its filters, by descending similarity and frequency."""
    words = [
        normalize_word(word)
        for word in get_synonyms(_extract_last_word(query.word))
        if normalize_word(word) in load_vocabulary()
    ]
    if query.topic.strip():
        words = _rank_words(words, query.topic, embeddings)
    return [
        load_vocabulary()[word].word
        for word in words
        if not query.stress_filter or query.stress_filter.match_word(word, pronouncer)
    ]


def _extract_last_word(text: str) -> str:
    if len(text) > MAX_QUERY_LENGTH:
        raise BardError(f"query length is {len(text)} characters, maximum {MAX_QUERY_LENGTH}: give one word to look up")
    if not (words := split_words(text)):
        raise BardError(f'"{text}" contains no word to look up')
    return normalize_word(words[-1].text)


def _rank_words(words: Iterable[str], topic: str, embeddings: WordEmbeddings | None) -> list[str]:
    """Sort the vocabulary entries among `words` by frequency or, given a `topic`, filter and sort by similarity."""
    entries = load_vocabulary()
    ranked_words = sorted(
        filter(entries.__contains__, words), key=lambda word: (entries[word].archaic, -entries[word].zipf, word)
    )
    if not topic.strip():
        return ranked_words
    ranked_words = [word for word in ranked_words if entries[word].is_content]
    cosines = (embeddings or load_default_embeddings()).compute_similarities(topic, ranked_words)
    if cosines is None:
        raise BardError(f'the meaning of "{topic.strip()[:MAX_QUERY_LENGTH]}" is not known: try a more common word')
    scores = {
        word: cosine + _COSINE_PER_ZIPF * entries[word].zipf
        for word, cosine in zip(ranked_words, cosines.tolist(), strict=True)
        if cosine >= _MIN_COSINE
    }
    return sorted(scores, key=lambda word: -scores[word])


def _filter_rhymes(query: WordQuery, words: Iterable[str], pronouncer: Pronouncer) -> Iterator[Rhyme]:
    stress_filter = query.stress_filter
    # The matching pronunciation must be the rhyming one: "record" rhymes with "lord" only under final stress.
    ending_types = (
        set(map(has_feminine_ending, stress_filter.get_word_patterns(_extract_last_word(query.word), pronouncer)))
        if stress_filter
        else set()
    )
    for word in words:
        if stress_filter and ending_types.isdisjoint(
            map(has_feminine_ending, stress_filter.match_word(word, pronouncer))
        ):
            continue
        if kind := classify_rhyme(query.word, word, pronouncer):
            yield Rhyme(load_vocabulary()[word].word, kind)
