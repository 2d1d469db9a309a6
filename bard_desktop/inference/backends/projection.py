"""A fused linear layer of the Llama forward pass, with its switchable LoRA delta."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import torch
from torch import Tensor

from bard_desktop.inference.backends import int8
from bard_desktop.inference.backends.kernels import INT8_PRODUCTS, LinearFunction, create_linear_function
from bard_desktop.inference.device import Device
from bard_desktop.inference.lora import Adapter, LowRank
from bard_desktop.inference.weight_cache import WeightCache

_RESERVED_RANK = 32
"""Per fused module: enough for a blend of two voices."""
_GPU_BAND_HEIGHT = 4096


class WeightConverter:
    """Converts checkpoint weights for `device`. Quantized weights are read from and written to `cache`, if given."""

    def __init__(self, device: Device, merged_adapter: Adapter, cache: WeightCache | None) -> None:
        self.device, self._merged_adapter, self._cache = device, merged_adapter, cache

    def iterate_row_blocks(self, module_name: str, weight: Tensor) -> Iterator[Tensor]:
        """Yield float32 copies, on the device, of consecutive row blocks of `weight` with its LoRA delta merged in."""
        height = int8.compute_block_row_count(weight) if self.device.name == "cpu" else _GPU_BAND_HEIGHT
        delta = [matrix.to(self.device.name) for matrix in self._merged_adapter.get(module_name, ())]
        for start in range(0, len(weight), height):
            row_block = weight[start : start + height].to(self.device.name).to(torch.float32, copy=True)
            yield row_block.addmm_(delta[1][start : start + height], delta[0]) if delta else row_block

    def create_linear_function(self, name: str, row_blocks: Iterable[Tensor], shape: Sequence[int]) -> LinearFunction:
        """Return the product with the weight of `shape`. `row_blocks` is not iterated if `name` is cached."""
        kernel = self.device.kernel
        if self._cache and kernel in INT8_PRODUCTS and int8.can_quantize(shape):
            weight = self._cache.load_weight(name, lambda: int8.quantize_weight(row_blocks, shape))
            return int8.Int8Matrix(weight, INT8_PRODUCTS[kernel])
        return create_linear_function(kernel, row_blocks, shape, self.device.dtype)


class Projection:
    """Linear layers with a common input, fused into one matrix product that includes the preceding RMSNorm `gain`.

    The output of the last of `weights` is multiplied by `last_scale`.
    """

    def __init__(
        self, weights: Mapping[str, Tensor], gain: Tensor, last_scale: float, converter: WeightConverter
    ) -> None:
        self.name, *_ = self.module_names = list(weights)
        self._output_sizes = {name: len(weight) for name, weight in weights.items()}
        self._scales = dict.fromkeys(weights, 1.0) | {self.module_names[-1]: last_scale}
        self._shape = sum(self._output_sizes.values()), weights[self.name].shape[1]
        self._gain, self._device = gain, converter.device

        def iterate_row_blocks() -> Iterator[Tensor]:
            for name, weight in weights.items():
                factors = (gain * self._scales[name]).to(self._device.name)
                yield from (row_block.mul_(factors) for row_block in converter.iterate_row_blocks(name, weight))

        self._multiply = converter.create_linear_function(self.name, iterate_row_blocks(), self._shape)
        self._delta = self._allocate_delta(_RESERVED_RANK * len(weights)) if self._device.uses_graphs else None

    def _allocate_delta(self, rank: int) -> LowRank:
        output_size, input_size = self._shape
        down = torch.zeros(input_size, rank, device=self._device.name, dtype=self._device.dtype)
        return down, down.new_zeros(rank, output_size)

    def fuse_delta(self, adapter: Adapter) -> LowRank | None:
        """Return the part of `adapter` for these modules as two transposed matrices on the device, if it has any."""
        if not any(name in adapter for name in self.module_names):
            return None
        down = torch.cat([adapter[name][0] for name in self.module_names if name in adapter]) * self._gain
        ups = [
            adapter[name][1] * self._scales[name] if name in adapter else torch.empty(output_size, 0)
            for name, output_size in self._output_sizes.items()
        ]
        return self._device.copy_weight(down.T), self._device.copy_weight(torch.block_diag(*ups).T)

    def has_capacity(self, delta: LowRank | None) -> bool:
        """Return whether `set_delta(delta)` keeps the addresses that a CUDA graph has recorded."""
        return delta is None or (self._delta is not None and len(delta[1]) <= len(self._delta[1]))

    def set_delta(self, delta: LowRank | None) -> None:
        """Activate a result of `fuse_delta`. For CUDA graphs, it is copied into zero-padded static buffers."""
        if not self._device.uses_graphs:
            self._delta = delta
            return
        rank = len(delta[1]) if delta else 0
        if self._delta is None or not self.has_capacity(delta):
            self._delta = self._allocate_delta(rank)
        down, up = (buffer.zero_() for buffer in self._delta)
        if delta:
            down[:, :rank], up[:rank] = delta

    def __call__(self, inputs: Tensor) -> Tensor:
        product = self._multiply(inputs)
        return product if self._delta is None else product.addmm_(inputs @ self._delta[0], self._delta[1])
