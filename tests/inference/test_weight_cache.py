import shutil
from types import SimpleNamespace

import pytest
import torch

from bard_desktop.inference.backends import int8
from bard_desktop.inference.lora import ADAPTER_FILES
from bard_desktop.inference.weight_cache import WeightCache


@pytest.fixture
def load_weight(tmp_path, monkeypatch):
    """Return a function that loads one weight through a new cache, and returns whether it had to be quantized."""
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1e12))
    for name in ("model.safetensors", *ADAPTER_FILES):
        (tmp_path / name).write_bytes(b"original")
    expected = int8.quantize_weight([torch.randn(32, 128, generator=torch.Generator().manual_seed(0))], (32, 128))

    def load_cached_weight():
        calls = []
        cache = WeightCache(tmp_path / "cache", tmp_path, tmp_path)
        assert all(
            map(torch.equal, cache.load_weight("head", lambda: calls.append(1) or expected), expected, strict=True)
        )
        return bool(calls)

    return load_cached_weight


@pytest.mark.parametrize("changed", ["model.safetensors", *ADAPTER_FILES, "format"])
def test_weight_cache_replaces_entry_when_key_changes(changed, load_weight, tmp_path, monkeypatch):
    assert [load_weight(), load_weight()] == [True, False]
    if changed == "format":
        monkeypatch.setattr(int8, "_FORMAT_VERSION", -1)
    else:
        (tmp_path / changed).write_bytes(b"changed content")
    assert [load_weight(), load_weight()] == [True, False]
    assert len(list((tmp_path / "cache").rglob("*.safetensors"))) == 1


@pytest.mark.parametrize("offset", [3, 40, 450, 600, 2000, -1, None])
def test_weight_cache_rewrites_corrupt_file(offset, load_weight, tmp_path):
    load_weight()
    (path,) = (tmp_path / "cache").rglob("*.safetensors")
    data = bytearray(path.read_bytes())
    if offset is None:
        del data[-100:]
    else:
        data[offset] ^= 0x10
    path.write_bytes(data)
    assert [load_weight(), load_weight()] == [True, False]


@pytest.mark.parametrize("cause", ["full disk", "unwritable path"])
def test_weight_cache_requantizes_after_write_failure(cause, load_weight, tmp_path, monkeypatch):
    if cause == "full disk":
        monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1e9))
    else:
        (tmp_path / "cache").write_bytes(b"")
    assert [load_weight(), load_weight()] == [True, True]
