"""Line-level and word-level differences between two versions of a poem, in O(n log n) time for n lines."""

import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import StrEnum
from functools import cached_property
from itertools import accumulate, zip_longest
from typing import NamedTuple

from bard_desktop.poem.model import Spans
from bard_desktop.poem.spans import normalize_spans
from bard_desktop.prosody.scansion.features import is_function_word

ITALIC_START, ITALIC_END = "\ufdd0", "\ufdd1"
"""Noncharacters that may delimit italics. They are part of a word, so a change of its italics changes the word."""

_TOKEN = re.compile(rf"(?:[^\W_]|['’{ITALIC_START}{ITALIC_END}])+|\s+|.", re.DOTALL)
_WORD = re.compile(r"[^\W_]+")
_MIN_SIMILARITY = 0.5  # minimum Dice coefficient of word sets for two lines to be paired
_CONTEXT_BONUS = 0.1  # per equal adjacent line, so that a repeated line is paired within its own stanza
_KEY_BUDGET = 20_000  # index lookups per diff, shared between the lines, with a minimum of 2 per line
_RANK_RADIUS = 2  # the nth occurrence of a key is compared with occurrences n - 2 to n + 2 on the other side


class DiffKind(StrEnum):
    SAME = "same"
    CHANGED = "changed"
    ADDED = "added"
    REMOVED = "removed"
    MOVED = "moved"


class Move(NamedTuple):
    """The text of a moved line in both versions, and its direction."""

    old: str
    new: str
    is_downward: bool


@dataclass(frozen=True)
class LineDiff:
    """One row of a side-by-side diff. A side is None if it has no line in this row, and "" for a stanza break.

    A moved line has two rows with the same `move`: one at its old index and one at its new index.
    """

    old: str | None
    new: str | None
    move: Move | None = None

    @property
    def kind(self) -> DiffKind:
        if self.move:
            return DiffKind.MOVED
        if self.old is None:
            return DiffKind.ADDED
        if self.new is None:
            return DiffKind.REMOVED
        return DiffKind.SAME if self.old == self.new else DiffKind.CHANGED

    @cached_property
    def changed_spans(self) -> tuple[Spans, Spans]:
        """The deleted ranges of the old text and the inserted ranges of the new text."""
        texts = self.move[:2] if self.move else (self.old or "", self.new or "")
        old_tokens, new_tokens = map(_TOKEN.findall, texts)
        old_offsets, new_offsets = ([0, *accumulate(map(len, tokens))] for tokens in (old_tokens, new_tokens))
        opcodes = SequenceMatcher(str.isspace, old_tokens, new_tokens).get_opcodes()
        changes = [opcode for opcode in opcodes if opcode[0] != "equal"]
        return (
            normalize_spans((old_offsets[start], old_offsets[end]) for _, start, end, _, _ in changes),
            normalize_spans((new_offsets[start], new_offsets[end]) for _, _, _, start, end in changes),
        )


class _Pair(NamedTuple):
    old_index: int
    new_index: int
    weight: float


def diff_lines(old: Sequence[str], new: Sequence[str]) -> list[LineDiff]:
    """Return a diff that contains every line of `old` and `new`, in order. Only similar lines share a row."""
    candidates = list(_iterate_similar_pairs(old, new))
    chain = _find_max_weight_subsequence(candidates, len(new))
    old_moves: dict[int, Move | None] = {pair.old_index: None for pair in chain}
    new_moves: dict[int, Move | None] = {pair.new_index: None for pair in chain}
    moved_pairs = []
    for pair in sorted(candidates, key=lambda pair: -pair.weight):
        if pair.old_index not in old_moves and pair.new_index not in new_moves:
            old_moves[pair.old_index] = new_moves[pair.new_index] = None
            moved_pairs.append(pair)
    for old_index, new_index, _ in moved_pairs:
        is_downward = bisect(chain, new_index, key=lambda pair: pair.new_index) > bisect(chain, (old_index,))
        old_moves[old_index] = new_moves[new_index] = Move(old[old_index], new[new_index], is_downward)

    rows: list[LineDiff] = []
    old_start = new_start = 0
    for old_stop, new_stop, weight in (*chain, _Pair(len(old), len(new), 0)):
        if old_start < old_stop or new_start < new_stop:
            rows += _interleave_rows(
                [LineDiff(old[index], None, old_moves.get(index)) for index in range(old_start, old_stop)],
                [LineDiff(None, new[index], new_moves.get(index)) for index in range(new_start, new_stop)],
            )
        if weight:
            rows.append(LineDiff(old[old_stop], new[new_stop]))
        old_start, new_start = old_stop + 1, new_stop + 1
    return rows


