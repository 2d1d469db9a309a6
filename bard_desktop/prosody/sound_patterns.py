"""Sound patterns within verse: alliteration, internal rhyme and repeated words."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from bard_desktop.prosody.pronunciation.phones import find_vowel_indices, is_vowel
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.pronunciation.syllabification import compute_syllable_spans
from bard_desktop.prosody.rhyme.classification import compute_rhyme_keys
from bard_desktop.prosody.scansion.features import PROMINENCE_BY_KIND, classify_syllables
from bard_desktop.prosody.tokenizer import WordSpan, normalize_word, split_compound, split_words

ALLITERATION, INTERNAL_RHYME, REPETITION = ECHO_KINDS = ("alliteration", "internal rhyme", "repetition")

_REPETITION_WINDOW_ROWS = 13
"""Maximum row distance between two occurrences of a repeated word: the span of a sonnet."""
_INFLECTION = re.compile(r"(?<=...)(?<!s)(?:'s|s)$|(?<=..[^e])(?:ed|'d)$|(?<=...)(?:ing|eth)$")


@dataclass(frozen=True, slots=True)
class SoundPattern:
    """One occurrence of a sound pattern, at characters `start` to `end` of its row."""

    kind: str
    start: int
    end: int
    key: str
    """The phone, rime or stem that all patterns of one group share."""

    def to_dict(self) -> dict[str, object]:
        """Return the JSON object that `bard scan --echoes` prints."""
        return {"kind": self.kind, "start": self.start, "end": self.end, "key": self.key}


def find_sound_patterns(
    rows: Sequence[str | None], row_index: int, pronouncer: Pronouncer, kinds: Collection[str] = ECHO_KINDS
) -> list[SoundPattern]:
    """Return the patterns of the given `kinds` in `rows[row_index]`, sorted by start offset.

    Only nearby rows are accessed, so the cost is independent of the poem's length. None in `rows` denotes a non-verse
    row.
    """
    patterns: list[SoundPattern] = []
    if (text := rows[row_index]) is None:
        return patterns
    if ALLITERATION in kinds:
        patterns += _find_alliteration(text, pronouncer)
    if INTERNAL_RHYME in kinds:
        patterns += _find_internal_rhymes(text, _get_neighbor_rows(rows, row_index, 1), pronouncer)
    if REPETITION in kinds:
        patterns += _find_repetitions(text, _get_neighbor_rows(rows, row_index, _REPETITION_WINDOW_ROWS), pronouncer)
    return sorted(patterns, key=lambda pattern: pattern.start)


def _get_neighbor_rows(rows: Sequence[str | None], row_index: int, radius: int) -> list[str]:
    preceding, following = (
        list(islice((text for index in indices if (text := rows[index]) is not None), radius))
        for indices in (reversed(range(row_index)), range(row_index + 1, len(rows)))
    )
    return [*reversed(preceding), *following]


@lru_cache(maxsize=1 << 12)
def _find_content_words(text: str, pronouncer: Pronouncer) -> list[WordSpan]:
    """Return the content words of `text`, with compounds split. Function words never count as patterns."""
    content_words = []
    for word in split_words(text):
        for part in split_compound(word):
            kinds = classify_syllables(normalize_word(part.text), pronouncer.get_pronunciations(part.text)[0].stress)
            if any(PROMINENCE_BY_KIND[kind] == "strong" for kind in kinds):
                content_words.append(part)
    return content_words


@lru_cache(maxsize=1 << 12)
def _find_alliteration(text: str, pronouncer: Pronouncer) -> list[SoundPattern]:
    """Return a pattern for each word-initial or stressed onset that two distinct words of `text` share."""
    onsets = [
        (word, pattern)
        for word in _find_content_words(text, pronouncer)
        for pattern in _iterate_onset_patterns(word, pronouncer)
    ]
    counts = Counter(key for key, _ in {(pattern.key, normalize_word(word.text)) for word, pattern in onsets})
    return [pattern for _, pattern in onsets if counts[pattern.key] > 1]


def _iterate_onset_patterns(word: WordSpan, pronouncer: Pronouncer) -> Iterator[SoundPattern]:
    pronunciation = pronouncer.get_pronunciations(word.text)[0]
    phones, stressed_index = pronunciation.phones, pronunciation.stress.find("1")
    syllable_by_onset = {phones[0]: 0}
    if stressed_index > 0:
        previous_vowel_index, vowel_index = find_vowel_indices(phones)[stressed_index - 1 : stressed_index + 1]
        if vowel_index - previous_vowel_index == 2:
            syllable_by_onset.setdefault(phones[previous_vowel_index + 1], stressed_index)
    spans = compute_syllable_spans(word.text, phones)
    for onset, syllable_index in syllable_by_onset.items():
        if not is_vowel(onset):
            yield SoundPattern(
                ALLITERATION, word.start + spans[syllable_index][0], word.start + spans[syllable_index][1], onset
            )


def _find_internal_rhymes(text: str, neighbors: Sequence[str], pronouncer: Pronouncer) -> Iterator[SoundPattern]:
    """Yield the words of `text` that rhyme perfectly with a word in `text` or `neighbors`, except end-rhyme pairs."""
    candidates = [candidate for other in (text, *neighbors) for candidate in _find_rhyme_candidates(other, pronouncer)]
    for word, keys, ends_line in _find_rhyme_candidates(text, pronouncer):
        shared_keys = {
            key
            for other, other_keys, other_ends_line in candidates
            if not keys.isdisjoint(other_keys) and not (ends_line and other_ends_line)
            if normalize_word(other.text) != normalize_word(word.text)
            for key in keys & other_keys
        }
        if shared_keys:
            yield SoundPattern(INTERNAL_RHYME, word.start, word.end, min(shared_keys))


@lru_cache(maxsize=1 << 12)
def _find_rhyme_candidates(text: str, pronouncer: Pronouncer) -> list[tuple[WordSpan, frozenset[str], bool]]:
    """Return (word, rhyme keys, whether it ends the line) for each word of `text` that is eligible for rhyme."""
    last_words = split_words(text)[-1:]
    words = _find_content_words(text, pronouncer)
    # The last word is a candidate even if it is a function word.
    if last_words and not (words and words[-1].end == last_words[0].end):
        words = words + last_words
    return [(word, compute_rhyme_keys(word.text, pronouncer), word is words[-1]) for word in words]


def _find_repetitions(text: str, neighbors: Sequence[str], pronouncer: Pronouncer) -> list[SoundPattern]:
    counts = Counter(pattern.key for other in (text, *neighbors) for pattern in _build_stem_patterns(other, pronouncer))
    return [pattern for pattern in _build_stem_patterns(text, pronouncer) if counts[pattern.key] > 1]


@lru_cache(maxsize=1 << 12)
def _build_stem_patterns(text: str, pronouncer: Pronouncer) -> list[SoundPattern]:
    return [
        SoundPattern(REPETITION, word.start, word.end, _stem_word(normalize_word(word.text)))
        for word in _find_content_words(text, pronouncer)
    ]


def _stem_word(word: str) -> str:
    """Return `word` without its inflection: "love" for "loves", "loved" and "loving"; "hope" for "hoping"."""
    stem = _INFLECTION.sub("", word)
    if stem == word or not re.search("[aeiouy]", stem):
        return word
    if word.endswith("s"):
        return re.sub(r"(?<=..)ie$", "y", re.sub(r"(?<=ss|sh|ch)e$", "", stem))
    if re.search(r"([^aeioulsfz])\1$", stem):
        return stem[:-1]
    if re.fullmatch(r"[^aeiou]*[aeiou][^aeiouwxy]|.*[cuv]", stem):
        return stem + "e"
    return re.sub("i$", "y", stem)
