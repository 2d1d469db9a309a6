"""Variants of an existing line: keep patterns that replace part of it with gaps, and small literal edits."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, combinations, pairwise, product

from bard_desktop.generation.constraints.lexical import GAP, KeepPattern
from bard_desktop.prosody.tokenizer import normalize_word, split_words
from bard_desktop.prosody.words.synonyms import get_synonyms
from bard_desktop.prosody.words.vocabulary import load_vocabulary

_CONTRACTIONS = (
    (" not", "n't"), (" is", "'s"), (" are", "'re"), (" am", "'m"), (" have", "'ve"), (" had", "'d"), (" would", "'d"),
    (" will", "'ll"),
)  # fmt: skip
_SYNONYM_COUNT = 4
_OPTIONAL_WORDS = frozenset({"all", "and", "but", "just", "so", "that", "then", "up", "very"})
_NEGATIONS = frozenset({"no", "not", "never", "neither", "nor", "hardly", "scarcely", "barely", "seldom", "rarely"})
"""Deleting one of these adverbs would reverse the meaning."""
_NOUN_TAGS = frozenset({"NN", "NNS", "ABNN"})
DETERMINERS = frozenset({"a", "the", "my", "your", "his", "her", "its", "our", "their"})


def _replace_ranges_with_gaps(text: str, word_ranges: list[tuple[int, int]]) -> KeepPattern:
    """Return `text` with a gap for each of the half-open `word_ranges`. An empty range inserts a gap."""
    word_offsets = [word.start for word in split_words(text)] + [len(text)]
    pattern: list[str | None] = []
    offset = 0
    for start, end in word_ranges:
        pattern += [text[offset : word_offsets[start]].strip(), GAP]
        offset = word_offsets[end]
    pattern.append(text[offset:].strip())
    return tuple(item for item in pattern if item != "")


def generate_repair_patterns(text: str) -> Iterator[list[KeepPattern]]:
    """Yield batches of patterns for `text`, in increasing order of the number of replaced words."""
    word_count = len(split_words(text))

    def build_span_patterns(size: int) -> list[KeepPattern]:
        return [_replace_ranges_with_gaps(text, [(start, start + size)]) for start in range(word_count - size + 1)]

    yield build_span_patterns(1) + build_span_patterns(0)[1:]
    # A line that violates both meter and rhyme needs two separate edits.
    yield build_span_patterns(2) + [
        _replace_ranges_with_gaps(text, [(start, start + 1), (word_count - 1, word_count)])
        for start in range(word_count - 2)
    ]
    for size in range(3, word_count + 1):
        yield build_span_patterns(size)


def build_similar_patterns(text: str) -> list[KeepPattern]:
    """Return patterns that keep the start of `text`, its end, or both."""
    word_count = len(split_words(text))
    half, third = max(1, word_count // 2), max(1, word_count // 3)
    ranges = [(half, word_count), (0, half), (third, word_count - third), (min(half + 1, word_count - 1), word_count)]
    return list(dict.fromkeys(_replace_ranges_with_gaps(text, [(start, end)]) for start, end in ranges if start < end))


def list_closing_modifiers(text: str) -> list[str]:
    """Return the texts that may precede the last word of `text` in a variant of it, such as "a cotton " and "a ".

    A search that must end on a bare noun often has no syllable left for its article.
    """
    *words, last_word = split_words(text)
    modifiers = [text[word.start : last_word.start] for word in words[-1:]]
    if len(words) >= 2 and (determiner := normalize_word(words[-2].text)) in DETERMINERS:
        modifiers = [text[words[-2].start : last_word.start], f"{determiner} "]
    return modifiers


def _get_tags(word: str) -> frozenset[str]:
    """Return the common tags of the normalized `word`. An unknown word is taken for a noun."""
    return entry.tags if (entry := load_vocabulary().get(word)) else _NOUN_TAGS


def _is_optional_word(words: Sequence[str], index: int) -> bool:
    """Return whether the sentence is likely to remain grammatical without `words[index]`, which is not the last."""
    if words[index] in _NEGATIONS:
        return False
    tags, next_tags = map(_get_tags, words[index : index + 2])
    is_modifier = tags & {"JJ", "NN"} and next_tags & _NOUN_TAGS and words[index] not in DETERMINERS
    is_plural_article = words[index] == "the" and any("NNS" in _get_tags(word) for word in words[index + 1 : index + 3])
    return words[index] in _OPTIONAL_WORDS or "RB" in tags or bool(is_modifier) or is_plural_article


def generate_substitutions(text: str, phrases: Iterable[str]) -> Iterator[str]:
    """Yield `text` with one of `phrases` in place of an inner noun, with or without the word before that noun."""
    words = split_words(text)[1:-1]
    for phrase, (first_word, last_word) in product(phrases, (*zip(words, words, strict=True), *pairwise(words))):
        if _get_tags(normalize_word(last_word.text)) & _NOUN_TAGS:
            yield text[: first_word.start] + phrase + text[last_word.end :]


def generate_word_edits(text: str) -> Iterator[str]:
    """Yield `text` without up to three optional words, with a contraction made or undone, or with one synonym.

    The last word, which carries the rhyme, is never changed.
    """
    words = split_words(text)
    keys, offsets = [normalize_word(word.text) for word in words], [word.start for word in words] + [len(text)]
    optional_indices = [index for index in range(len(words) - 1) if _is_optional_word(keys, index)]
    for indices in chain.from_iterable(combinations(optional_indices, count) for count in (1, 2, 3)):
        yield "".join(text[offsets[start + 1] : offsets[end]] for start, end in pairwise([-1, *indices, len(words)]))
    for full_form, contraction in _CONTRACTIONS:
        for pattern, replacement in ((full_form, contraction), (contraction, full_form)):
            for match in re.finditer(rf"(?<=\w){pattern.replace("'", "['’]")}\b", text):
                yield text[: match.start()] + replacement + text[match.end() :]
    for word in words[:-1]:
        for synonym in get_synonyms(word.text)[:_SYNONYM_COUNT]:
            yield text[: word.start] + synonym + text[word.end :]
