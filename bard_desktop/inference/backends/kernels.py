"""The matrix product kernels, and the measurement that selects one for this CPU."""

import logging
import platform
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from enum import StrEnum
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from bard_desktop.common.atomic_write import write_atomically
from bard_desktop.common.errors import BardError
from bard_desktop.common.json_files import encode_json, read_json
from bard_desktop.common.paths import get_user_directory
from bard_desktop.inference.backends import int8, torch_private

logger = logging.getLogger(__name__)

LinearFunction = Callable[[Tensor], Tensor]

_MAX_RELATIVE_ERROR = 0.05
_MAX_SLOWDOWN = 1.5
"""A kernel with smaller weights is preferred unless it takes this many times as long as the fastest."""
_CHECK_SHAPE, _TIMING_SHAPE = (256, 512), (2048, 2048)
_TOKEN_COUNT, _TIMING_ROUNDS = 16, 5
_SELECTION_FILE = "kernel.json"


class Kernel(StrEnum):
    """In order of preference."""

    X86_INT8 = "x86 int8"
    PORTABLE_INT8 = "portable int8"
    WEIGHT_ONLY_INT8 = "weight-only int8"
    BFLOAT16 = "bfloat16"
    DENSE = "dense"
    """Weights in the dtype of the activations."""


INT8_PRODUCTS: dict[Kernel, int8.ProductFactory] = {
    Kernel.X86_INT8: int8.create_x86_product,
    Kernel.PORTABLE_INT8: lambda weight: torch_private.create_int_mm_kernel(weight.values, weight.row_scales),
    Kernel.WEIGHT_ONLY_INT8: lambda weight: torch_private.create_weight_only_kernel(weight.values, weight.row_scales),
}


def create_linear_function(
    kernel: Kernel, row_blocks: Iterable[Tensor], shape: Sequence[int], dtype: torch.dtype
) -> LinearFunction:
    """Return a function that computes `inputs @ weight.T` in `dtype`. `row_blocks` form the weight."""
    if kernel in INT8_PRODUCTS and int8.can_quantize(shape):
        return int8.Int8Matrix(int8.quantize_weight(row_blocks, shape), INT8_PRODUCTS[kernel])
    if kernel is Kernel.BFLOAT16:
        weight = torch.cat([row_block.bfloat16() for row_block in row_blocks])
        return lambda inputs: functional.linear(inputs.bfloat16(), weight).to(dtype)
    return partial(functional.linear, weight=torch.cat([row_block.to(dtype) for row_block in row_blocks]))


def _create_checked_product(kernel: Kernel, shape: tuple[int, int]) -> Callable[[], Tensor] | None:
    """Return a function that runs one random product, or None if `kernel` raises or deviates from float32."""
    generator = torch.Generator().manual_seed(0)
    weight, inputs = (torch.randn(row_count, shape[1], generator=generator) for row_count in (shape[0], _TOKEN_COUNT))
    expected = inputs @ weight.T
    try:
        run_product = partial(create_linear_function(kernel, [weight], shape, torch.float32), inputs)
        return run_product if (run_product() - expected).norm() < _MAX_RELATIVE_ERROR * expected.norm() else None
    except RuntimeError, AttributeError, TypeError:
        return None


def measure_kernels() -> dict[Kernel, float]:
    """Return the minimum time per product, in seconds, of each accurate kernel other than `X86_INT8`."""
    products = {
        kernel: run_product
        for kernel in Kernel
        if kernel is not Kernel.X86_INT8 and (run_product := _create_checked_product(kernel, _TIMING_SHAPE))
    }
    seconds: dict[Kernel, float] = dict.fromkeys(products, float("inf"))
    for _ in range(_TIMING_ROUNDS):
        for kernel, run_product in products.items():
            start_time = time.perf_counter()
            run_product()
            seconds[kernel] = min(seconds[kernel], time.perf_counter() - start_time)
    return seconds


def select_cpu_kernel() -> Kernel:
    """Return `X86_INT8` if it is accurate, and otherwise the result of a measurement.

    The result is stored, so that timing noise cannot change the output for a fixed seed.
    """
    if int8.is_int8_available() and _create_checked_product(Kernel.X86_INT8, _CHECK_SHAPE):
        return Kernel.X86_INT8
    path = get_user_directory() / _SELECTION_FILE
    key = f"torch {torch.__version__}, {platform.machine()}, {torch.backends.cpu.get_cpu_capability()}"
    with suppress(OSError, ValueError, KeyError):
        if _create_checked_product(kernel := read_json(path, dict[str, Kernel])[key], _CHECK_SHAPE):
            return kernel
    seconds = measure_kernels()
    kernel = next(kernel for kernel in seconds if seconds[kernel] <= _MAX_SLOWDOWN * min(seconds.values()))
    logger.info("Selected the %s kernel", kernel)
    with suppress(OSError, BardError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, encode_json({key: kernel}))
    return kernel
