"""The data types of the beam search, and the selection of beams at each step."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bard_desktop.generation.config import SEARCH
from bard_desktop.generation.constraints.automaton import ProductAutomaton, ProductState
from bard_desktop.generation.decoding.token_trie import TrieNode
from bard_desktop.generation.protocols import TokenPrefix
from bard_desktop.generation.punctuation import PUNCTUATION
from bard_desktop.generation.scoring.word_bias import WordBias


@dataclass(eq=False)
class BeamGroup:
    """Up to `width` beams that share a prompt and an automaton."""

    prefix: TokenPrefix
    automaton: ProductAutomaton
    word_bias: WordBias
    is_capitalized: bool
    width: int
    score_offset: float = 0.0
    """The initial score of the group's beams, which ranks them against the beams of other groups."""


class Hypothesis(NamedTuple):
    """A complete line that the automaton of `group` accepts."""

    group: BeamGroup
    text: str
    symbols: tuple[int, ...]
    """The generated symbols, excluding literal text."""
    logprob: float
    score: float
    prefix: TokenPrefix
    """The prompt and the tokens of the line, excluding the line break."""


class Beam(NamedTuple):
    """A partial line."""

    group: BeamGroup
    prefix: TokenPrefix
    state: ProductState
    text: str
    symbols: tuple[int, ...]
    logprob: float
    gain: float
    """The sum of the score offset, constraint gains, word bias and Gumbel noise."""
    node: TrieNode | None = None
    """The trie node of the incomplete symbol, or None at a symbol boundary."""
    pending_tokens: tuple[int, ...] = ()
    """The remaining tokens of the current literal."""


class Expansions(NamedTuple):
    """Parallel arrays of possible next tokens. Most are discarded, so the next `Beam` is built only after selection."""

    origins: np.ndarray
    """Indices into the step's list of `Origin`."""
    tokens: np.ndarray
    edges: np.ndarray
    logprobs: np.ndarray
    gumbel_noises: np.ndarray
    priorities: np.ndarray

    def select_rows(self, indices: np.ndarray) -> Expansions:
        return Expansions(*(column[indices] for column in self))


class Origin(NamedTuple):
    """A beam, and the trie node from which it is expanded. A beam without a node has only one possible token."""

    row: int
    """The index of the beam's prefix in the forward pass."""
    beam: Beam
    node: TrieNode | None = None


def count_earlier_duplicates(keys: np.ndarray) -> np.ndarray:
    """Return, for each of `keys`, the number of equal keys before it."""
    order = np.argsort(keys, kind="stable")
    sorted_keys, counts = keys[order], np.empty(len(keys), int)
    counts[order] = np.arange(len(keys)) - sorted_keys.searchsorted(sorted_keys)
    return counts


def select_beams(
    origins: Sequence[Origin],
    expansions: Expansions,
    finished: Mapping[BeamGroup, list[Hypothesis]],
    beam_count: int | None,
) -> list[Beam]:
    """Return the next beams: the best `expansions` within each group's width and a total of `beam_count` prefixes.

    Every group with an expansion above its pruning threshold keeps at least one beam.
    """
    prefixes_by_group: dict[BeamGroup, set[TokenPrefix]] = {group: set() for group in finished}
    beams, prefix_count, selected_keys = [], 0, set()
    ranked = _rank_expansions(origins, expansions, finished)
    groups = [origin.beam.group for origin in origins]
    origin_indices = ranked.origins.tolist()
    empty_groups = {groups[origin_index] for origin_index in set(origin_indices)}
    for index, origin_index in enumerate(origin_indices):
        group, is_full = groups[origin_index], beam_count and prefix_count >= beam_count
        if is_full and not empty_groups:
            break
        prefixes = prefixes_by_group[group]
        if len(prefixes) >= group.width or (is_full and prefixes):
            continue
        empty_groups.discard(group)
        _, (_, parent, state, text, symbols, logprob, gain, _, pending_tokens), node = origins[origin_index]
        prefix = parent.append_tokens([ranked.tokens.item(index)])
        node = node and node.get_child(ranked.edges.item(index))
        if (key := (group, prefix, state, node)) not in selected_keys:
            selected_keys.add(key)
            prefix_count += prefix not in prefixes
            prefixes.add(prefix)
            logprob, gain = logprob + ranked.logprobs.item(index), gain + ranked.gumbel_noises.item(index)
            beams.append(Beam(group, prefix, state, text, symbols, logprob, gain, node, pending_tokens[1:]))
    return beams


def _assign_ids(keys: Iterable[Hashable]) -> np.ndarray:
    """Return an ID per key that is equal for equal `keys`, and whose low 32 bits are free for a token."""
    ids: dict[Hashable, int] = {}
    return np.array([ids.setdefault(key, len(ids)) for key in keys], np.int64) << 32


def _rank_expansions(
    origins: Sequence[Origin], expansions: Expansions, finished: Mapping[BeamGroup, list[Hypothesis]]
) -> Expansions:
    """Prune `expansions`, and sort the rest by priority minus the duplicate penalty."""
    beams = [origin.beam for origin in origins]
    threshold_by_group = {group: _compute_pruning_threshold(group, lines) for group, lines in finished.items()}
    thresholds = np.array([threshold_by_group[beam.group] for beam in beams])
    order = np.argsort(-expansions.priorities, kind="stable")
    expansions = expansions.select_rows(order[(expansions.priorities > thresholds[expansions.origins])[order]])
    indices, tokens = expansions.origins, expansions.tokens
    # The opening of a line is its first two symbols. Until it has two, the next token stands for the next symbol.
    is_in_opening = np.array([len(beam.symbols) < 2 for beam in beams], bool)[indices]
    opening_keys = _assign_ids((beam.group, beam.symbols[:2]) for beam in beams)[indices] + tokens * is_in_opening
    position_keys = _assign_ids((beam.group, len(beam.symbols)) for beam in beams)[indices] + tokens
    duplicate_counts = count_earlier_duplicates(opening_keys) + count_earlier_duplicates(position_keys)
    penalized = expansions.priorities - SEARCH.duplicate_penalty * duplicate_counts
    return expansions.select_rows(np.argsort(-penalized, kind="stable"))


def _compute_pruning_threshold(group: BeamGroup, finished: list[Hypothesis]) -> float:
    """Return the score that a beam of `group` must exceed: -inf until `finished` has `2 * group.width` texts."""
    if len(finished) < 2 * group.width:
        return -np.inf
    marks = "".join(PUNCTUATION)
    scores_by_text = {hypothesis.text.rstrip(marks): hypothesis.score for hypothesis in finished[::-1]}
    scores = sorted(scores_by_text.values(), reverse=True)
    if len(scores) < 2 * group.width:
        return -np.inf
    return max(scores[group.width - 1], scores[0] - SEARCH.pruning_margin)
