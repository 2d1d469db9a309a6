"""An optimized forward pass for the Llama architecture, which both default models use."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
lazy from transformers.modeling_rope_utils import ROPE_INIT_FUNCTIONS

from bard_desktop.common.errors import BardError
from bard_desktop.inference.backends.cuda_graphs import CudaGraphRunner
from bard_desktop.inference.backends.kv_cache import SlotCache, compute_head_indices, gather_heads
from bard_desktop.inference.backends.projection import Projection, WeightConverter
from bard_desktop.inference.device import Device
from bard_desktop.inference.lora import Adapter, Probe
from bard_desktop.inference.prefix_tree import ForwardBatch
from bard_desktop.inference.weight_cache import WeightCache

# CPU kernels are compiled per shape, so the attention key count is padded to a multiple of this.
_KEY_COUNT_MULTIPLE = 32
_LAST_STATES = "last"
_MAX_LOAD_THREAD_COUNT = 4
"""Each thread holds a temporary copy of one matrix."""
_FLOAT16_RESIDUAL_SCALE = 1 / 16
"""Outlier channels of the residual stream approach float16's maximum, 65,504. RMSNorm cancels this factor."""


class Checkpoint(Protocol):
    config: Any

    def has_weight(self, module_name: str) -> bool: ...

    def load_weight(self, module_name: str) -> Tensor: ...


def is_llama(checkpoint: Checkpoint) -> bool:
    config = checkpoint.config
    return (
        config.model_type == "llama"
        and config.hidden_act == "silu"
        and not (config.attention_bias or config.mlp_bias or hasattr(config, "quantization_config"))
        and checkpoint.has_weight("model.embed_tokens")
    )


def _compute_rope_frequencies(config: Any) -> tuple[Tensor, float]:
    """Return the RoPE angular frequency of each channel pair, and the attention scaling factor."""
    if (rope_type := config.rope_parameters["rope_type"]) != "default":
        return ROPE_INIT_FUNCTIONS[rope_type](config)
    return config.rope_parameters["rope_theta"] ** -(torch.arange(0, config.head_dim, 2) / config.head_dim), 1.0


def _map_concurrently[Result](
    function: Callable[[int], Result], indices: range, raise_if_cancelled: Callable[[], None]
) -> list[Result]:
    """Return `function` of each of `indices`. Weight packing is single-threaded, but releases the GIL."""
    executor, results = ThreadPoolExecutor(min(torch.get_num_threads(), _MAX_LOAD_THREAD_COUNT)), []
    try:
        for result in executor.map(function, indices):
            raise_if_cancelled()
            results.append(result)
    finally:
        executor.shutdown(cancel_futures=True)
    return results


@dataclass(frozen=True)
class _DecoderLayer:
    query_key_value: Projection
    output: Projection
    gate_up: Projection
    down: Projection


@dataclass(frozen=True)
class _AttentionMetadata:
    """Attention inputs that all layers of one forward pass share."""

    cos: Tensor
    sin: Tensor
    slots: Tensor
    head_indices: Tensor
    mask: Tensor


