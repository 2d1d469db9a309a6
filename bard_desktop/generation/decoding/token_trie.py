"""The lexicon as a trie of model tokens.

Symbols are sorted by token sequence, so the symbols under each node are an index range.
"""

import hashlib
import io
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import product
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary
from zipfile import BadZipFile

import numpy as np

from bard_desktop.common.atomic_write import write_atomically
from bard_desktop.common.errors import BardError
from bard_desktop.generation.config import SEARCH
from bard_desktop.generation.lexicon import Lexicon
from bard_desktop.generation.protocols import GenerationModel
from bard_desktop.generation.punctuation import PUNCTUATION, has_sentence_end

_NO_SPACE_AFTER = ("—", "–", "-", "(", "[", "“", "‘")
_TABLE_FILE = "tokens.npz"
_FINGERPRINT_STRIDE = 199
"""The tokens of every so many symbols identify the tokenizer in the key of a stored table."""


class WordFormat(NamedTuple):
    """The spacing and capitalization of a word, which determine its tokens."""

    has_leading_space: bool
    is_capitalized: bool

    @classmethod
    @lru_cache(maxsize=1024)
    def from_preceding_text(cls, text: str, is_line_capitalized: bool) -> WordFormat:
        """Return the format of the word that follows `text`, which is the start of a line."""
        if not text.strip():
            return cls(False, is_line_capitalized)
        follows_opening_quote = text[-1] in "\"'" and not text[-2:-1].strip()
        starts_sentence = has_sentence_end(text) and not text.rstrip().endswith("..")
        return cls(not (text.endswith(_NO_SPACE_AFTER) or follows_opening_quote), starts_sentence)

    def format_word(self, word: str) -> str:
        if word in PUNCTUATION:
            return word
        if self.is_capitalized:
            index = len(word) - len(word.lstrip("'"))
            word = word[:index] + word[index].upper() + word[index + 1 :]
        return " " * self.has_leading_space + word


class TrieNode:
    """The symbols `trie.order[start:end]`, which share their first `depth` tokens."""

    def __init__(self, trie: TokenTrie, start: int, end: int, depth: int) -> None:
        self._trie, self._end, self.depth = trie, end, depth
        self.symbol: int | None = trie.order.item(start) if trie.lengths.item(start) == depth else None
        """The symbol that ends at this node, if any."""
        self.is_leaf = trie.lengths.item(end - 1) == depth
        while start < end and trie.lengths.item(start) == depth:
            start += 1
        self.descendants = trie.order[start:end]
        """The symbols under the edges, in edge order."""
        self._start = start
        self._children: dict[int, TrieNode] = {}

    @cached_property
    def _boundaries(self) -> np.ndarray:
        """The start index of each child's range, followed by the end index of the last."""
        column = self._trie.tokens[self._start : self._end, self.depth]
        return np.concatenate([[0], (column[1:] != column[:-1]).nonzero()[0] + 1, [len(column)]]) + self._start

    @cached_property
    def edge_table(self) -> np.ndarray:
        """One row per edge of a node that is not a leaf: its index, token, first symbol and symbol count."""
        starts, ends = self._boundaries[:-1], self._boundaries[1:]
        columns = np.arange(len(starts)), self._trie.tokens[starts, self.depth], self._trie.order[starts], ends - starts
        return np.array(columns).T.copy()

    @cached_property
    def token_penalties(self) -> np.ndarray:
        """The token penalty of each of `descendants`."""
        return self._trie.token_penalties[self.descendants]

    def get_child(self, edge: int) -> TrieNode:
        if (child := self._children.get(edge)) is None:
            start, end = self._boundaries[edge : edge + 2].tolist()
            child = self._children[edge] = TrieNode(self._trie, start, end, self.depth + 1)
        return child


class TokenTrie:
    def __init__(self, table: np.ndarray) -> None:
        """`table` is a result of `build_token_table`."""
        self.order, self.tokens = table[:, 0].astype(np.intp), table[:, 1:]
        self.lengths = (self.tokens >= 0).sum(1)
        self.root = TrieNode(self, 0, len(table), 0)
        edges, _, _, symbol_counts = self.root.edge_table.T
        self.root_edges = np.empty(len(table), np.intp)
        """By symbol, the edge of the root that leads to it."""
        self.root_edges[self.order] = edges.repeat(symbol_counts)
        self.token_penalties = np.empty(len(table), np.float32)
        """By symbol, the expected cost of its tokens."""
        self.token_penalties[self.order] = SEARCH.token_penalty * self.lengths


def build_token_table(symbol_tokens: list[list[int]]) -> np.ndarray:
    """Return one row per symbol, sorted by tokens: the symbol, its `symbol_tokens`, and at least one -1 as padding."""
    order = sorted(range(len(symbol_tokens)), key=symbol_tokens.__getitem__)
    lengths = np.array([len(symbol_tokens[symbol]) for symbol in order])
    tokens = np.full((len(order), lengths.max() + 1), -1, np.int32)
    tokens[np.arange(tokens.shape[1]) < lengths[:, None]] = [
        token for symbol in order for token in symbol_tokens[symbol]
    ]
    return np.column_stack([np.array(order, np.int32), tokens])


TriesByFormat = dict[WordFormat, TokenTrie]
_TRIE_CACHE: WeakKeyDictionary[GenerationModel, tuple[list[str], TriesByFormat]] = WeakKeyDictionary()


def _load_tries(spellings: list[str], model: GenerationModel) -> TriesByFormat:
    """Read the token tables from `model.cache_directory`. If they are missing or obsolete, build and store them."""

    def encode_words(word_format: WordFormat, words: list[str]) -> list[list[int]]:
        return model.tokenizer.encode_all(list(map(word_format.format_word, words)))

    formats = [WordFormat(*flags) for flags in product((False, True), repeat=2)]
    samples = [encode_words(word_format, spellings[::_FINGERPRINT_STRIDE]) for word_format in formats]
    digest = hashlib.sha256(repr((spellings, samples)).encode()).hexdigest()
    names = {word_format: f"{digest}-{index}" for index, word_format in enumerate(formats)}
    path = model.cache_directory and model.cache_directory / _TABLE_FILE
    if path:
        # An .npz file has a checksum for each array.
        with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile), np.load(path) as archive:
            return {word_format: TokenTrie(archive[name]) for word_format, name in names.items()}
    tables: dict[str, Any] = {
        names[word_format]: build_token_table(encode_words(word_format, spellings)) for word_format in formats
    }
    if path:
        np.savez(stream := io.BytesIO(), **tables)
        with suppress(OSError, BardError):
            path.parent.mkdir(exist_ok=True)
            write_atomically(path, stream.getvalue())
    return {word_format: TokenTrie(tables[name]) for word_format, name in names.items()}


def get_tries(lexicon: Lexicon, model: GenerationModel) -> TriesByFormat:
    """Return one trie per `WordFormat`. The result is cached for the lifetime of `model`."""
    if model not in _TRIE_CACHE or _TRIE_CACHE[model][0] != lexicon.spellings:
        _TRIE_CACHE[model] = lexicon.spellings, _load_tries(lexicon.spellings, model)
    return _TRIE_CACHE[model][1]
