import pytest
import torch

from bard_desktop.inference.backends import int8, kernels
from bard_desktop.inference.backends.kernels import Kernel, create_linear_function, select_cpu_kernel


@pytest.fixture
def disable_x86_kernel(monkeypatch):
    monkeypatch.setattr(int8, "is_int8_available", lambda: False)
    monkeypatch.setattr(kernels, "_TIMING_SHAPE", (64, 128))


@pytest.mark.parametrize("kernel", [kernel for kernel in Kernel if kernel is not Kernel.X86_INT8])
@pytest.mark.parametrize(("token_count", "input_size"), [(1, 256), (37, 256), (5, 100)])
def test_linear_function_matches_float32(kernel, token_count, input_size):
    torch.manual_seed(0)
    weight, inputs = torch.randn(96, input_size), torch.randn(token_count, input_size)
    expected = inputs @ weight.T
    actual = create_linear_function(kernel, weight.split(40), weight.shape, torch.float32)(inputs)
    assert actual.dtype == torch.float32 and (actual - expected).norm() < 0.03 * expected.norm()


@pytest.mark.parametrize(
    ("milliseconds", "expected"),
    [((1.4, 1, 2, 4), Kernel.PORTABLE_INT8), ((9, 2, 3, 4), Kernel.WEIGHT_ONLY_INT8), ((9, 9, 2, 4), Kernel.BFLOAT16)],
)
def test_select_cpu_kernel_stores_first_measurement(milliseconds, expected, disable_x86_kernel, monkeypatch):
    measurements = iter([dict(zip(list(Kernel)[1:], milliseconds, strict=True))])
    monkeypatch.setattr(kernels, "measure_kernels", measurements.__next__)
    assert [select_cpu_kernel(), select_cpu_kernel()] == [expected, expected]


@pytest.mark.parametrize("product", [lambda inputs: inputs[:, :64], lambda inputs: inputs @ torch.ones(1, 1)])
def test_measure_kernels_omits_inaccurate_or_failing_kernel(product, disable_x86_kernel, monkeypatch):
    monkeypatch.setitem(kernels.INT8_PRODUCTS, Kernel.PORTABLE_INT8, lambda weight: product)
    assert list(kernels.measure_kernels()) == [Kernel.WEIGHT_ONLY_INT8, Kernel.BFLOAT16, Kernel.DENSE]
