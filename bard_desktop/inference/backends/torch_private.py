"""Every call to a private or unstable torch API. No public API is as fast.

Each operator has a capability check or is tried by `kernels.select_cpu_kernel`. Without them, Bard uses public APIs.
"""

import re
import warnings
from collections.abc import Callable
from functools import cache
from operator import attrgetter

import torch
from torch import Tensor

Kernel = Callable[[Tensor], Tensor]
"""Computes `inputs @ weight.T` for float32 `inputs`, which it may overwrite."""

ONEDNN_OPERATORS = (
    "ops.onednn.qlinear_prepack",
    "ops.onednn.qlinear_pointwise",
    "ops.mkldnn._reorder_linear_weight",
    "ops.mkldnn._linear_pointwise",
)
FBGEMM_OPERATORS = (
    "_make_per_channel_quantized_tensor",
    "ops.quantized.linear_prepack",
    "ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32",
)
BF16_OPERATORS = ("cpu._is_avx512_bf16_supported", "ops.mkldnn._is_mkldnn_bf16_supported")
_ZERO_POINT = 128
"""The kernels take unsigned activations, so the range -127 to 127 is shifted to 1 to 255."""


@cache
def has_operators(names: tuple[str, ...]) -> bool:
    """Return whether torch has every attribute path in `names`."""
    try:
        attrgetter(*names)(torch)
    except AttributeError:
        return False
    return True


def has_onednn() -> bool:
    return has_operators(ONEDNN_OPERATORS)


def has_fbgemm() -> bool:
    return has_operators(FBGEMM_OPERATORS) and "fbgemm" in torch.backends.quantized.supported_engines


def has_native_bf16() -> bool:
    """Return whether the CPU has bfloat16 instructions and oneDNN may use them."""
    return (
        has_operators(BF16_OPERATORS)
        and torch.cpu._is_avx512_bf16_supported()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )


def create_float_kernel(weight: Tensor) -> Kernel:
    """Return a kernel for the prepacked float32 `weight`. Requires `has_onednn`."""
    packed = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), 1024)
    linear = torch.ops.mkldnn._linear_pointwise.default
    return lambda inputs: linear(inputs, packed, None, "none", [], "")


def create_onednn_kernel(weight: Tensor, row_scales: Tensor, row_sums: Tensor) -> Kernel:
    """Return a kernel for the int8 `weight` times `row_scales`, with inputs in [-127, 127]. Requires `has_onednn`.

    `row_sums` is `weight.sum(1)`.
    """
    packed = torch.ops.onednn.qlinear_prepack(weight, [16, weight.shape[1]])
    # The bias cancels _ZERO_POINT, which is faster than passing a zero point.
    arguments = (packed, row_scales, torch.zeros(len(weight), dtype=torch.int64), -_ZERO_POINT * row_sums * row_scales)
    linear = torch.ops.onednn.qlinear_pointwise.default
    return lambda inputs: linear(
        inputs.add_(_ZERO_POINT + 0.5).to(torch.uint8), 1.0, 0, *arguments, 1.0, 0, torch.float32, "none", [], ""
    )


def create_int_mm_kernel(weight: Tensor, row_scales: Tensor) -> Kernel:
    """Return a kernel for the int8 `weight` times `row_scales`, with inputs in [-127, 127], on any CPU."""
    multiply, transposed = torch._int_mm, weight.clone().T
    return lambda inputs: multiply(inputs.round_().to(torch.int8), transposed) * row_scales


def create_weight_only_kernel(weight: Tensor, row_scales: Tensor) -> Kernel:
    """Return a kernel for the int8 `weight` times `row_scales` that does not round its inputs. It uses NEON on Arm."""
    multiply, aligned = torch._weight_int8pack_mm, weight.clone()
    return lambda inputs: multiply(inputs, aligned, row_scales)


def create_fbgemm_kernel(weight: Tensor, row_scales: Tensor) -> Kernel:
    """Return a kernel for the int8 `weight` times `row_scales`, with inputs in [-127, 127]. Requires `has_fbgemm`."""
    # torch warns that a later release removes quantized tensors, which `has_fbgemm` then detects.
    # `warnings.catch_warnings` is not thread-safe.
    warnings.filterwarnings("ignore", module=re.escape(__name__))
    zero_points = torch.zeros(len(weight), dtype=torch.int64)
    quantized = torch._make_per_channel_quantized_tensor(weight, row_scales, zero_points, 0)
    packed = torch.ops.quantized.linear_prepack(quantized)
    linear = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32.default
    return lambda inputs: linear(inputs, 1.0, _ZERO_POINT, packed)
