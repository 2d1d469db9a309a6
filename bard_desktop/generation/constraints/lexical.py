"""Constraints on the words and punctuation of a line."""

import re
from collections.abc import Callable, Collection, Hashable, Iterable
from enum import StrEnum, auto

import numpy as np

from bard_desktop.generation.config import SCORING
from bard_desktop.generation.constraints.automaton import Constraint, Transition
from bard_desktop.generation.lexicon import ALL_SYMBOLS, Lexicon, SymbolSet
from bard_desktop.generation.punctuation import CLOSING_DELIMITERS, PUNCTUATION
from bard_desktop.prosody.pronunciation.phones import is_vowel
from bard_desktop.prosody.tokenizer import extract_normalized_words, normalize_word, split_words

GAP = None
KeepPattern = tuple[str | None, ...]
"""Literal texts in order, with `GAP` wherever words are generated."""

_GAP_PATTERN = re.compile(r"\s*(?:(?:\. ?){2}\.|…)\s*")


class VocabularyConstraint(Constraint):
    """Restricts generated words to `allowed`. Literal text is not restricted."""

    def __init__(self, name: str, allowed: SymbolSet) -> None:
        self.name, self.allowed = name, allowed

    def get_transitions(self, state: int) -> Iterable[Transition]:
        yield Transition(self.allowed, state)


class FirstWordConstraint(Constraint):
    """Restricts a generated first word to `allowed`. The state is 0 before the first word and 1 after it."""

    def __init__(self, allowed: SymbolSet) -> None:
        self._allowed = allowed

    def get_transitions(self, state: int) -> Iterable[Transition]:
        yield Transition(ALL_SYMBOLS if state else self._allowed, 1)

    def consume_literal(self, state: int, text: str) -> Iterable[tuple[Hashable, float]]:
        yield 1, 0.0


class EndWordConstraint(Constraint):
    """Restricts the last word to `allowed`. The state is 0 before the last word and 1 after it."""

    def __init__(
        self,
        name: str,
        allowed: SymbolSet,
        matches_text: Callable[[str], bool] = lambda text: True,
        gain: np.ndarray | None = None,
        allowed_elsewhere: SymbolSet = ALL_SYMBOLS,
    ) -> None:
        """`matches_text` tests whether literal text may end the line. `gain` scores the last word, by symbol."""
        self.name, self.allowed, self.matches_text, self.gain = name, allowed, matches_text, gain
        self._allowed_elsewhere = allowed_elsewhere

    def get_transitions(self, state: int) -> Iterable[Transition]:
        if state == 0:
            yield Transition(self.allowed, 1, self.gain)
            yield Transition(self._allowed_elsewhere, 0)

    def is_accepting(self, state: int) -> bool:
        return state == 1

    def consume_literal(self, state: int, text: str) -> Iterable[tuple[Hashable, float]]:
        if not split_words(text):
            yield state, 0.0
        elif state == 0:
            yield 0, 0.0
            if self.matches_text(text):
                yield 1, 0.0


class _LastSymbol(StrEnum):
    """The state of `PunctuationConstraint`: the class of the preceding symbol."""

    WORD = auto()
    A = auto()
    AN = auto()
    SEPARATOR = auto()
    """Non-terminal punctuation, trailing whitespace or the start of the line."""
    TERMINATOR = auto()
    LITERAL_PUNCTUATION = auto()


_ARTICLES = (_LastSymbol.A, _LastSymbol.AN)


class PunctuationConstraint(Constraint):
    """Allows at most one punctuation mark after each word, and makes "a" and "an" agree with the next phone."""

    reads_punctuation = True
    initial_state = _LastSymbol.SEPARATOR

    def __init__(self, lexicon: Lexicon, must_end_sentence: bool) -> None:
        self._lexicon, self._must_end_sentence = lexicon, must_end_sentence

    def get_transitions(self, state: _LastSymbol) -> Iterable[Transition]:
        lexicon, words = self._lexicon, self._lexicon.words
        if state in _ARTICLES:
            words &= lexicon.vowel_initial if state is _LastSymbol.AN else ~lexicon.vowel_initial
        article_a, article_an = lexicon.look_up_symbols(["a"]), lexicon.look_up_symbols(["an"])
        yield Transition(words & ~(article_a | article_an), _LastSymbol.WORD)
        yield Transition(words & article_a, _LastSymbol.A)
        yield Transition(words & article_an, _LastSymbol.AN)
        if state is _LastSymbol.WORD:
            yield Transition(lexicon.terminators, _LastSymbol.TERMINATOR)
            yield Transition(lexicon.punctuation & ~lexicon.terminators, _LastSymbol.SEPARATOR)

    def is_accepting(self, state: _LastSymbol) -> bool:
        if state in (_LastSymbol.TERMINATOR, _LastSymbol.LITERAL_PUNCTUATION):
            return True
        return state not in _ARTICLES and not self._must_end_sentence

    def consume_literal(self, state: _LastSymbol, text: str) -> Iterable[tuple[Hashable, float]]:
        words = split_words(text)
        if text.startswith(PUNCTUATION) and state in (*_ARTICLES, _LastSymbol.TERMINATOR):
            return
        if words and state in _ARTICLES:
            starts_with_vowel = is_vowel(self._lexicon.pronouncer.get_pronunciations(words[0].text)[0].phones[0])
            if starts_with_vowel != (state is _LastSymbol.AN):
                return
        last_word = normalize_word(words[-1].text) if words and words[-1].end == len(text.rstrip()) else ""
        if last_word in _ARTICLES:
            yield _LastSymbol(last_word), 0.0
        elif _has_final_mark(text):
            yield _LastSymbol.LITERAL_PUNCTUATION, 0.0
        else:
            yield _LastSymbol.SEPARATOR if text[-1].isspace() else _LastSymbol.WORD, 0.0