def _iterate_similar_pairs(old: Sequence[str], new: Sequence[str]) -> Iterator[_Pair]:
    """Yield a bounded number of pairs for each non-empty line of `old`, in ascending order of `old_index`.

    Candidates come from an inverted index of `new`, whose keys are a line's words and a 1-tuple of its text.
    """
    word_sets = {text: frozenset(_WORD.findall(text.casefold())) for text in {*old, *new}}
    postings: defaultdict[object, list[int]] = defaultdict(list)
    for new_index, text in enumerate(new):
        for key in ((text,), *word_sets[text]):
            postings[key].append(new_index)
    old_counts = Counter(key for text in old for key in ((text,), *word_sets[text]))
    ranks = Counter[object]()
    key_count = max(2, _KEY_BUDGET // (len(old) or 1))
    for old_index, text in enumerate(old):
        if not text:
            continue
        words = word_sets[text]
        keys: list[object] = [(text,)] if (text,) in postings else []
        if not keys or old_counts[text,] > len(postings[text,]):
            keys += sorted(filter(postings.__contains__, words), key=lambda word: (len(postings[word]), word))
        new_indices = set()
        for key in keys[:key_count]:
            # Count the rank from both ends, so that an inserted or deleted block leaves one of the two valid.
            for rank in (ranks[key], ranks[key] + len(postings[key]) - old_counts[key]):
                new_indices.update(postings[key][max(rank - _RANK_RADIUS, 0) : max(rank + _RANK_RADIUS + 1, 0)])
        ranks.update(((text,), *words))
        # Descending order prevents a chain from using `old_index` twice.
        for new_index in sorted(new_indices, reverse=True):
            if weight := 1.0 if text == new[new_index] else _compute_similarity(words, word_sets[new[new_index]]):
                for offset in (-1, 1):
                    old_adjacent, new_adjacent = old_index + offset, new_index + offset
                    if 0 <= old_adjacent < len(old) and 0 <= new_adjacent < len(new) and old[old_adjacent]:
                        weight += _CONTEXT_BONUS * (old[old_adjacent] == new[new_adjacent])
                yield _Pair(old_index, new_index, weight)


def _compute_similarity(old_words: frozenset[str], new_words: frozenset[str]) -> float:
    """Return the scaled Dice coefficient, or 0 below `_MIN_SIMILARITY` (0.75 if only function words are shared)."""
    shared_words = old_words & new_words
    coefficient = 2 * len(shared_words) / (len(old_words) + len(new_words))
    if coefficient < _MIN_SIMILARITY or (coefficient < 0.75 and all(map(is_function_word, shared_words))):
        return 0
    return 0.95 * coefficient


def _find_max_weight_subsequence(pairs: Sequence[_Pair], new_count: int) -> list[_Pair]:
    """Return the subsequence of `pairs` with strictly increasing `new_index` that has the greatest total weight."""
    # A Fenwick tree of prefix maxima. An entry is (total weight, index in `pairs` of the chain's last pair).
    tree = [(0.0, -1)] * (new_count + 1)
    predecessors = []

    def find_best_entry(stop: int) -> tuple[float, int]:
        best = (0.0, -1)
        while stop:
            best = max(best, tree[stop])
            stop &= stop - 1
        return best

    for index, pair in enumerate(pairs):
        total_weight, predecessor = find_best_entry(pair.new_index)
        predecessors.append(predecessor)
        entry, node = (total_weight + pair.weight, index), pair.new_index + 1
        while node <= new_count and entry > tree[node]:
            tree[node] = entry
            node += node & -node
    chain, index = [], find_best_entry(new_count)[1]
    while index >= 0:
        chain.append(pairs[index])
        index = predecessors[index]
    return chain[::-1]


def _interleave_rows(old_rows: list[LineDiff], new_rows: list[LineDiff]) -> Iterator[LineDiff]:
    """Yield the one-sided `old_rows` and `new_rows` stanza by stanza, with their stanza breaks in shared rows."""
    for index, (old_group, new_group) in enumerate(zip_longest(_split_at_breaks(old_rows), _split_at_breaks(new_rows))):
        if index:
            yield LineDiff(None if old_group is None else "", None if new_group is None else "")
        yield from old_group or ()
        yield from new_group or ()


def _split_at_breaks(rows: list[LineDiff]) -> list[list[LineDiff]]:
    groups: list[list[LineDiff]] = [[]]
    for row in rows:
        if row.old or row.new:
            groups[-1].append(row)
        else:
            groups.append([])
    return groups
