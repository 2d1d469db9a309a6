"""Int8 matrix products for CPUs.

Direct int8 quantization is too inaccurate, because a few activation channels are outliers. Weights and activations are
therefore multiplied by the same block Hadamard rotation, which preserves the product and spreads each outlier over its
block. Each weight row and each token is then scaled separately.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor

from bard_desktop.inference.backends import torch_private
from bard_desktop.inference.platform_info import is_x86

BLOCK_SIZE = 64
_FORMAT_VERSION = 1
"""Part of the key of cached weights. Increment it after a change to the rotation or to what is folded into a weight."""
_MIN_ONEDNN_BLOCK_COUNT = 1024
"""For a rotation of fewer blocks, the overhead of a oneDNN call exceeds its gain over `torch.mm`."""
_MAX_MAGNITUDE = 127
_MAX_WEIGHT_WITHOUT_VNNI = 80
"""Without VNNI, adjacent products are summed in 16 bits, which saturate. This bound gives the least total error."""


class QuantizedWeight(NamedTuple):
    values: Tensor
    """The rotated weight as int8."""
    row_scales: Tensor
    row_sums: Tensor


ProductFactory = Callable[[QuantizedWeight], torch_private.Kernel]


def can_quantize(shape: Sequence[int]) -> bool:
    return shape[1] % BLOCK_SIZE == 0


def is_int8_available() -> bool:
    """Return whether `create_x86_product` is usable."""
    return is_x86() and torch_private.has_onednn()


@cache
def _get_hadamard_kernel() -> torch_private.Kernel:
    matrix = torch.ones(1, 1)
    while len(matrix) < BLOCK_SIZE:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    # Random signs prevent a constant offset from concentrating in one channel.
    signs = torch.randint(2, (BLOCK_SIZE, 1), generator=torch.Generator().manual_seed(0)) * 2 - 1
    rotation = signs * matrix / BLOCK_SIZE**0.5
    if not is_int8_available():
        return lambda blocks: blocks @ rotation
    kernel = torch_private.create_float_kernel(rotation.T)
    return lambda blocks: kernel(blocks) if len(blocks) >= _MIN_ONEDNN_BLOCK_COUNT else blocks @ rotation


def compute_block_row_count(weight: Tensor) -> int:
    """Return how many rows of `weight` fit in the CPU cache. Blockwise conversion is several times faster."""
    return max(1, 2**17 // weight.shape[1])


def _rotate_and_scale(rows: Tensor, max_magnitude: int = _MAX_MAGNITUDE) -> tuple[Tensor, Tensor]:
    """Return `rows` rotated and scaled to [-`max_magnitude`, `max_magnitude`], and the scale of each row."""
    rotated = _get_hadamard_kernel()(rows.reshape(-1, BLOCK_SIZE)).view(rows.shape)
    scale = rotated.abs().amax(1, keepdim=True).clamp_(min=1e-20).div_(max_magnitude)
    return rotated.div_(scale), scale


@cache
def has_vnni() -> bool:
    """Return whether oneDNN uses the CPU's int8 dot product. Without it, products of extreme values overflow."""
    weight = torch.full((BLOCK_SIZE, BLOCK_SIZE), _MAX_MAGNITUDE, dtype=torch.int8)
    product = torch_private.create_onednn_kernel(weight, torch.ones(BLOCK_SIZE), weight.sum(1))(weight.float())
    return bool((product == BLOCK_SIZE * _MAX_MAGNITUDE**2).all())


def _get_max_weight() -> int:
    return _MAX_WEIGHT_WITHOUT_VNNI if is_int8_available() and not has_vnni() else _MAX_MAGNITUDE


def get_format_name() -> str:
    """Return a name that differs between settings for which `quantize_weight` gives incompatible results."""
    return f"version {_FORMAT_VERSION}, block {BLOCK_SIZE}, magnitude {_get_max_weight()}"


def quantize_weight(row_blocks: Iterable[Tensor], shape: Sequence[int]) -> QuantizedWeight:
    """Quantize the weight of `shape`, given as consecutive `row_blocks`. Requires `can_quantize(shape)`."""
    weight = QuantizedWeight(torch.empty(tuple(shape), dtype=torch.int8), torch.empty(shape[0]), torch.empty(shape[0]))
    rows, max_magnitude = slice(0, 0), _get_max_weight()
    for row_block in row_blocks:
        rows = slice(rows.stop, rows.stop + len(row_block))
        rotated, scale = _rotate_and_scale(row_block.float(), max_magnitude)
        weight.values[rows] = rotated.round_()
        weight.row_scales[rows], weight.row_sums[rows] = scale[:, 0], rotated.sum(1)
    return weight


def create_x86_product(weight: QuantizedWeight) -> torch_private.Kernel:
    # Without VNNI, oneDNN repacks the weight for every product, and takes over twice as long.
    if not has_vnni() and torch_private.has_fbgemm():
        return torch_private.create_fbgemm_kernel(weight.values, weight.row_scales)
    return torch_private.create_onednn_kernel(*weight)


class Int8Matrix:
    """Computes `inputs @ weight.T` as float32, with the kernel that `create_product` returns."""

    def __init__(self, weight: QuantizedWeight, create_product: ProductFactory = create_x86_product) -> None:
        # The tensors may be views of a mapped file, which a kernel must not keep open.
        self._kernel = create_product(weight._replace(row_scales=weight.row_scales.clone()))

    def __call__(self, inputs: Tensor) -> Tensor:
        rotated, scale = _rotate_and_scale(inputs)
        return self._kernel(rotated).mul_(scale)
