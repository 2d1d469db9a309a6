"""The parts of a free-text instruction that can be checked without a model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from bard_desktop.generation.editing.patterns import DETERMINERS
from bard_desktop.prosody.tokenizer import extract_normalized_words
from bard_desktop.prosody.words.vocabulary import get_lemma, load_vocabulary, select_content_words

_CLAUSE_SEPARATOR = re.compile(r"[,;:.!?—]| - |\b(?:but|and then)\b", re.IGNORECASE)
_NEGATION = re.compile(
    r"\b(?:without|lose|cut|drop|remove|avoid|no|not|never|don['’]t"
    r"|rid of|instead of|rather than|(?:take|leave) out)\b",
    re.IGNORECASE,
)
_QUOTATION = re.compile(r"[\"“]([^\"”]+)[\"”]|(?<!\w)['‘]([^'’]+)['’](?!\w)")
_MANNER_PHRASE = re.compile(
    r"\w+['’]s? (?:voice|tone|words|style|manner|idiom|point of view)\b|\b(?:voice|tone|style|manner) of(?: \w+){1,2}"
    r"|\bsounds? (?:more |less )?like(?: \w+){1,2}|\bas an? \w+ (?:would|might)\b"
    r"|\b(?:more|less|too) (?:of an? )?[\w-]+|\b(?:something|imagery|images?) (?:from|in|of)(?: \w+){1,3}",
    re.IGNORECASE,
)
"""Names a speaker, a quality or a category, none of which is a word for the line."""
_NOUN_INTRODUCERS = DETERMINERS | {"an", "some", "about", "of", "with", "in", "add", "include", "mention"}
_FINAL_MARKS = {"question": "?", "exclamation": "!"}
_SIMILE_WORDS = frozenset({"simile", "compare", "liken"})
_METALANGUAGE = """
    add adjective adverb ask begin bit bring change clause close comma command compare comparison concrete describe
    detail dialogue end ending exclamation feel get give idea image include keep let line little make mention metaphor
    mood move much name next noun object open person phrase poem put question rewrite rhyme run say sense sentence set
    show simile someone something sound speech start statement stop tell tense thing tone try turn use verb voice want
    way word work write
"""
"""Lemmas that describe the edit, and are therefore not content for the line."""
_METALANGUAGE_LEMMAS = frozenset(_METALANGUAGE.split())
_MIN_CONTENT_CONCRETENESS = 0.35
_MAX_PHRASE_WORD_COUNT = 3


@dataclass(frozen=True)
class Instruction:
    text: str = ""
    content_words: tuple[str, ...] = ()
    """Normalized words for things that the line should contain, in the order of `text`."""
    excluded_words: tuple[str, ...] = ()
    """Normalized words that the line must not contain."""
    final_mark: str = ""
    """The punctuation mark that must end the line, if any."""
    is_simile: bool = False

    @property
    def phrases(self) -> list[str]:
        """The last few of `content_words`, singly and in adjacent pairs."""
        words = self.content_words[-_MAX_PHRASE_WORD_COUNT:]
        return [*words, *map(" ".join, pairwise(words))]


def _is_concrete_noun(word: str, previous_word: str) -> bool:
    """Return whether `word` names a thing. A possible adjective does so only after one of `_NOUN_INTRODUCERS`."""
    entry, is_introduced = load_vocabulary().get(word), previous_word in _NOUN_INTRODUCERS
    if not entry:
        return is_introduced or "-" not in word
    return (
        entry.concreteness >= _MIN_CONTENT_CONCRETENESS
        and any(tag.startswith(("NN", "ABNN")) for tag in entry.tags)
        and (is_introduced or not any(tag.startswith("JJ") for tag in entry.tags))
        and get_lemma(word) not in _METALANGUAGE_LEMMAS
    )


def _extract_quoted_words(text: str) -> tuple[str, ...]:
    return extract_normalized_words(" ".join("".join(groups) for groups in _QUOTATION.findall(text)))


def _extract_content_words(text: str) -> Sequence[str]:
    """Return the quoted words of `text` or, if there are none, its concrete nouns and unknown words."""
    word_pairs = pairwise(("", *extract_normalized_words(_MANNER_PHRASE.sub("", text))))
    return _extract_quoted_words(text) or [word for previous, word in word_pairs if _is_concrete_noun(word, previous)]


def _extract_excluded_words(text: str) -> Sequence[str]:
    """Return the quoted words of `text` or, if there are none, all its content words."""
    words = select_content_words(extract_normalized_words(text))
    return _extract_quoted_words(text) or [word for word in words if get_lemma(word) not in _METALANGUAGE_LEMMAS]


def parse_instruction(text: str) -> Instruction:
    """Return the requirements in `text`. In each clause, the words after a negation are excluded."""
    text = " ".join(text.split())
    clauses = [[*_NEGATION.split(clause, maxsplit=1), ""][:2] for clause in _CLAUSE_SEPARATOR.split(text)]
    positive_text, negative_text = (" ".join(parts) for parts in zip(*clauses, strict=True))
    positive_words = set(extract_normalized_words(positive_text))
    content_words = tuple(dict.fromkeys(_extract_content_words(positive_text)))
    return Instruction(
        text,
        content_words,
        tuple(word for word in _extract_excluded_words(negative_text) if word not in content_words),
        final_mark=next((mark for word, mark in _FINAL_MARKS.items() if word in positive_words), ""),
        is_simile=not _SIMILE_WORDS.isdisjoint(positive_words),
    )