class LlamaNetwork:
    """Implements `Network` with fused projections, int8 kernels on CPUs, and CUDA graphs on NVIDIA GPUs."""

    caches_logits = True

    def __init__(
        self,
        checkpoint: Checkpoint,
        merged_adapter: Adapter,
        device: Device,
        raise_if_cancelled: Callable[[], None],
        weight_cache: WeightCache | None = None,
    ) -> None:
        config, converter = checkpoint.config, WeightConverter(device, merged_adapter, weight_cache)
        self._residual_scale = _FLOAT16_RESIDUAL_SCALE if device.dtype == torch.float16 else 1.0

        def load_norm_weight(norm: str) -> Tensor:
            return checkpoint.load_weight(norm).to(torch.float32, copy=True)

        def load_projection(layer: int, block: str, parts: list[str], norm: str = "") -> Projection:
            names = [f"model.layers.{layer}.{block}.{part}_proj" for part in parts]
            weights = {name: checkpoint.load_weight(name) for name in names}
            if not norm:
                return Projection(weights, torch.ones(1), 1.0, converter)
            # A block's output is linear in its "v" or "up" projection.
            return Projection(
                weights, load_norm_weight(f"model.layers.{layer}.{norm}"), self._residual_scale, converter
            )

        def load_layer(layer: int) -> _DecoderLayer:
            return _DecoderLayer(
                load_projection(layer, "self_attn", ["q", "k", "v"], "input_layernorm"),
                load_projection(layer, "self_attn", ["o"]),
                load_projection(layer, "mlp", ["gate", "up"], "post_attention_layernorm"),
                load_projection(layer, "mlp", ["down"]),
            )

        def iterate_head_blocks(name: str) -> Iterator[Tensor]:
            head, gain = checkpoint.load_weight(name), load_norm_weight("model.norm").to(device.name)
            # Softmax is shift-invariant, and subtracting the mean row reduces quantization error.
            mean_row = head[::16].float().mean(0).to(device.name)
            yield from (row_block.sub_(mean_row).mul_(gain) for row_block in converter.iterate_row_blocks("", head))

        self._embeddings = checkpoint.load_weight("model.embed_tokens").to(device.name, copy=True)
        head_name = "lm_head" if checkpoint.has_weight("lm_head") else "model.embed_tokens"
        head_shape = checkpoint.load_weight(head_name).shape
        self._head = converter.create_linear_function("lm_head", iterate_head_blocks(head_name), head_shape)
        self._layers = _map_concurrently(load_layer, range(config.num_hidden_layers), raise_if_cancelled)
        self._projections = [projection for layer in self._layers for projection in vars(layer).values()]
        frequencies, self._rope_scale = _compute_rope_frequencies(config)
        # RoPE negates the sine in the first half of a head. Negating the frequency leaves the cosine unchanged.
        self._rope_frequencies = torch.cat([-frequencies, frequencies]).to(device.name)
        self._head_count, self._key_head_count = config.num_attention_heads, config.num_key_value_heads
        self._epsilon = config.rms_norm_eps * self._residual_scale**2
        self._min_norm = torch.tensor((self._epsilon * config.hidden_size) ** 0.5)
        self._device = device
        self._cache = SlotCache(device.cache_dtype)
        self._probe: Probe = {}
        self.graph_runner = CudaGraphRunner(self.run_layers, device.name) if device.uses_graphs else None

    def _clear_graphs(self) -> None:
        if self.graph_runner:
            self.graph_runner.clear_graphs()

    def set_probe(self, probe: Probe) -> None:
        self._clear_graphs()
        self._probe = {layer: self._device.copy_weight(matrix) for layer, matrix in probe.items()}

    def prepare_adapter(self, adapter: Adapter) -> Adapter:
        """Return `adapter` in the form that `activate_adapter` takes: fused, and keyed by projection name."""
        if unsupported := set(adapter).difference(*(projection.module_names for projection in self._projections)):
            raise BardError(f"the adapter targets {min(unsupported)}, which is not a projection in this model's layers")
        return {projection.name: delta for projection in self._projections if (delta := projection.fuse_delta(adapter))}

    def activate_adapter(self, adapter: Adapter) -> None:
        for projection in self._projections:
            delta = adapter.get(projection.name)
            if not projection.has_capacity(delta):
                self._clear_graphs()
            projection.set_delta(delta)

    def forward(self, batch: ForwardBatch, output_indices: list[int], raise_if_cancelled: Callable[[], None]) -> Tensor:
        if not self._cache.has_slot(last_slot := batch.key_slots.max()):
            self._clear_graphs()
            self._cache.reserve_slots(last_slot)
        if self.graph_runner:
            return self.graph_runner(batch)
        key_count = -(-len(batch.key_slots) // _KEY_COUNT_MULTIPLE) * _KEY_COUNT_MULTIPLE
        inputs, key_slots, attention_mask = map(
            self._device.copy_to_device, batch.pad_to_shape(len(batch.attention_mask), key_count)
        )
        return self.run_layers(inputs, key_slots, attention_mask, raise_if_cancelled)

    def compute_logits(self, slots: list[int]) -> Tensor:
        states = self._cache[_LAST_STATES].index_select(0, self._device.copy_to_device(np.array(slots, np.int64)))
        return self._head(states.to(self._device.dtype))

    def run_layers(
        self, inputs: Tensor, key_slots: Tensor, attention_mask: Tensor, raise_if_cancelled: Callable = lambda: None
    ) -> Tensor:
        """Run the decoder on the tensors of a `ForwardBatch`, update the KV cache, and return the probe outputs."""
        tokens, positions, slots = inputs
        hidden = self._embeddings[tokens].to(self._device.dtype).mul_(self._residual_scale)
        angles = positions[:, None, None] * self._rope_frequencies
        cos, sin = ((component * self._rope_scale).to(hidden.dtype) for component in (angles.cos(), angles.sin()))
        # Query heads that share a key head are stacked as additional rows.
        mask = (
            attention_mask.to(self._device.attention_dtype).log_().repeat(self._head_count // self._key_head_count, 1)
        )
        metadata = _AttentionMetadata(cos, sin, slots, compute_head_indices(key_slots, 2 * self._key_head_count), mask)
        probe_outputs = [hidden[:, :0]]
        for layer_index, layer in enumerate(self._layers):
            raise_if_cancelled()
            normed = self._apply_rms_norm(hidden)
            if layer_index in self._probe:
                probe_outputs.append(normed @ self._probe[layer_index])
            hidden += layer.output(self._compute_attention(layer_index, layer.query_key_value(normed), metadata))
            gate, up = layer.gate_up(self._apply_rms_norm(hidden)).chunk(2, dim=1)
            hidden += layer.down(functional.silu(gate).mul_(up))
        self._cache.write_states(_LAST_STATES, self._apply_rms_norm(hidden), slots)
        return torch.cat(probe_outputs, dim=1)

    def _apply_rms_norm(self, hidden: Tensor) -> Tensor:
        if not hidden.is_cpu:
            return functional.rms_norm(hidden, hidden.shape[-1:], eps=self._epsilon)
        # torch has no fused CPU kernel for RMSNorm, and this form makes half as many passes over `hidden`.
        norms = torch.linalg.vector_norm(hidden, dim=1, keepdim=True).hypot_(self._min_norm)
        return hidden / norms.mul_(hidden.shape[1] ** -0.5)

    def _compute_attention(self, layer_index: int, fused: Tensor, metadata: _AttentionMetadata) -> Tensor:
        head_dim = metadata.cos.shape[-1]
        heads = fused.view(len(fused), -1, head_dim)
        queries_and_keys = heads[:, : -self._key_head_count]
        swapped = queries_and_keys.roll(head_dim // 2, -1)
        queries_and_keys.mul_(metadata.cos).addcmul_(swapped, metadata.sin)
        store = self._cache.write_states(layer_index, heads[:, self._head_count :], metadata.slots)
        keys, values = gather_heads(store, metadata.head_indices).to(metadata.mask.dtype).chunk(2)
        query = heads[:, : self._head_count].transpose(0, 1).to(keys.dtype, memory_format=torch.contiguous_format)
        # On a CPU, two batched matrix products are twice as fast as fused attention.
        weights = torch.baddbmm(metadata.mask, query.reshape(len(keys), -1, head_dim), keys.mT, alpha=head_dim**-0.5)
        attended = (weights.softmax(-1) @ values).view(self._head_count, -1, head_dim).transpose(0, 1)
        return attended.to(fused.dtype, memory_format=torch.contiguous_format).flatten(1)
