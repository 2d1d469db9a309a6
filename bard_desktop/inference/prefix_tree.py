"""A prefix tree of all live token sequences, backed by one KV cache.

Each token has one cache slot and attends to its ancestors' slots, so beams share their context and no state is copied
or reordered. A slot is freed when its prefix is garbage-collected.
"""

import heapq
import weakref
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from bard_desktop.inference.scores import Scores

_MAX_BATCH_SIZE = 128


class ForwardBatch(NamedTuple):
    """The input arrays of one forward pass."""

    inputs: np.ndarray
    """Shape (3, token count): token IDs, positions and cache slots."""
    key_slots: np.ndarray
    """The slots that any token attends to, in an order that is independent of the cache's earlier contents."""
    attention_mask: np.ndarray
    """Boolean, of shape (token count, len(key_slots)): true where the token attends to the slot."""

    def pad_to_shape(self, token_count: int, key_count: int) -> ForwardBatch:
        """Return a copy padded to `token_count` by repeating the last token, and to `key_count` with masked slots."""
        token_indices, columns = np.arange(token_count).clip(max=len(self.attention_mask) - 1), np.arange(key_count)
        attention_mask = np.zeros((token_count, key_count), bool)
        attention_mask[:, : len(self.key_slots)] = self.attention_mask[token_indices]
        return ForwardBatch(self.inputs[:, token_indices], self.key_slots.take(columns, mode="clip"), attention_mask)


class Network(Protocol):
    caches_logits: bool
    """Whether `compute_logits` accepts slots that were computed by an earlier call."""

    def forward(
        self, batch: ForwardBatch, output_indices: list[int], raise_if_cancelled: Callable[[], None]
    ) -> Tensor | None:
        """Run `batch` and return each token's probe outputs, if any. Calls `raise_if_cancelled` at every layer."""

    def compute_logits(self, slots: list[int]) -> Tensor:
        """Return the next-token logits for `slots`, which must have been in `output_indices` unless `caches_logits`."""


class _SlotAllocator:
    def __init__(self) -> None:
        self.free_slots: list[int] = []
        self.count = 0

    def allocate_slot(self) -> int:
        if self.free_slots:
            return heapq.heappop(self.free_slots)
        self.count += 1
        return self.count - 1


class _ProbeBatch:
    """The probe outputs of one forward pass. They are copied to the host on first use, since a copy waits for a GPU."""

    def __init__(self, outputs: Tensor) -> None:
        self._outputs = outputs

    @cached_property
    def rows(self) -> np.ndarray:
        return self._outputs.cpu().float().numpy()


class Prefix:
    """A token sequence, as a tree node. No forward pass runs until `predict_next_tokens` needs it."""

    __slots__ = ("__weakref__", "_children", "_probe_row", "_slots", "cached", "length", "parent", "slot", "token")

    def __init__(self, parent: Prefix | None = None, token: int = -1) -> None:
        self.parent, self.token = parent, token
        self.length: int = parent.length + 1 if parent else 0
        self._slots: _SlotAllocator = parent._slots if parent else _SlotAllocator()
        self._children: dict[int, weakref.ref[Prefix]] = {}
        self.slot: int | None = None
        self._probe_row: tuple[_ProbeBatch, int] | None = None
        self.cached = parent is None

    def __del__(self) -> None:
        if self.slot is not None:
            heapq.heappush(self._slots.free_slots, self.slot)
        if self.parent:
            del self.parent._children[self.token]

    @property
    def probe_outputs(self) -> np.ndarray | None:
        return self._probe_row[0].rows[self._probe_row[1]] if self._probe_row else None

    def create_root(self) -> Prefix:
        """Return the empty prefix of a new tree that shares this tree's KV cache."""
        root = Prefix()
        root._slots = self._slots
        return root

    def append_tokens(self, tokens: Iterable[int]) -> Prefix:
        """Return the descendant that extends this prefix by `tokens`, reusing existing nodes."""
        prefix = self
        for token in tokens:
            reference = prefix._children.get(token)
            child = reference() if reference else None
            if child is None:
                child = Prefix(prefix, token)
                prefix._children[token] = weakref.ref(child)
            prefix = child
        return prefix

    def _assign_slot(self) -> int:
        if self.slot is None:
            self.slot = self._slots.allocate_slot()
        return self.slot


def _collect_ancestors(prefixes: Iterable[Prefix], includes_cached: bool) -> list[Prefix]:
    """Return `prefixes` and their ancestors below the root, without duplicates, parents first."""
    order: dict[Prefix, None] = {}
    for prefix in prefixes:
        path, parent = [prefix], prefix.parent
        while parent and parent not in order and (parent.length if includes_cached else not parent.cached):
            path.append(parent)
            parent = parent.parent
        for ancestor in reversed(path):
            order[ancestor] = None
    return list(order)


@torch.inference_mode()
def predict_next_tokens(network: Network, prefixes: Sequence[Prefix], raise_if_cancelled: Callable[[], None]) -> Scores:
    """Return the next-token log-probabilities after each of `prefixes`. Only uncached tokens are computed."""
    raise_if_cancelled()
    row_by_prefix = {prefix: index for index, prefix in enumerate(dict.fromkeys(prefixes))}
    uncached = [prefix for prefix in row_by_prefix if not (prefix.cached and network.caches_logits)]
    queue = _collect_ancestors(uncached, includes_cached=False)
    for start in range(0, len(queue), _MAX_BATCH_SIZE):
        chunk = queue[start : start + _MAX_BATCH_SIZE]
        probe_outputs = network.forward(
            _build_batch(chunk),
            [index for index, prefix in enumerate(chunk) if prefix in row_by_prefix],
            raise_if_cancelled,
        )
        probe_batch = None if probe_outputs is None else _ProbeBatch(probe_outputs)
        for index, prefix in enumerate(chunk):
            prefix.cached = True
            prefix._probe_row = (probe_batch, index) if probe_batch else None
    table = (
        network.compute_logits([prefix._assign_slot() for prefix in row_by_prefix]).float()
        if row_by_prefix
        else torch.empty(0, 1)
    )
    return Scores(torch.log_softmax(table, 1, out=table), [row_by_prefix[prefix] for prefix in prefixes])


def _build_batch(prefixes: list[Prefix]) -> ForwardBatch:
    key_prefixes = _collect_ancestors(prefixes, includes_cached=True)
    ancestor_bits: dict[Prefix | None, int] = {}
    for column, prefix in enumerate(key_prefixes):
        ancestor_bits[prefix] = ancestor_bits.get(prefix.parent, 0) | 1 << column
    packed = np.frombuffer(
        b"".join(ancestor_bits[prefix].to_bytes(len(key_prefixes) // 8 + 1, "little") for prefix in prefixes), np.uint8
    )
    attention_mask = np.unpackbits(
        packed.reshape(len(prefixes), -1), axis=1, count=len(key_prefixes), bitorder="little"
    ).view(bool)
    inputs = zip(*((prefix.token, prefix.length - 1, prefix._assign_slot()) for prefix in prefixes), strict=True)
    return ForwardBatch(
        np.array(list(inputs), np.int64), np.array([prefix.slot for prefix in key_prefixes], np.int64), attention_mask
    )