class FinalMarkConstraint(Constraint):
    """Requires the line to end in one of `marks`, where "" means no mark. The state is whether it may end now."""

    reads_punctuation = True
    initial_state = False

    def __init__(self, marks: Collection[str], lexicon: Lexicon) -> None:
        self._allows_no_mark = "" in marks
        self._symbols = lexicon.look_up_symbols(filter(None, marks)) | (lexicon.words if self._allows_no_mark else 0)

    def get_transitions(self, state: bool) -> Iterable[Transition]:
        yield Transition(self._symbols, True)
        yield Transition(~self._symbols, False)

    def is_accepting(self, state: bool) -> bool:
        return state

    def consume_literal(self, state: bool, text: str) -> Iterable[tuple[Hashable, float]]:
        # A mark in literal text is the user's choice.
        yield self._allows_no_mark or _has_final_mark(text), 0.0


def _has_final_mark(text: str) -> bool:
    return text.rstrip(CLOSING_DELIMITERS).endswith((*PUNCTUATION, "…", "–"))


def parse_keep_pattern(text: str) -> KeepPattern:
    """Split `text` at each "..." or "…" into literals and gaps. Text without a gap is followed by one."""
    pattern: list[str | None] = []
    for index, literal in enumerate(_GAP_PATTERN.split(text.strip())):
        if index and pattern[-1:] != [GAP]:
            pattern.append(GAP)
        if literal:
            pattern.append(literal)
    return tuple(pattern) if GAP in pattern else (*pattern, GAP)


class KeptTextConstraint(Constraint):
    """Requires the line to match `pattern`. The state is (index of the next item, whether that gap has a word)."""

    reads_punctuation = True
    initial_state = (0, False)

    def __init__(self, name: str, pattern: KeepPattern, lexicon: Lexicon, allows_empty_gaps: bool = False) -> None:
        self.name, self._pattern, self._lexicon, self._allows_empty_gaps = name, pattern, lexicon, allows_empty_gaps

    def _is_gap(self, index: int) -> bool:
        return index < len(self._pattern) and self._pattern[index] is GAP

    def _find_next_literal_index(self, state: tuple[int, bool]) -> int | None:
        """Return the index after the current gap, if any, or None if that gap still requires a word."""
        index, is_filled = state
        if not self._is_gap(index):
            return index
        return index + 1 if is_filled or self._allows_empty_gaps else None

    def get_transitions(self, state: tuple[int, bool]) -> Iterable[Transition]:
        index, _ = state
        if self._is_gap(index):
            yield Transition(self._lexicon.words, (index, True))
        if self._is_gap(index) or index == len(self._pattern):
            literal = self.get_next_literal(state)
            # After a terminator, the literal would have to start with a capital.
            excluded = self._lexicon.terminators if literal and not literal[0].isupper() else 0
            has_leading_mark = literal and literal.startswith(PUNCTUATION)
            yield Transition(0 if has_leading_mark else self._lexicon.punctuation & ~excluded, state)

    def is_accepting(self, state: tuple[int, bool]) -> bool:
        return self._find_next_literal_index(state) == len(self._pattern)

    def get_next_literal(self, state: tuple[int, bool]) -> str | None:
        index = self._find_next_literal_index(state)
        return self._pattern[index] if index is not None and index < len(self._pattern) else None

    def consume_literal(self, state: tuple[int, bool], text: str) -> Iterable[tuple[Hashable, float]]:
        index = self._find_next_literal_index(state)
        if index is not None and text == self.get_next_literal(state):
            yield (index + 1, False), 0.0
        elif self._is_gap(state[0]):
            yield (state[0], True), 0.0


class RequiredWordConstraint(Constraint):
    """Requires `word`, which need not be in the lexicon, anywhere in the line. The state is whether it has occurred."""

    initial_state = False

    def __init__(self, word: str, lexicon: Lexicon) -> None:
        self.name, self._word, self._symbol = f"the required word “{word}”", word, lexicon.look_up_symbols([word])
        self._reward = np.full(lexicon.size, SCORING.required_word_reward, np.float32)

    def get_transitions(self, state: bool) -> Iterable[Transition]:
        yield Transition(~self._symbol, state)
        yield Transition(self._symbol, True, None if state else self._reward)

    def is_accepting(self, state: bool) -> bool:
        return state

    def get_next_literal(self, state: bool) -> str | None:
        return None if state or self._symbol else self._word

    def consume_literal(self, state: bool, text: str) -> Iterable[tuple[Hashable, float]]:
        is_first_match = not state and f" {_normalize_phrase(self._word)} " in f" {_normalize_phrase(text)} "
        yield state or is_first_match, SCORING.required_word_reward * is_first_match


def _normalize_phrase(text: str) -> str:
    return " ".join(extract_normalized_words(text))


def get_last_word(text: str) -> str:
    """Return the normalized last word of `text`, or the empty string if it has no words."""
    words = split_words(text)
    return normalize_word(words[-1].text) if words else ""
