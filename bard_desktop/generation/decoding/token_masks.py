"""The tokens that each automaton state allows, cached for one search."""

from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from bard_desktop.generation.config import SEARCH
from bard_desktop.generation.constraints.automaton import ProductTransition
from bard_desktop.generation.decoding.beams import Beam, Origin
from bard_desktop.generation.decoding.token_trie import TokenTrie, TrieNode, TriesByFormat, WordFormat
from bard_desktop.generation.lexicon import Lexicon, SymbolSet
from bard_desktop.generation.protocols import DeviceArray, GenerationModel, TokenScores

_GainKey = tuple[tuple[int, ...], SymbolSet]
"""The identities of a transition's gain arrays, and its symbols."""
_FORMAT_AFTER_WORD = WordFormat(has_leading_space=True, is_capitalized=False)


class _SymbolGains:
    """The symbols of a transition, and the sum of its `gain_arrays` for each. Many states share one instance."""

    def __init__(self, is_allowed: np.ndarray, gain_arrays: Sequence[np.ndarray]) -> None:
        self._symbols, self._symbol_count = is_allowed.nonzero()[0], len(is_allowed)
        total = sum((gains[self._symbols] for gains in gain_arrays), np.zeros(len(self._symbols), np.float32))
        self._gains = total.astype(np.float32, copy=False)
        self._root_values: dict[tuple[TokenTrie, int], np.ndarray] = {}

    @cached_property
    def dense_gains(self) -> np.ndarray:
        """The transition score of every symbol, or -inf if it is not allowed."""
        gains = np.full(self._symbol_count, -np.inf, np.float32)
        gains[self._symbols] = self._gains
        return gains

    def get_root_values(self, trie: TokenTrie, bias: np.ndarray) -> np.ndarray:
        """Return the maximum of transition score + `bias` - token penalty under each root edge of `trie`."""
        if (max_values := self._root_values.get((trie, id(bias)))) is None:
            values = self._gains + bias[self._symbols] - trie.token_penalties[self._symbols]
            max_values = self._root_values[trie, id(bias)] = np.full(len(trie.root.edge_table), -np.inf, values.dtype)
            np.maximum.at(max_values, trie.root_edges[self._symbols], values)
        return max_values


class _StateGains:
    """The `transitions` of a state. Groups with different biases share one instance."""

    def __init__(self, transitions: Sequence[_SymbolGains]) -> None:
        self.transitions = transitions

    @cached_property
    def dense_gains(self) -> np.ndarray:
        """The maximum transition score of every symbol, or -inf if it is not allowed."""
        return reduce(np.maximum, [transition.dense_gains for transition in self.transitions])


class TokenMask:
    """The part of `trie` that leads to a symbol that `gains` allows. `root_tokens` is on the model's device."""

    def __init__(
        self, trie: TokenTrie, gains: _StateGains, bias: np.ndarray, root_tokens: DeviceArray, model: GenerationModel
    ) -> None:
        self.trie, self.gains, self.bias, self._root_tokens, self._model = trie, gains, bias, root_tokens, model
        max_values = reduce(np.maximum, [transition.get_root_values(trie, bias) for transition in gains.transitions])
        self.root_scores: np.ndarray = max_values + SEARCH.token_penalty
        """The lookahead score of each edge of the root, or -inf if it is not allowed."""
        is_allowed = max_values > -np.inf
        is_narrow = np.count_nonzero(is_allowed) <= SEARCH.shortlist_size
        self.root_edges: np.ndarray | None = is_allowed.nonzero()[0] if is_narrow else None
        """The allowed edges of the root, or None if there are more than a shortlist holds."""

    @cached_property
    def device_arrays(self) -> tuple[DeviceArray, DeviceArray]:
        """The tokens and lookahead scores of the root's edges."""
        return self._root_tokens, self._model.copy_to_device(self.root_scores)


class TokenMaskCache:
    """Caches token masks, which are shared by all states with equal allowed symbols and transition scores."""

    def __init__(self, lexicon: Lexicon, tries: TriesByFormat, model: GenerationModel) -> None:
        self._lexicon, self._tries, self._model = lexicon, tries, model
        self._root_tokens = {trie: model.copy_to_device(trie.root.edge_table[:, 1].copy()) for trie in tries.values()}
        self._masks_by_state: dict[tuple, TokenMask] = {}
        self._masks_by_content: dict[tuple, TokenMask] = {}
        self._state_gains: dict[tuple[_SymbolGains, ...], _StateGains] = {}
        self._gains: dict[_GainKey, _SymbolGains] = {}

    def get_mask(self, beam: Beam) -> TokenMask:
        """Return the mask for the symbol that follows the complete symbols of `beam`. Its state must allow one."""
        group, word_format = beam.group, get_word_format(beam)
        state_key = (group, beam.state, word_format)
        if (mask := self._masks_by_state.get(state_key)) is None:
            transitions = tuple(self._merge_transitions(group.automaton.get_transitions(beam.state)))
            trie, bias = self._tries[word_format], group.word_bias.bias
            content_key = (id(bias), trie, transitions)
            if (mask := self._masks_by_content.get(content_key)) is None:
                gains = self._state_gains.setdefault(transitions, _StateGains(transitions))
                mask = TokenMask(trie, gains, bias, self._root_tokens[trie], self._model)
                self._masks_by_content[content_key] = mask
            self._masks_by_state[state_key] = mask
        return mask

    def _merge_transitions(self, transitions: Sequence[ProductTransition]) -> Iterator[_SymbolGains]:
        """Yield the `_SymbolGains` of `transitions`, after merging those with identical score arrays."""
        merged: dict[tuple[int, ...], tuple[SymbolSet, tuple[np.ndarray, ...]]] = {}
        for symbols, _, gain_arrays in transitions:
            gain_ids = tuple(map(id, gain_arrays))
            merged[gain_ids] = (symbols | merged[gain_ids][0] if gain_ids in merged else symbols), gain_arrays
        for gain_ids, (symbols, gain_arrays) in merged.items():
            if (gains := self._gains.get((gain_ids, symbols))) is None:
                gains = self._gains[gain_ids, symbols] = _SymbolGains(self._lexicon.unpack_mask(symbols), gain_arrays)
            yield gains


