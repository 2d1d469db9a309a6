"""A loaded language model: its tokenizer, backend, adapters and prefix cache."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from torch import Tensor

from bard_desktop.common.memory import HeapTrimmer
from bard_desktop.inference.backends.kernels import INT8_PRODUCTS
from bard_desktop.inference.backends.llama import LlamaNetwork, is_llama
from bard_desktop.inference.backends.self_test import verify_device
from bard_desktop.inference.checkpoint import ModelCheckpoint
from bard_desktop.inference.device import Device
from bard_desktop.inference.lora import Adapter, Probe, merge_adapter, mix_adapters, read_adapter, read_tensor_file
from bard_desktop.inference.prefix_tree import Prefix, predict_next_tokens
from bard_desktop.inference.scores import Scores
from bard_desktop.inference.weight_cache import WeightCache
lazy from bard_desktop.inference.backends.huggingface import HuggingFaceNetwork, UncachedNetwork, supports_tree_masks

_DEFAULT_CONTEXT_LIMIT = 2048
_RESIDENT_SET_COUNT = 4
"""Adapter sets that stay loaded: those of the voices and blends that were used last."""
DICTION_FILE = "diction.safetensors"
CRITIC_FILE = "critic.safetensors"


_AdapterKey = tuple[tuple[Path, float, float], ...]
"""The directory, weight and modification time of each adapter of a set."""


@dataclass
class _AdapterSet:
    """A mix of adapters on the device, and the prefix tree that was computed with it."""

    adapter: Adapter
    root: Prefix
    retained_prefixes: list[Prefix] = field(default_factory=list)


class LanguageModel:
    """Loads the model in `directory`, and merges in the adapter in `adapter_directory`, if any. Not thread-safe.

    Loading and prediction call `raise_if_cancelled` at every layer. Quantized weights are cached in
    `cache_directory`, if given.
    """

    def __init__(
        self,
        name: str,
        directory: Path,
        adapter_directory: Path | None,
        device: Device,
        raise_if_cancelled: Callable[[], None] = lambda: None,
        cache_directory: Path | None = None,
    ) -> None:
        checkpoint = ModelCheckpoint(directory)
        self.tokenizer = checkpoint.load_tokenizer()
        if device.name != "cpu":
            device = verify_device(device)
        self.name, self.device, self.raise_if_cancelled = name, device, raise_if_cancelled
        self.tuned, self.cache_directory = adapter_directory is not None, cache_directory
        self.adapter_directory = adapter_directory
        self.context_limit: int = getattr(checkpoint.config, "max_position_embeddings", None) or _DEFAULT_CONTEXT_LIMIT
        self.inference_seconds = 0.0
        self.trimmer = HeapTrimmer()
        self._network: LlamaNetwork | HuggingFaceNetwork
        merged_adapter = read_adapter(adapter_directory)
        if is_llama(checkpoint):
            weight_cache = None
            if cache_directory and device.kernel in INT8_PRODUCTS:
                weight_cache = WeightCache(cache_directory, directory, adapter_directory)
            self._network = LlamaNetwork(checkpoint, merged_adapter, device, raise_if_cancelled, weight_cache)
        else:
            model = checkpoint.load_model()
            merge_adapter(model, merged_adapter)
            self._network = HuggingFaceNetwork(model, device)
            if not (supports_tree_masks(model.config) and self._supports_tree_attention(self._network)):
                self._network = UncachedNetwork(model, device)
        self.diction = {
            name: row.float().numpy() for name, row in read_tensor_file(adapter_directory, DICTION_FILE).items()
        }
        self.critic_offsets: np.ndarray | None = None
        self._active_set = _AdapterSet({}, Prefix())
        self._active_key: _AdapterKey | None = ()
        self._resident_sets: dict[_AdapterKey, _AdapterSet] = {(): self._active_set}
        if critic := read_tensor_file(adapter_directory, CRITIC_FILE):
            self.critic_offsets = critic.pop("offsets").numpy()
            self.set_probe({int(layer): matrix for layer, matrix in critic.items()})
        graph_runner = self._network.graph_runner if isinstance(self._network, LlamaNetwork) else None
        self.has_spare_capacity = graph_runner is not None
        if graph_runner:
            graph_runner.capture_common_shapes()

    def set_probe(self, probe: Probe) -> None:
        """Clear the cache, and from now on store the outputs of `probe` in each computed prefix's `probe_outputs`."""
        assert isinstance(self._network, LlamaNetwork), "only LlamaNetwork supports probes"
        self._network.set_probe(probe)
        self.clear_cache()

    def _supports_tree_attention(self, network: HuggingFaceNetwork) -> bool:
        """Return whether `network` predicts the same distributions with a tree mask as for separate sequences."""
        branches = [self.tokenizer.encode(text) for text in ("The rain fell on the", "The night was long and the wind")]
        root = Prefix()
        try:
            prefixes = [root.append_tokens(tokens) for tokens in branches]
            predict_next_tokens(network, [root.append_tokens(branches[0][:2])], self.raise_if_cancelled)
            scores = predict_next_tokens(network, prefixes, self.raise_if_cancelled)
        except RuntimeError, ValueError, TypeError, AttributeError, IndexError:
            return False
        tolerance = 1e-3 if self.device.dtype.itemsize == 4 else 0.1
        return all(
            np.abs(np.exp(logprobs) - network.compute_uncached_logits(tokens).float().softmax(0).cpu().numpy()).sum()
            < tolerance
            for logprobs, tokens in zip(scores, branches, strict=True)
        )

    def set_adapters(self, adapter_weights: Mapping[Path, float]) -> None:
        """Activate `adapter_weights`, keyed by directory. A recently used set is not read again, and keeps its cache.

        A prefix is valid only while the set with which it was created is active.
        """
        key = tuple((directory, weight, directory.stat().st_mtime) for directory, weight in adapter_weights.items())
        if key == self._active_key:
            return
        adapter_set = self._resident_sets.pop(key, None) or _AdapterSet(
            self._network.prepare_adapter(mix_adapters(adapter_weights)), self._active_set.root.create_root()
        )
        self._resident_sets = dict([*self._resident_sets.items(), (key, adapter_set)][-_RESIDENT_SET_COUNT:])
        # If activation fails partway, the next call repeats it.
        self._active_key = None
        self._network.activate_adapter(adapter_set.adapter)
        self._active_key, self._active_set = key, adapter_set

    def clear_cache(self) -> None:
        """Release every cached prefix."""
        root = Prefix()
        for adapter_set in self._resident_sets.values():
            adapter_set.root, adapter_set.retained_prefixes = root.create_root(), []

    def create_prefix(self, text: str) -> Prefix:
        return self._active_set.root.append_tokens(self.tokenizer.start_tokens + self.tokenizer.encode(text))

    def retain_contexts(self, texts: Sequence[str]) -> list[Prefix]:
        """Return the prefixes of `texts`, and keep them cached until the next call with the same adapters."""
        self._active_set.retained_prefixes = list(map(self.create_prefix, texts))
        return self._active_set.retained_prefixes

    def retain_tokens(self, tokens: Sequence[int]) -> Prefix:
        """Like `retain_contexts`, for one sequence of `tokens` that includes any start token."""
        self._active_set.retained_prefixes = [self._active_set.root.append_tokens(tokens)]
        return self._active_set.retained_prefixes[0]

    def copy_to_device(self, array: np.ndarray) -> Tensor:
        return self.device.copy_to_device(array)

    def predict(self, prefixes: Sequence[Prefix]) -> Scores:
        """Return the next-token log-probabilities after each of `prefixes`."""
        start_time = time.perf_counter()
        self.trimmer.trim_heap()
        scores = predict_next_tokens(self._network, prefixes, self.raise_if_cancelled)
        self.inference_seconds += time.perf_counter() - start_time
        return scores