def get_word_format(beam: Beam) -> WordFormat:
    if beam.text[-1:].isalpha():
        return _FORMAT_AFTER_WORD
    return WordFormat.from_preceding_text(beam.text, beam.group.is_capitalized)


class AllowedEdges(NamedTuple):
    """Parallel arrays that describe trie edges that lead to an allowed symbol."""

    origins: np.ndarray
    """Indices into the step's list of `Origin`."""
    edges: np.ndarray
    tokens: np.ndarray
    first_symbols: np.ndarray
    """The first symbol under each edge, which represents the edge when in-line bias is computed."""
    lookahead_scores: np.ndarray
    """The maximum value of a symbol under each edge, including the penalty for its remaining tokens."""


_NO_EDGES = AllowedEdges(*[np.empty(0, int)] * 5)


def find_allowed_edges(origins: Sequence[Origin], masks: Sequence[TokenMask], scores: TokenScores) -> AllowedEdges:
    """Return the edges of the node of each of `origins` that its element of `masks` allows, sorted by origin.

    The edges of a root are pruned to a shortlist on the device.
    """
    inner_nodes = {index: origin.node for index, origin in enumerate(origins) if origin.node and origin.node.depth}
    root_masks = {index: mask for index, mask in enumerate(masks) if index not in inner_nodes}
    # The roots are last, because their shortlists wait for the forward pass.
    parts = _find_inner_edges(inner_nodes, masks), _find_root_edges(origins, root_masks, scores)
    columns = list(map(np.concatenate, zip(_NO_EDGES, *parts, strict=True)))
    order = columns[0].argsort(kind="stable")
    return AllowedEdges(*[column[order] for column in columns])


def _find_inner_edges(nodes: dict[int, TrieNode], masks: Sequence[TokenMask]) -> AllowedEdges:
    """Return the allowed edges of the non-root `nodes`, keyed by index into `masks`, in one batched reduction."""
    if not nodes:
        return _NO_EDGES
    tables = [node.edge_table for node in nodes.values()]
    edge_counts = list(map(len, tables))
    edges, tokens, first_symbols, symbol_counts = np.concatenate(tables).T
    gains = np.concatenate([masks[index].gains.dense_gains[node.descendants] for index, node in nodes.items()])
    biases = np.concatenate([masks[index].bias[node.descendants] for index, node in nodes.items()])
    values = gains + biases - np.concatenate([node.token_penalties for node in nodes.values()])
    refunds = np.array([SEARCH.token_penalty * (node.depth + 1) for node in nodes.values()], values.dtype)
    scores = np.maximum.reduceat(values, symbol_counts.cumsum() - symbol_counts) + refunds.repeat(edge_counts)
    columns = np.array(list(nodes)).repeat(edge_counts), edges, tokens, first_symbols, scores
    allowed = (scores > -np.inf).nonzero()[0]
    return AllowedEdges(*[column[allowed] for column in columns])


def _find_root_edges(origins: Sequence[Origin], masks: dict[int, TokenMask], scores: TokenScores) -> AllowedEdges:
    """Return the shortlisted root edges for `masks`, which is keyed by index into `origins`."""
    if not masks:
        return _NO_EDGES
    shortlists = {index: mask.root_edges for index, mask in masks.items() if mask.root_edges is not None}
    if wide_masks := {index: mask.device_arrays for index, mask in masks.items() if index not in shortlists}:
        rows = [origins[index].row for index in wide_masks]
        selections = scores.select_top_tokens(rows, list(wide_masks.values()), SEARCH.shortlist_size)
        shortlists.update(zip(wide_masks, selections, strict=True))
    tables = [masks[index].trie.root.edge_table.take(edges, 0) for index, edges in shortlists.items()]
    lookahead_scores = np.concatenate([masks[index].root_scores[edges] for index, edges in shortlists.items()])
    edges, tokens, first_symbols, _ = np.concatenate(tables).T
    indices = np.array(list(shortlists)).repeat(list(map(len, tables)))
    return AllowedEdges(indices, edges, tokens, first_symbols, lookahead_scores)
